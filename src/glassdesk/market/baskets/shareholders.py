"""Who owns a company, and what its insiders have traded.

A "holders" snapshot may have a `period_end` (ISO 8601) and:
- top_holders: [{name, shares, ownership, share_change}]; the last two are fractions.
- institutional_ownership, insider_ownership, top_ten_ownership.
- holder_count and holder_count_change, as of holder_count_date.
- insider_trades: [{insider, role, date, kind, shares, value}], as a Form 4's trades are.
"""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import COUNT, LIST, RATIO, Basket, Fact
from glassdesk.core.markets import US
from glassdesk.core.records import FUND_POSITION, HOLDERS, INSIDER_FILING
from glassdesk.core.sourcing import Need
from glassdesk.core.symbols import market_of
from glassdesk.market.baskets.snapshots import all_missing, facts_from, known_facts_from
from glassdesk.market.known import KnownFiling, KnownSnapshot
from glassdesk.market.view import MarketView

WINDOW_DAYS = 180
STALE_DAYS = 400  # even holders that are reported yearly would have been replaced
MOST_FETCHED, MOST_TRADES, MOST_POSITIONS = 20, 10, 10
_UNITS = {"top_holders": LIST, "institutional_ownership": RATIO, "insider_ownership": RATIO}
_COUNT_UNITS = {"holder_count": COUNT, "holder_count_change": RATIO}
_TOTALS = {
    "purchase": "insider_purchases",
    "sale": "insider_sales",
    "planned_sale": "insider_planned_sales",
    "tax": "insider_tax_sales",
}
_BY_CHOICE = ("purchase", "sale")

Trade = dict[str, Any]


def shareholders(view: MarketView, symbol: str) -> Basket:
    failure = view.refresh(Need.HOLDERS, symbol)
    found = view.snapshot(symbol, HOLDERS)
    if found and view.now(symbol) - found.known_at > timedelta(STALE_DAYS):
        why = f"The holders of {symbol} are from {found.known_at.date()}, too old to use."
        basket = all_missing(_UNITS, why)
    elif found:
        basket = _holdings(found)
    else:
        basket = all_missing(_UNITS, _why_no_holders(view, symbol, failure))
    if market_of(symbol) is US:
        basket |= _insiders(view, symbol, found) | _fund_positions(view, symbol)
    return basket


def _holdings(found: KnownSnapshot) -> Basket:
    counted = found.payload | {"period_end": found.payload.get("holder_count_date")}
    return (
        facts_from(found, _UNITS)
        | known_facts_from(found, {"top_ten_ownership": RATIO})
        | known_facts_from(found._replace(payload=counted), _COUNT_UNITS)
    )


def _why_no_holders(view: MarketView, symbol: str, failure: str | None) -> str:
    if view.clock.pinned and market_of(symbol) is US:
        failure = "A list of holders describes the day it was fetched, and none is that old."
    cause = failure or "Add some with `glassdesk data import`."
    return f"No holders of {symbol} as of {view.now(symbol).date()}. {cause}"


def _insiders(view: MarketView, symbol: str, holders: KnownSnapshot | None) -> Basket:
    listed, failure = fetch_forms(view, symbol)
    since = str(view.now(symbol).date() - timedelta(WINDOW_DAYS))
    if forms := view.documents(symbol, INSIDER_FILING, WINDOW_DAYS):
        trades = [
            {"insider": form.payload["insider"], "role": form.payload["role"], **trade}
            for form in forms
            for trade in form.payload["trades"]
        ]
        scope = f"Form 4 filings since {since}: {len(forms)} read"
        partial = f" of {len(listed)} listed" if len(listed) > len(forms) else ""
        sources = ", ".join(list(dict.fromkeys(form.source for form in forms))[:3])
        origin = forms[0]._replace(source=sources)
        return _trading(trades, origin, f"{scope}{partial}.", _TOTALS, partial=bool(partial))
    told = holders.payload.get("insider_trades", ()) if holders else ()
    if holders and (trades := [trade for trade in told if trade["date"] >= since]):
        scope = f"Trades since {since}. This source counts planned and tax sales as sales."
        return _trading(trades, holders, scope, {kind: _TOTALS[kind] for kind in _BY_CHOICE})
    reason = f"No Form 4 from the last {WINDOW_DAYS} days is stored. {failure or ''}"
    return {"insider_trades": Fact.missing(LIST, reason.strip())}


def fetch_forms(view: MarketView, symbol: str) -> tuple[list[KnownFiling], str | None]:
    """The window's filings by the index, of which the newest are fetched."""
    start = view.now(symbol) - timedelta(WINDOW_DAYS)
    try:
        listed = [one for one in view.filings(symbol, ["4"], 1000) if one.known_at > start]
    except MarketDataError as error:
        return [], error.message.partition(". ")[2]
    failures: list[str] = []
    for filing in listed[:MOST_FETCHED]:
        if failure := view.fetch_document(symbol, filing):
            failures.append(failure)
        if len(failures) > 2:  # one may be damaged; by now it is the service
            break
    return listed, next(iter(failures), None)


def _trading(
    trades: list[Trade],
    origin: KnownSnapshot,
    scope: str,
    totals: dict[str, str],
    *,
    partial: bool = False,
) -> Basket:
    if not trades:
        return {"insider_trades": Fact.missing(LIST, f"{scope} They report no trade in shares.")}
    newest_first = sorted(trades, key=lambda trade: trade["date"], reverse=True)
    shown = sorted(newest_first, key=_interest, reverse=True)[:MOST_TRADES]
    entries = [trade | {"currency": "USD"} for trade in shown]
    listing = Fact(
        entries, LIST, origin.known_at.date(), origin.known_at, origin.source, note=scope
    )
    basket = {"insider_trades": listing}
    caution = f"Not the whole window's total. {scope}" if partial else None
    for kind, name in totals.items():
        values = [trade["value"] for trade in trades if trade["kind"] == kind]
        if None in values:
            basket[name] = Fact.missing("USD", "One of these trades has no price.")
        else:
            basket[name] = replace(listing, value=round(sum(values), 2), unit="USD", note=caution)
    return basket


def _interest(trade: Trade) -> tuple[bool, bool, float]:
    return trade["kind"] == "purchase", trade["kind"] == "sale", trade["value"] or 0


def _fund_positions(view: MarketView, symbol: str) -> Basket:
    tables = view.documents(symbol, FUND_POSITION, WINDOW_DAYS)
    if not tables:
        return {}
    largest = sorted(tables, key=lambda one: -one.payload["value"])[:MOST_POSITIONS]
    entries = [
        one.payload | {"currency": "USD", "date": str(one.known_at.date())} for one in largest
    ]
    known_at, sources = tables[0].known_at, ", ".join(one.source for one in largest)
    note = "Each is one manager's 13F table, which names neither the manager nor the quarter."
    return {"fund_positions": Fact(entries, LIST, known_at.date(), known_at, sources, note=note)}
