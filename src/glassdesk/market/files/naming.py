"""Which symbol or series a file is about: the flag, then the content, then the name."""

import re
from collections.abc import Iterable
from functools import lru_cache

from glassdesk.core.symbols import try_symbol
from glassdesk.core.text import one_line
from glassdesk.market.files.numbers import MISSING
from glassdesk.market.files.reading import BadFile, BadRow, Reading

_FILLER = frozenset(
    """adj adjusted akshare all alphavantage api bar barchart bars book cached chart clean close cn
    company companyfacts copy csv d daily data day div dividend dividends download eod export
    factor factors facts file final fred fredgraph general gz headline headlines hist historical
    historicaldata history hk in index input investing json jsonl lean macro market multiheader
    nasdaqcom ndjson new news obs observations of ohlc ohlcv old out output polygon price prices
    quote quotes raw sample sec series sheet split splits stdin stock stocks stooq submissions
    table temp test tmp tradingview trimmed tsv tushare txt us values yahoo yfinance""".split()
)
_INDICES = {"VIX": "^VIX", "SP500": "^GSPC", "SPX": "^GSPC", "GSPC": "^GSPC", "NDX": "^NDX"}
_MONEY = "USD|EUR|JPY|GBP|CHF|CAD|AUD|NZD|CNY|HKD"
_EXTENSIONS = re.compile(r"(\.(csv|tsv|txt|jsonl?|ndjson|xls[xm]|gz))+$", re.IGNORECASE)
_DATES = re.compile(r"(?<!\d)(?:19|20)\d\d(?:-?\d\d-?\d\d)?(?!\d|[.-]HK)", re.IGNORECASE)
# A word, with the exchange, share class or quote currency that may follow it.
_WORD = re.compile(
    r"\^?[A-Za-z0-9]+(?:=[XF]|[.-](?:[A-Z]{1,2}|USDT?|(?i:hk|sh|ss|sz|usdt?|[ab]))(?![A-Za-z0-9]))?"
)
SERIES_ID = re.compile(r"[A-Za-z][A-Za-z0-9_]{1,39}")


class RowSymbols:
    """With several symbols in a file, `--symbol` picks one. With one, it renames it."""

    def __init__(self, written: Iterable[str], reading: Reading) -> None:
        self._known: dict[str, str | None] = {}
        found: set[str] = set()
        for text in written:
            if text not in self._known and text.casefold() not in MISSING:
                symbol = self._known[text] = _symbol_in_cell(text)
                found.update([symbol] if symbol else [])
                if len(found) > 1:  # further symbols change nothing below
                    break
        self._stated = reading.options.symbol
        written_as = {symbol or one_line(text, 40) for text, symbol in self._known.items()}
        self._only = None
        if self._known and not found and not self._stated:
            raise BadFile(
                f"Its symbol column holds {min(self._known)[:40]!r}, which is not a symbol. Write "
                "it like AAPL or 600036.SH, or name it with --symbol.",
                {"flag": "--symbol"},
            )
        if not self._known:
            self._only = symbol_for(reading)
        elif self._stated and len(written_as) == 1:
            self._only = self._stated
            if self._stated not in found:
                reading.rename(min(written_as), self._stated)

    def of(self, text: str) -> str:
        symbol = self._only or _symbol_in_cell(text)
        if symbol is None:
            raise BadRow("no symbol", text)
        if self._stated and symbol != self._stated:
            raise BadRow(f"not {self._stated}", text)
        return symbol


def symbol_for(reading: Reading) -> str:
    """For a file whose content names none."""
    if reading.options.symbol:
        return reading.options.symbol
    symbol = symbol_in_name(reading.name)
    titled = symbol_in_name(reading.sheet) if reading.sheet == reading.sheet.upper() else None
    if titled and (reading.symbols_by_sheet or symbol is None):
        reading.note(f"The symbol {titled} comes from its sheet's name.")
        return titled
    if symbol is None:
        raise BadFile(
            "Neither its content nor its name gives one symbol. Name it with --symbol.",
            {"flag": "--symbol"},
        )
    reading.note(f"The symbol {symbol} comes from the file's name; --symbol overrides it.")
    return symbol


def series_for(reading: Reading, in_content: str | None = None) -> str:
    if stated := reading.options.series or in_content:
        if in_content and in_content.upper() != stated.upper():
            reading.rename(in_content, stated)
        return stated.upper()
    words = [word for word in _words(reading.name) if SERIES_ID.fullmatch(word)]
    if word := _only_one(words):
        reading.note(
            f"The series {word.upper()} comes from the file's name; --series overrides it."
        )
        return word.upper()
    raise BadFile(
        "It looks like a macro series, but neither its content nor its name says which. Name it "
        "with --series. For prices, head the column Close.",
        {"flag": "--series"},
    )


def symbol_in_name(name: str) -> str | None:
    words = _words(re.sub(r"S&P[ _]?500", "SP500", name, flags=re.IGNORECASE))
    word = _only_one([word for word in words if _symbol_in_word(word)])
    if word is None or (len(words) > 1 and word.isalpha() and not word.isupper()):
        return None
    return _symbol_in_word(word)


def _words(name: str) -> list[str]:
    stem = _EXTENSIONS.sub("", name)
    if stem.isupper() and len(stem) <= 3:  # D and NEW are symbols too
        return [stem]
    return [word for word in _WORD.findall(_DATES.sub(" ", stem)) if word.lower() not in _FILLER]


def _only_one(words: list[str]) -> str | None:
    """Words in capitals outrank the rest."""
    best = {word for word in words if word == word.upper()} or set(words)
    return best.pop() if len(best) == 1 else None


def _symbol_in_word(word: str) -> str | None:
    text = word.upper()
    if text in _INDICES:
        return _INDICES[text]
    if re.fullmatch(f"({_MONEY}){{2}}", text):
        return f"{text}=X"
    if pair := re.fullmatch(r"(BTC|ETH|SOL|XRP)(USDT?)", text):
        return f"{pair[1]}-{pair[2]}"
    if text.isalnum() and not re.fullmatch(r"[A-Z]{1,5}|(SH|SZ|BJ|HK)?\d{4,6}", text):
        return None
    return try_symbol(text) or try_symbol(text.replace("-", "."))


@lru_cache(maxsize=2**14)
def _symbol_in_cell(text: str) -> str | None:
    return None if text.casefold() in MISSING else try_symbol(text.lstrip("'=").strip('".'))
