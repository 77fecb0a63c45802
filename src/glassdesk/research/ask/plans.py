"""From the keywords of a question to the roles that it needs, and the calls that each makes."""

from typing import Any, NamedTuple

from glassdesk.research.ask.keywords import MOST_COMPANIES, UNANSWERABLE, Reading
from glassdesk.research.ask.team import CHARTS, DATA, NEWS, SPECIALISTS, WRITER

_LOOKUPS = {
    "price": "get_stock_price",
    "history": "get_historical_data",
    "profile": "get_stock_info",
    "financials": "get_financials",
    "valuation": "get_valuation",
    "volatility": "get_volatility",
    "holders": "get_shareholders",
    "products": "get_products",
}
_OVERVIEW = ("price", "history", "financials", "valuation")
_USUAL_SPAN = {"period": "6mo"}
_HEADLINES = 5


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any]


def planned_route(reading: Reading) -> list[str]:
    """Empty if the keywords do not say what is wanted, or of which company."""
    if reading.problem or reading.wants(*UNANSWERABLE):
        return []
    if not reading.symbols:
        return [DATA] if reading.wants("macro") else []
    compares = reading.wants("compare") and len(reading.symbols) > 1
    compares_prices = compares and (
        reading.wants("history") or not reading.wants(*_LOOKUPS, "news")
    )
    needed = {
        DATA: compares_prices or reading.wants(*_LOOKUPS, "macro", "overview"),
        NEWS: reading.wants("news", "overview"),
        CHARTS: compares_prices or reading.wants("chart"),
        WRITER: reading.wants("report"),
    }
    return [role for role in SPECIALISTS if needed[role]]


def planned_calls(role: str, reading: Reading, lang: str) -> list[Call]:
    symbols = reading.symbols[:MOST_COMPANIES]
    if role == DATA:
        return _lookups(reading, symbols)
    if role == NEWS:
        return [
            call
            for symbol in symbols
            for call in (
                Call("get_stock_news", {"symbol": symbol, "limit": _HEADLINES}),
                Call("get_social_sentiment", {"symbol": symbol}),
            )
        ]
    if role != CHARTS or not symbols:
        return []
    drawn = (reading.span or _USUAL_SPAN) | ({"lang": "zh"} if lang == "zh" else {})
    if len(symbols) > 1:
        return [Call("create_comparison", {"symbols": symbols, **drawn})]
    return [Call("create_chart", {"symbol": symbols[0], **drawn})]


def _lookups(reading: Reading, symbols: list[str]) -> list[Call]:
    topics = {*reading.topics, *(_OVERVIEW if reading.wants("overview") else ())}
    if topics.isdisjoint([*_LOOKUPS, "macro"]):
        topics = {"history" if reading.wants("compare", "chart") else "price"}
    span = reading.span or _USUAL_SPAN
    if set(span) == {"end"}:  # the days before it, in case the market was closed
        span = {"period": "5d", **span}
    calls = [
        Call(tool, {"symbol": symbol, **(span if topic == "history" else {})})
        for topic, tool in _LOOKUPS.items()
        if topic in topics
        for symbol in symbols
    ]
    return calls + [Call("get_macro", {})] * ("macro" in topics)
