"""From what a person typed to the one company that they mean."""

import re
import unicodedata
from typing import NamedTuple

from glassdesk.core.errors import (
    AmbiguousSymbol,
    GlassdeskError,
    InvalidRequest,
    MarketDataError,
    UnknownSymbol,
)
from glassdesk.core.instruments import Instrument
from glassdesk.core.markets import CN, HK, Market
from glassdesk.core.names import name_key, name_words
from glassdesk.core.sourcing import Need
from glassdesk.core.symbols import market_of, try_symbol
from glassdesk.core.text import one_line
from glassdesk.market.directory import Entry
from glassdesk.market.mentions import HAN, Mention, find_mentions
from glassdesk.market.mismatch import can_compare, contradicts, names_beside_codes
from glassdesk.market.misspellings import similar
from glassdesk.market.ordinary_words import NICKNAMES, REQUEST_WORDS
from glassdesk.market.subjects import subjects, unexplained_words
from glassdesk.market.view import MarketView

MAX_QUERY_LENGTH = 4000
MAX_CANDIDATES = 8
_MAX_SEARCHES = 3
_CHINESE_REQUEST = re.compile(
    "请|帮我|分析|研究|评估|一下|看看|怎么样|如何|股票|股价|投资价值|值得|买入|的|吗"
)


class _Reading(NamedTuple):
    named: list[list[Entry]]  # for each thing that the text names, the companies that fit
    doubtful: list[Mention]
    unlisted: dict[str, bool]  # symbols that the store lacks, and whether each is surely one
    failure: str | None = None
    beside: tuple[tuple[str, str], ...] = ()  # codes, each with an unlisted name next to it

    @property
    def missing(self) -> list[str]:
        return [symbol for symbol, surely in self.unlisted.items() if surely]


class Resolution(NamedTuple):
    instrument: Instrument
    warnings: list[str]


def resolve(view: MarketView, query: str) -> Instrument:
    """The one company that a symbol, a name or a sentence is about. It never guesses."""
    return resolution(view, query).instrument


def resolution(view: MarketView, query: str) -> Resolution:
    """As `resolve`, with what could not be checked."""
    text = _prepared(query)
    if not text:
        raise InvalidRequest(
            "Name a company or a symbol, such as Apple or AAPL.", {"field": "query"}
        )
    reading = _read_with_vendors(view, text)
    if not reading.named or reading.missing:
        raise _unknown(view, query, text, reading)
    for symbol, written in reading.beside:
        if contradicts(symbol, written, view.names):
            raise _disagreement(view.instrument(symbol), written)
    if len(reading.named) > 1:
        every = [entry for fitting in reading.named for entry in fitting[:3]]
        raise _ambiguous(f"{_quoted(query)} names more than one company", every)
    if len(reading.named[0]) > 1:
        raise _ambiguous(f"{_quoted(query)} fits more than one company", reading.named[0])
    instrument = view.instrument(reading.named[0][0].symbol)
    unchecked = [
        f"The name {_quoted(written)} could not be checked, so the code decided: "
        f"{instrument.label}."
        for symbol, written in reading.beside
        if not can_compare(symbol, written, view.names)
    ]
    return Resolution(instrument, unchecked)


def find_companies(view: MarketView, text: str) -> list[Instrument]:
    """Each company that the text clearly names, in order. A name that fits several is left out."""
    prepared = _prepared(text)
    named = _read_with_vendors(view, prepared, search=False).named if prepared else []
    return [view.instrument(fitting[0].symbol) for fitting in named if len(fitting) == 1]


def without_companies(view: MarketView, text: str) -> str:
    """What the text says beside the companies that `find_companies` finds in it."""
    rest = _prepared(text)
    with view.directory() as directory:
        mentions = find_mentions(directory, rest).mentions
    for mention in reversed(subjects(rest, mentions)):
        if len(mention.companies) == 1:
            rest = f"{rest[: mention.start]} _ {rest[mention.end :]}"
    return rest


def _prepared(query: str) -> str:
    if len(query) > MAX_QUERY_LENGTH:
        raise InvalidRequest(
            f"The query has {len(query):,} characters. Shorten it to {MAX_QUERY_LENGTH:,}.",
            {"field": "query"},
        )
    text = one_line(unicodedata.normalize("NFKC", query), MAX_QUERY_LENGTH)
    is_shouted = text.isupper() and sum(word in REQUEST_WORDS for word in name_words(text)) > 2
    return text.lower() if is_shouted else text


def _read_with_vendors(view: MarketView, text: str, *, search: bool = True) -> _Reading:
    if symbol := try_symbol(text):
        with view.directory() as directory:
            stored = directory.symbols([symbol]).get(symbol)
        if stored and stored.name and text == text.upper():
            return _Reading([[stored]], [], {})
    # The whole list comes first: a name could otherwise fit the wrong one of a few stored.
    failure = view.refresh(Need.LISTINGS, "")
    reading = _read(view, text)
    for market in _markets_to_list(
        reading, both=not reading.named and (search or not text.isascii())
    ):
        not_listed = view.refresh(Need.MARKET_LISTINGS, market.code)
        if not text.isascii():  # no other vendor has Chinese names
            failure = failure or not_listed
        reading = _read(view, text)
    wanted = reading.missing if reading.named or not search else _search_terms(text, reading)
    wanted += [symbol for symbol, _ in reading.beside]  # for its English name
    for term in wanted[:_MAX_SEARCHES]:
        not_found = view.refresh(Need.LISTINGS, term)
        failure = failure or not_found
        reading = _read(view, text)
        if reading.named and not reading.missing:
            break
    return reading._replace(failure=failure)


