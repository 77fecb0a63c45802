"""The parts of the reports that tell of the business, its holders, their trades and its revenue."""

from collections.abc import Callable, Mapping
from typing import Any

from glassdesk.core.evidence import Evidence
from glassdesk.core.facts import RATIO, SHARES
from glassdesk.core.formatting import format_value
from glassdesk.core.text import first_sentences
from glassdesk.research.rules.pen import Pen
from glassdesk.research.wording.plans import bullets, paragraphs

MOST_LISTED, MOST_LINES, MOST_RISKS = 5, 8, 4
_INSIDER_TOTALS = ("purchases", "sales", "planned_sales", "tax_sales")

Entry = Mapping[str, Any]


def description(pen: Pen) -> str:
    found = _known(pen, "profile.description")
    return "".join(f"{first_sentences(item.value, 600)} [{item.id}]" for item in found)


def filings(pen: Pen) -> str:
    lines = bullets(
        f"{one.value} [{one.id}]" for one in _known(pen, "profile.filing")[:MOST_LISTED]
    )
    for english, translated in pen.say.table("filings").items():
        lines = lines.replace(english, translated)
    return lines


def holders(pen: Pen) -> str:
    return _listed(pen, "shareholders.holder", "holders", _holder)


def fund_positions(pen: Pen) -> str:
    return _listed(pen, "shareholders.fund_position", "fund_positions", _position)


def insider_trading(pen: Pen) -> str:
    trades = _known(pen, "shareholders.insider_trade")
    if not trades:
        asked = pen.dossier.select(["shareholders.insider_trade"])
        return pen.say("company.no_trades") if asked else ""
    kinds = {item.value["kind"] for item in trades}  # purchases and sales are listed first
    reading = "bought" if "purchase" in kinds else "sold" if "sale" in kinds else "routine"
    told_apart = pen.dossier.select(["shareholders.insider_planned_sales"])
    totals = [pen.dossier.metric(f"shareholders.insider_{name}") for name in _INSIDER_TOTALS]
    telling = [item for item in trades if item.value["kind"] != "other"] or trades
    return paragraphs(
        pen.say("company.insiders", day=trades[0].period_end),
        pen.say.sentences(
            pen.say(f"company.{reading}"),
            pen.say("company.only_forms_read" if told_apart else "company.sales_mixed"),
        ),
        pen.figures(*(total.name for total in totals if total and total.value)),
        pen.say("company.largest_trades"),
        bullets(_trade(pen, item.value, f"[{item.id}]") for item in telling[:MOST_LISTED]),
    )


def revenue_lines(pen: Pen) -> str:
    return paragraphs(
        _drivers(pen),
        *(
            _listed(pen, f"products.{name}", f"{name}s", _line, MOST_LINES)
            for name in ("product", "segment", "region")
        ),
    )


def named_risks(pen: Pen) -> str:
    risks = _known(pen, "products.risk_factor")[:MOST_RISKS]
    quotes = bullets(f"{item.value} [{item.id}]" for item in risks)
    return paragraphs(pen.say("company.risks"), quotes) if risks else ""


def _drivers(pen: Pen) -> str:
    """Which line added the most revenue, which need be neither the largest nor the fastest."""
    lines = _known(pen, "products.product") or _known(pen, "products.segment")
    gains = [(gain, item) for item in lines if (gain := _gain(item.value)) is not None]
    if len(gains) < 2:
        return ""
    gains.sort(key=lambda pair: pair[0])
    (least, worst), (most, best) = gains[0], gains[-1]
    return pen.say.sentences(
        *(
            pen.say(f"company.{phrase}", name=item.value["name"], cite=f"[{item.id}]")
            for phrase, item, applies in (("added", best, most > 0), ("lost", worst, least < 0))
            if applies
        )
    )


def _gain(line: Entry) -> float | None:
    share, growth = line.get("revenue_share"), line.get("revenue_growth")
    return None if share is None or growth is None or growth <= -1 else share - share / (1 + growth)


def _known(pen: Pen, name: str) -> list[Evidence]:
    return [item for item in pen.dossier.select([name]) if item.value]


def _listed(
    pen: Pen,
    name: str,
    title: str,
    write: Callable[[Pen, Entry, str], str],
    most: int = MOST_LISTED,
) -> str:
    items = _known(pen, name)[:most]
    if not items:
        return ""
    lines = bullets(write(pen, item.value, f"[{item.id}]") for item in items)
    return paragraphs(pen.say(f"company.{title}", day=items[0].period_end), lines)


def _described(pen: Pen, name: str, entry: Entry, cite: str, **units: str) -> str:
    """Each of the fields that the entry has, by the phrase of its name."""
    parts = [
        pen.say(f"company.{field}", value=format_value(entry[field], unit, pen.say.lang))
        for field, unit in units.items()
        if entry.get(field) is not None
    ]
    details = pen.say("company.and").join(parts)
    return pen.say("company.entry", name=name, details=details, cite=cite)


def _holder(pen: Pen, entry: Entry, cite: str) -> str:
    return _described(pen, entry["name"], entry, cite, ownership=RATIO, share_change=RATIO)


def _position(pen: Pen, entry: Entry, cite: str) -> str:
    name = pen.say("company.position", day=entry["date"])
    units = {"shares": SHARES, "value": entry["currency"], "portfolio_weight": RATIO}
    return _described(pen, name, entry, cite, **units)


def _trade(pen: Pen, entry: Entry, cite: str) -> str:
    what = pen.say(f"company.trade_{entry['kind']}")
    name = pen.say("company.trade", day=entry["date"], role=entry["role"], what=what)
    return _described(pen, name, entry, cite, shares=SHARES, value=entry["currency"])


def _line(pen: Pen, entry: Entry, cite: str) -> str:
    money = {"revenue": entry.get("currency") or pen.dossier.instrument.currency or ""}
    ratios = dict.fromkeys(("revenue_share", "revenue_growth", "operating_margin"), RATIO)
    return _described(pen, entry["name"], entry, cite, **money, **ratios)
