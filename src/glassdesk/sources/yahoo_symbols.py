"""Symbols as Yahoo spells them."""

from glassdesk.core.markets import US
from glassdesk.core.symbols import market_of

_US_SUFFIXES = {"WS": "WT", "U": "UN"}


def to_yahoo(symbol: str) -> str | None:
    """None for what Yahoo does not cover."""
    if not symbol or symbol.endswith(".BJ"):
        return None
    if symbol.endswith(".SH"):
        return f"{symbol.removesuffix('.SH')}.SS"
    root, _, suffix = symbol.partition(".")
    if suffix and market_of(symbol) is US:
        preferred = len(suffix) == 3 and suffix.startswith("PR")
        return f"{root}-{'P' + suffix[2] if preferred else _US_SUFFIXES.get(suffix, suffix)}"
    return symbol
