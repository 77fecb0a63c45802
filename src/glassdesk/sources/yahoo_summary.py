"""Yahoo's quoteSummary reply, whether fetched or read from a file: holders and the profile."""

from datetime import UTC, datetime
from typing import Any

from glassdesk.core.records import HOLDERS, Snapshot
from glassdesk.core.text import one_line
from glassdesk.sources.shapes import finite, string
from glassdesk.sources.yahoo_payloads import Fields

HOLDER_MODULES = "institutionOwnership,majorHoldersBreakdown,insiderTransactions"
MOST_HOLDERS, MOST_TRADES = 10, 150
_DESCRIBING = ("quoteType", "summaryProfile", "assetProfile", "price")
_TIMES = ("regularMarketTime", "preMarketTime", "postMarketTime")
# By how Yahoo's text begins. It gives none for shares that vest.
_TRADE_KINDS = {
    "Sale": "sale",
    "Purchase": "purchase",
    "Stock Gift": "gift",
    "Stock Award": "grant",
    "Conversion": "exercise",
}


def modules_of(reply: Any) -> Fields:
    """Empty where Yahoo knows no such symbol."""
    results = reply["quoteSummary"]["result"]
    return dict(results[0]) if results else {}


def description(modules: Fields) -> Fields:
    """The fields of a listing and a profile, flat as yfinance gives them."""
    fields = {k: _raw(v) for name in _DESCRIBING for k, v in (modules.get(name) or {}).items()}
    return fields | {"fullExchangeName": fields.get("exchangeName")}


def latest_time(modules: Fields) -> datetime | None:
    """The reply cannot have been saved before the newest thing that it tells of."""
    fields = description(modules)
    stamps = [
        *(fields.get(name) for name in _TIMES),
        *(row.get("reportDate") for row in _rows(modules, "institutionOwnership", "ownershipList")),
        *(row.get("startDate") for row in _rows(modules, "insiderTransactions", "transactions")),
    ]
    return max((_moment(stamp) for stamp in stamps if _raw(stamp)), default=None)


def holders(symbol: str, modules: Fields, now: datetime) -> list[Snapshot]:
    breakdown = modules.get("majorHoldersBreakdown") or {}
    owners = _rows(modules, "institutionOwnership", "ownershipList")[:MOST_HOLDERS]
    trades = _rows(modules, "insiderTransactions", "transactions")[:MOST_TRADES]
    days = [_day(owner["reportDate"]) for owner in owners if _raw(owner.get("reportDate"))]
    payload = {
        "period_end": max(days, default=None),
        "top_holders": [_holder(owner) for owner in owners],
        "institutional_ownership": _number(breakdown, "institutionsPercentHeld"),
        "insider_ownership": _number(breakdown, "insidersPercentHeld"),
        "insider_trades": [_trade(trade) for trade in trades if _number(trade, "shares")],
    }
    given = {name: value for name, value in payload.items() if value not in (None, [])}
    return [Snapshot(symbol, HOLDERS, now, given)] if any(given.values()) else []


def _holder(owner: Fields) -> dict[str, Any]:
    return {
        "name": one_line(string(owner["organization"]), 100),
        "shares": _number(owner, "position"),
        "ownership": _number(owner, "pctHeld"),
        "share_change": _number(owner, "pctChange"),
    }


def _trade(trade: Fields) -> dict[str, Any]:
    text = string(trade.get("transactionText") or "")
    return {
        "insider": one_line(trade.get("filerName") or "", 100),
        "role": one_line(trade.get("filerRelation") or "Insider", 80),
        "date": _day(trade["startDate"]),
        "kind": next((k for start, k in _TRADE_KINDS.items() if text.startswith(start)), "other"),
        "shares": _number(trade, "shares"),
        "value": _number(trade, "value") or None,
    }


def _rows(modules: Fields, module: str, name: str) -> list[Fields]:
    return list((modules.get(module) or {}).get(name) or ())


def _raw(value: Any) -> Any:
    """A number comes bare or as `{raw, fmt}`, and a missing one as `{}`."""
    return value.get("raw") if isinstance(value, dict) else value


def _number(fields: Fields, name: str) -> float | None:
    value = _raw(fields.get(name))
    return None if value is None else finite(value)


def _moment(stamp: Any) -> datetime:
    seconds = finite(_raw(stamp))
    if not 0 <= seconds < 1e10:
        raise ValueError(f"{seconds} is not a time")
    return datetime.fromtimestamp(seconds, UTC)


def _day(stamp: Any) -> str:
    return str(_moment(stamp).date())
