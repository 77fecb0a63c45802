"""One spelling for each symbol, whichever vendor or person wrote it."""

import re
import unicodedata
from functools import lru_cache

from glassdesk.core.errors import InvalidRequest
from glassdesk.core.markets import CN, CRYPTO, HK, OTHER, US, Market

MAX_SYMBOL_LENGTH = 24

_US_VENUE = r"(?:NASDAQ|NYSE|NYSEARCA|AMEX|US)"
_US = re.compile(
    rf"(?:\$|{_US_VENUE}:|US\.)?([A-Z][A-Z0-9]{{0,9}})"
    r"(?:[./ -]([A-EGJKMNPRSUW]|V(?<!\.V)|WS|WT[AB]?|UN|RT|RI|P[A-Z](?<=-P.)|PR[A-Z]))?(?:\.US)?"
)
_CN_VENUES = {
    **dict.fromkeys(("SH", "SS", "SHH", "SSE", "SHA", "SHSE", "XSHG"), "SH"),
    **dict.fromkeys(("SZ", "SHZ", "SZSE", "SHE", "XSHE"), "SZ"),
    **dict.fromkeys(("BJ", "BSE", "BJSE"), "BJ"),
}
_CN = re.compile(r"(?:([A-Z]{2,4})[.:]?)?([0-9]{6})(?:\.?([A-Z]{2,4}))?")
_HK_VENUE = r"(?:HKEX|SEHK|XHKG|HKG|HK)"
_HK = re.compile(rf"{_HK_VENUE}[.:]?([0-9]{{1,5}})|([0-9]{{1,5}})[. ]?{_HK_VENUE}|([0-9]{{4,5}})")
_CRYPTO = re.compile(r"([A-Z0-9]{2,10})[-/](USD|USDT|USDC|EUR|BTC|ETH)")
_INDEX = re.compile(r"\^[A-Z0-9]{1,10}")
_ANY_INDEX = re.compile(r"\^.*|000\d{3}\.SH|399\d{3}\.SZ")
_ELSEWHERE = re.compile(r"[A-Z0-9][A-Z0-9-]{0,11}(?:\.[A-Z]{1,3}|=[XF])")
_US_INDICES = {"^GSPC", "^SPX", "^NDX", "^IXIC", "^DJI", "^RUT", "^VIX"}


def canonical_symbol(text: str) -> str:
    """`brk-b` → `BRK.B`, `600519.SS` → `600519.SH`, `00700` → `0700.HK`."""
    symbol = try_symbol(text)
    if symbol is None:
        raise InvalidRequest(
            f"{text[:40]!r} is not a symbol. Write it like AAPL, BRK.B, 0700.HK, 600036.SH "
            "or BTC-USD.",
            {"field": "symbol"},
        )
    return symbol


def try_symbol(text: str) -> str | None:
    """The canonical spelling, or None if `text` has the shape of no symbol."""
    spelled = unicodedata.normalize("NFKC", text[: MAX_SYMBOL_LENGTH * 4]).strip().upper()
    if len(spelled) > MAX_SYMBOL_LENGTH or len(text) > MAX_SYMBOL_LENGTH * 4:
        return None
    parsed = _parse(spelled)
    return parsed[0] if parsed else None


def market_of(symbol: str) -> Market:
    parsed = _parse(symbol)
    return parsed[1] if parsed else OTHER


def currency_of(symbol: str) -> str:
    market = market_of(symbol)
    return symbol.rpartition("-")[2] if market is CRYPTO else market.currency


def is_index(symbol: str) -> bool:
    """A published level, which nobody can buy."""
    return _ANY_INDEX.fullmatch(symbol) is not None


@lru_cache(maxsize=4096)
def _parse(text: str) -> tuple[str, Market] | None:
    if match := _CN.fullmatch(text):
        named = {_CN_VENUES.get(mark) for mark in (match[1], match[3]) if mark}
        if len(named) > 1:  # SH600519.SZ
            return None
        if venue := named.pop() if named else _a_share_venue(match[2]):
            return f"{match[2]}.{venue}", CN
    if (match := _HK.fullmatch(text)) and (code := int(match[1] or match[2] or match[3])):
        return f"{code:04d}.HK", HK
    if match := _CRYPTO.fullmatch(text):
        return f"{match[1]}-{match[2]}", CRYPTO
    if match := _US.fullmatch(text):
        share_class = match[2] or ""
        if len(share_class) == 2 and share_class[0] == "P":  # BAC-PA; BAC.PA would be Paris
            share_class = f"PR{share_class[1]}"
        if share_class == "V":  # MKC-V; MKC.V would be Toronto's venture exchange
            return f"{match[1]}-V", US
        symbol = f"{match[1]}.{share_class}" if share_class else match[1]
        return (symbol, US) if symbol == text else _parse(symbol)  # $SH600519 is an A-share
    if _INDEX.fullmatch(text):
        return text, US if text in _US_INDICES else HK if text == "^HSI" else OTHER
    if _ELSEWHERE.fullmatch(text):
        return text, OTHER
    return None


def _a_share_venue(code: str) -> str | None:
    if code.startswith(("920", "4", "8")):
        return "BJ"
    if code.startswith(("5", "6", "9")):
        return "SH"
    return "SZ" if code.startswith(("0", "1", "2", "3")) else None
