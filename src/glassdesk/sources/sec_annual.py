"""A 10-K as one record: what the company does, what it fears, and where its revenue comes from."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from glassdesk.core.markets import US
from glassdesk.core.records import ANNUAL_REPORT, Snapshot
from glassdesk.sources import sec_sections as sections
from glassdesk.sources.sec_inline import InlineFacts
from glassdesk.sources.sec_markup import parse_html
from glassdesk.sources.sec_revenue import revenue_breakdowns
from glassdesk.sources.shapes import expecting

_FORM = re.compile(r"\bFORM (10-[KQ](?:/A)?|8-K|20-F|40-F)\b", re.IGNORECASE)
_SIGNATURES = re.compile(r"Pursuant to the requirements of Section 13", re.IGNORECASE)
_DATE = re.compile(r"[A-Z][a-z]{2,8} \d{1,2}, \d{4}")
_SEGMENT_NOTE = "us-gaap:SegmentReportingDisclosureTextBlock"


class AnnualReport(NamedTuple):
    form: str
    filer: str | None  # this and the next three are tagged only since about 2019
    name: str | None
    ticker: str
    period_end: date | None
    signed: date | None
    payload: dict[str, Any]  # empty if the document is no 10-K, or nothing in it was understood

    def snapshot(self, owner: str, filed: date) -> Snapshot:
        kind = f"{ANNUAL_REPORT}:{self.period_end or filed}"
        return Snapshot(owner, kind, US.day_after(filed), self.payload)


def parse_annual_report(text: str, source: str) -> AnnualReport:
    root = parse_html(text, source)
    with expecting("a 10-K", source):
        facts, blocks = InlineFacts(root), sections.blocks_of(root)
        cover = _FORM.search(" ".join(block.text for block in blocks[:40]))
        form = facts.text("dei:DocumentType") or (cover[1].upper() if cover else "")
        year, cik = facts.period(), facts.text("dei:EntityCentralIndexKey")
        period_end = year.end if year else None
        return AnnualReport(
            form,
            str(int(cik)) if cik else None,
            facts.text("dei:EntityRegistrantName") or None,
            facts.text("dei:TradingSymbol"),
            period_end,
            _signed(blocks),
            _content(facts, blocks, period_end) if form == "10-K" else {},
        )


def _content(
    facts: InlineFacts, blocks: Sequence[sections.Block], period_end: date | None
) -> dict[str, Any]:
    business = sections.item(blocks, "1")
    revenue = revenue_breakdowns(facts, period_end) if period_end else {}
    note = [block for piece in facts.note(_SEGMENT_NOTE) for block in sections.blocks_of(piece)]
    described = (
        (line["name"], sections.under_heading(business, re.escape(line["name"]), 300))
        for line in revenue.get("products", ())
    )
    content = revenue | {
        "description": sections.opening(business, 900),
        "product_descriptions": [f"{name}: {text}" for name, text in described if text],
        "competition": sections.under_heading(business, r"(\w+ )?competiti(on|ve \w+)", 900),
        "segment_note": sections.opening(note, 1200),
        "risk_factors": sections.risk_headings(sections.item(blocks, "1A")),
    }
    found = {name: value for name, value in content.items() if value}
    return found | {"period_end": str(period_end)} if found and period_end else found


def _signed(blocks: Sequence[sections.Block]) -> date | None:
    starts = [at for at, block in enumerate(blocks) if _SIGNATURES.match(block.text)]
    page = blocks[starts[-1] : starts[-1] + 40] if starts else []
    days = []
    for written in _DATE.findall(" ".join(block.text for block in page)):
        with suppress(ValueError):
            days.append(datetime.strptime(written, "%B %d, %Y").replace(tzinfo=UTC).date())
    return max((day for day in days if day.year <= 2200), default=None)