def _markets_to_list(reading: _Reading, *, both: bool) -> list[Market]:
    """Thousands of rows, so they are fetched only where the text may be about these markets."""
    symbols = [entry.symbol for fitting in reading.named for entry in fitting]
    markets = {market_of(symbol) for symbol in (*symbols, *reading.unlisted)}
    return [market for market in (CN, HK) if both or market in markets]


def _read(view: MarketView, text: str) -> _Reading:
    symbol = try_symbol(text)
    with view.directory() as directory:
        mentions, unlisted = find_mentions(directory, text)
        whole = directory.symbols([symbol]).get(symbol) if symbol else None
    chosen = subjects(text, mentions)
    is_name = len(chosen) == 1 and not chosen[0].is_symbol and text != text.upper()
    if whole and not (is_name and chosen[0].end - chosen[0].start == len(text)):
        return _Reading([[whole]], [], {})  # also "brk b" and "now"
    if symbol and " " not in text and not chosen:
        unlisted.setdefault(symbol, False)
    doubtful = [mention for mention in mentions if mention not in chosen]
    beside = tuple(names_beside_codes(text, chosen))
    return _Reading(_distinct(chosen), doubtful, unlisted, beside=beside)


def _distinct(mentions: list[Mention]) -> list[list[Entry]]:
    """A symbol beside a name says which company, and which of its classes, the name means."""
    kept: list[Mention] = []
    for mention in sorted(
        mentions, key=lambda m: (not m.is_symbol, len(m.companies), m.companies[0].rank)
    ):
        settled = [other.companies[0] for other in kept]
        if any(other.symbol in mention.listings for other in settled if _is_chinese(other)):
            continue
        if not any(one.is_same_company(other) for one in mention.companies for other in settled):
            kept.append(mention)
    return [list(mention.companies) for mention in sorted(kept, key=lambda m: m.start)]


def _is_chinese(entry: Entry) -> bool:
    return market_of(entry.symbol) in (CN, HK)


def _search_terms(text: str, reading: _Reading) -> list[str]:
    phrase = " ".join(_unknown_words(text)[:4])[:80]
    terms = {term.upper(): term for term in (phrase, *reading.unlisted) if term}
    return sorted(terms.values(), key=lambda term: term not in reading.unlisted)


def _unknown_words(text: str) -> list[str]:
    words = [re.sub(r"['’]s$", "", word[0]) for word in unexplained_words(text, [])]
    capitalised = [word for word in words if not word.islower()]
    chinese = re.findall(f"[{HAN}]{{2,}}", _CHINESE_REQUEST.sub(" ", text))
    return (capitalised or words) + chinese


def _ambiguous(problem: str, entries: list[Entry]) -> AmbiguousSymbol:
    shown = entries[:MAX_CANDIDATES]
    return AmbiguousSymbol(
        f"{problem}: {_listed(shown)}{', and more' if len(entries) > len(shown) else ''}. "
        f"Give one symbol, such as {shown[0].symbol}.",
        _candidates(shown),
    )


def _disagreement(listed: Instrument, written: str) -> AmbiguousSymbol:
    return AmbiguousSymbol(
        f"The code and the name disagree: {listed.symbol} is "
        f"{listed.name or 'another company'}, not {_quoted(written)}. Give only the one you mean.",
        _candidates([Entry(listed.symbol, listed.name, listed.exchange)]),
    )


def _unknown(view: MarketView, query: str, text: str, reading: _Reading) -> GlassdeskError:
    with view.directory() as directory:
        everything = directory.everything()
    if not everything and reading.failure:
        return MarketDataError(
            f"No company is stored yet, so {_quoted(query)} cannot be looked up. {reading.failure}"
        )
    near = _near(text, reading, everything)
    asked = reading.missing[0] if reading.missing else _quoted(query)
    parts = [f"No known company matches {asked}."]
    if near:
        parts.append(f"Did you mean {_listed(near)}? If so, give its symbol.")
    else:
        parts.append("Check the spelling, or give its symbol.")
    if reading.failure or not everything:
        parts.append(
            reading.failure
            or "Add its prices with `glassdesk data import`, or try `glassdesk demo`."
        )
    return UnknownSymbol(" ".join(parts), _candidates(near))


def _near(text: str, reading: _Reading, everything: list[Entry]) -> list[Entry]:
    if (code := try_symbol(text)) and _is_chinese(Entry(code)):
        return []  # its digits and suffix are no misspelt name
    words = _unknown_words(text)[:3]
    typed = dict.fromkeys(name_key(one) for one in (" ".join(words), *words, *reading.unlisted))
    # "Tencent" is 0700.HK first, even where only Tencent Music is listed.
    near = [Entry(symbol) for symbol in reading.unlisted if symbol not in reading.missing]
    near = [e for e in near if _is_chinese(e) and e.symbol in NICKNAMES.values()]
    near = [entry for entry in near if entry.symbol.partition(".")[0] not in text]
    near += similar([key for key in typed if key][:4], everything)
    near += [
        mention.companies[0]
        for mention in reading.doubtful
        if text[mention.start].isupper() and mention.end - mention.start > 1
    ]
    return list({entry.symbol: entry for entry in near}.values())[:5]


def _candidates(entries: list[Entry]) -> dict[str, object]:
    fields = ("symbol", "name", "exchange")
    return {"candidates": [{name: getattr(entry, name) for name in fields} for entry in entries]}


def _listed(entries: list[Entry]) -> str:
    return ", ".join(Instrument(entry.symbol, entry.name).label for entry in entries)


def _quoted(query: str) -> str:
    return f'"{one_line(query, 80)}"'
