"""A-share reports as records, each known from the day after it was announced."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from glassdesk.core.markets import CN
from glassdesk.core.records import HOLDERS, PRODUCTS, FilingFact, Snapshot
from glassdesk.core.text import one_line
from glassdesk.sources.china import Row, number

_FORMS = {3: "first-quarter", 6: "half-year", 9: "third-quarter", 12: "annual"}
_UNITS = {"Shares": "shares", "DilutedEps": "CNY/shares", "BasicEps": "CNY/shares"}
_TOTALS = ("合计", "总计", "小计")
_HEADINGS = ("产品", "行业", "地区")
MOST_SEGMENTS = 12


class Report(NamedTuple):
    end: date
    announced: date
    row: Row


class Holding(NamedTuple):
    end: date
    announced: date
    name: str
    shares: float | None
    percent: float | None


class HolderCount(NamedTuple):
    end: date
    announced: date
    holders: float


def facts(
    symbol: str, reports: Iterable[Report], lines: Mapping[str, str], *, balances: bool = False
) -> Iterator[FilingFact]:
    """`lines` gives each tag its columns, which are added up. Flows run from 1 January."""
    for end, announced, row in reports:
        if end.month not in _FORMS or announced <= end:
            continue
        start, form = None if balances else date(end.year, 1, 1), f"{_FORMS[end.month]} report"
        for tag, columns in lines.items():
            amounts = [n for name in columns.split() if (n := number(row.get(name))) is not None]
            if amounts:
                unit, edition = _UNITS.get(tag, "CNY"), f"{end} {announced}"
                yield FilingFact(
                    symbol, f"cas:{tag}", unit, start, end, sum(amounts), edition, form, announced
                )


def holders(
    symbol: str, holdings: Iterable[Holding], counts: Sequence[HolderCount]
) -> list[Snapshot]:
    """One for each day with an announcement, holding the newest list and count known by then."""
    lists: dict[tuple[date, date], dict[str, Holding]] = defaultdict(dict)
    for holding in holdings:
        lists[holding.end, holding.announced][holding.name] = holding
    days = {announced for _, announced in lists} | {count.announced for count in counts}
    snapshots: list[Snapshot] = []
    for today in sorted(days):
        known = {key[0]: lists[key] for key in sorted(lists) if key[1] <= today}
        counted = {c.end: c.holders for c in sorted(counts) if c.announced <= today}
        payload = _holder_count(counted) | _top_ten(known)
        snapshots.append(Snapshot(symbol, HOLDERS, CN.day_after(today), payload))
    return snapshots


def _top_ten(lists: Mapping[date, Mapping[str, Holding]]) -> dict[str, Any]:
    if not lists:
        return {}
    *earlier, end = sorted(lists)
    before = lists[earlier[-1]] if earlier else {}
    top = sorted(lists[end].values(), key=lambda holding: -(holding.shares or 0))[:10]
    entries = [
        {
            "name": one_line(name, 120),
            "shares": shares and round(shares),
            "ownership": percent and round(percent / 100, 6),
            "share_change": _change(shares, before[name].shares if name in before else None),
        }
        for _, _, name, shares, percent in top
    ]
    percents = [holding.percent for holding in top if holding.percent is not None]
    together = round(sum(percents) / 100, 6) if len(percents) == 10 else None
    return {"period_end": end.isoformat(), "top_holders": entries, "top_ten_ownership": together}


def _holder_count(counts: Mapping[date, float]) -> dict[str, Any]:
    if not counts:
        return {}
    *earlier, end = sorted(counts)
    return {
        "period_end": end.isoformat(),
        "holder_count": round(counts[end]),
        "holder_count_change": _change(counts[end], counts[earlier[-1]] if earlier else None),
        "holder_count_date": end.isoformat(),
    }


def segments(
    symbol: str, sales: Iterable[tuple[date, str, float | None]], revenues: Iterable[FilingFact]
) -> list[Snapshot]:
    """Vendors date no segment and keep only its last edition, so it takes that report's date.

    Shares are of the year's revenue, since a list may hold both a line and its parts.
    """
    by_year: dict[date, dict[str, float]] = defaultdict(dict)
    for end, name, amount in sales:
        if amount and amount > 0 and name not in _HEADINGS and not name.endswith(_TOTALS):
            by_year[end][name] = amount
    years = {
        fact.end: fact
        for fact in sorted(revenues, key=lambda fact: fact.filed)
        if fact.end.month == 12 and fact.value > 0 and fact.end in by_year
    }
    snapshots: list[Snapshot] = []
    for end, revenue in sorted(years.items(), reverse=True):
        last_end = date(end.year - 1, 12, 31)
        last_known = last_end in years and years[last_end].filed <= revenue.filed
        before = by_year[last_end] if last_known else {}
        largest = sorted(by_year[end].items(), key=lambda item: -item[1])[:MOST_SEGMENTS]
        products = [
            {
                "name": one_line(name, 120),
                "revenue_ttm": round(amount),
                "revenue_share": round(amount / revenue.value, 6),
                "revenue_growth": _change(amount, before.get(name)),
            }
            for name, amount in largest
        ]
        payload = {
            "period_end": end.isoformat(),
            "products": products,
            "largest_product_share": products[0]["revenue_share"],
        }
        if all(CN.day_after(revenue.filed) < later.known_at for later in snapshots):
            snapshots.append(Snapshot(symbol, PRODUCTS, CN.day_after(revenue.filed), payload))
    return snapshots


def _change(now: float | None, before: float | None) -> float | None:
    return round(now / before - 1, 6) if now and before else None
