"""Every stretch of a text that could name a company. `market.subjects` judges which do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from glassdesk.core.markets import CN, CRYPTO, HK, OTHER
from glassdesk.core.names import name_words
from glassdesk.core.symbols import market_of, try_symbol
from glassdesk.market.directory import Directory, Entry
from glassdesk.market.ordinary_words import NICKNAMES, REQUEST_WORDS, SET_PHRASES, is_ordinary

HAN = "\u3400-\u9fff"
WELL_KNOWN_RANK = 1000
_FAR_LARGER = 5  # times further up the SEC's list
_LONGEST_NAME_WORDS, _LONGEST_CHINESE_NAME = 8, 16
_LETTERS = rf"[^\W_{HAN}]"
WORD = re.compile(rf"{_LETTERS}+(?:['’]{_LETTERS}+|\.com\b|(?<=\b\w)(?:\.\w\b)+)*|&")
_SYMBOL = re.compile(r"[$^]?[A-Za-z0-9]+(?:[.:/=&'’-][A-Za-z0-9]+)*")
_SYMBOL_PART = re.compile(r"(?<![A-Za-z0-9&'’])[A-Z]{2,}(?![A-Za-z0-9&])")
_CHINESE_RUN = re.compile(rf"[A-Za-z0-9]*[{HAN}][A-Za-z0-9{HAN}]*")
_CODE = r"(?<![0-9])([0-9]{6}|0[0-9]{3,4})(?![0-9])"
_CODE_AFTER, _CODE_BEFORE = (
    re.compile(rf"[ (:]{{0,2}}{_CODE}"),
    re.compile(rf"{_CODE}[ ():]{{0,2}}$"),
)
_POSSESSIVE = re.compile(r"['’]s$", re.IGNORECASE)
_WITHIN_NAME = re.compile(r"[ .,/('’-]{0,2}")
# Part of the name before it, although SE, AG and the DE of "Corp /DE/" are tickers too.
_LEGAL_FORM = re.compile(
    r"(?:(?i: group| companies| company| co| public)?(?:,? (?:Co|CO|& Co|L\.?P|(?i:inc|incorporated"
    r"|corp|corporation|ltd|limited|llc|plc|holdings?))| (?:S[AE]|A[BG]|ASA|N\.?V|S\.A|A/S))\b\.?)+"
    r"(?: ?[/\\](?:[A-Z]{2}|ADR|NEW)\b[/\\]?)?"
)
_AMOUNT = re.compile(r"\s*(?:[%元块股万亿年]|(?:dollars|yuan|usd|shares of)\b)", re.IGNORECASE)


class Kind(Enum):
    """How likely the words are to mean a company, before their place in the sentence is seen."""

    CLEAR = auto()  # NVDA, $NOW, Apple, nvidia, Target Corp
    OBSCURE = auto()  # a small company's name or short ticker, which may be some other word
    EVERYDAY = auto()  # Target, CAT, F
    REQUEST = auto()  # NOW, IT, AI
    NUMBER = auto()  # 9988, 600000


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    kind: Kind
    companies: tuple[Entry, ...]  # more than one where the words fit several
    is_symbol: bool = False
    is_whole: bool = True  # rather than the first words of a name
    listings: frozenset[str] = frozenset()  # every symbol that has exactly this name


class Found(NamedTuple):
    mentions: list[Mention]
    unlisted: dict[str, bool]  # symbols that the directory lacks, and whether each is surely one


class _Word(NamedTuple):
    start: int
    end: int
    folded: str


def find_mentions(directory: Directory, text: str) -> Found:
    """In the order of the text. Where two overlap, the longer stands."""
    symbols, unlisted = _symbols(directory, text)
    names, nicknamed = _names(directory, _without_pairs(text))
    by_span = {(mention.start, mention.end): mention for mention in names}
    for symbol in symbols:
        span = (symbol.start, symbol.end)
        name = by_span.get(span)
        by_span[span] = _symbol_or_name(text[slice(*span)], symbol, name) if name else symbol
    kept, taken = [], set[int]()
    for mention in sorted(by_span.values(), key=lambda m: (m.start - m.end, m.start)):
        if taken.isdisjoint(span_of := range(mention.start, mention.end)):
            taken.update(span_of)
            kept.append(mention)
    for mention in names:  # an unknown code beside a name must not pass as that company
        for found in (
            _CODE_AFTER.match(text, mention.end),
            _CODE_BEFORE.search(text, max(mention.start - 10, 0), mention.start),
        ):
            if found and mention.kind is Kind.CLEAR and (code := try_symbol(found[1])) in unlisted:
                unlisted[code] = True
    return Found(sorted(kept, key=lambda m: m.start), dict.fromkeys(nicknamed, False) | unlisted)


def one_each(entries: Sequence[Entry]) -> list[Entry]:
    """Each company's main listing, the largest company first."""
    chosen: list[Entry] = []
    filers = set()
    for entry in sorted(entries, key=lambda e: (not e.filer, _is_abroad(e), _is_hk(e), e.rank)):
        if entry.filer not in filers and (
            entry.filer or not any(entry.is_same_company(other) for other in chosen)
        ):
            chosen.append(entry)
            filers |= {entry.filer} - {None}
    return chosen


def _symbols(directory: Directory, text: str) -> tuple[list[Mention], dict[str, bool]]:
    written = {}
    for match in (*_SYMBOL.finditer(text), *_SYMBOL_PART.finditer(_without_pairs(text))):
        spelled = _POSSESSIVE.sub("", match[0])
        start, end = match.start(), match.start() + len(spelled)
        if (symbol := try_symbol(spelled)) and (
            spelled.isupper() or spelled.casefold() not in REQUEST_WORDS
        ):
            is_amount = spelled.isdigit() and (
                text[start - 1 : start] in ("¥", "€", "£") or _AMOUNT.match(text, end)
            )
            if not is_amount:
                written[start, end] = symbol
    listed = directory.symbols(set(written.values()))
    mentions, unlisted = [], dict[str, bool]()
    for (start, end), symbol in written.items():
        spelled, entry = text[start:end], listed.get(symbol)
        kind = _symbol_kind(spelled, entry or Entry(symbol))
        if entry:
            mentions.append(Mention(start, end, kind, (entry,), is_symbol=True))
        elif _is_marked(spelled) or (kind is Kind.CLEAR and spelled == spelled.upper()):
            unlisted[symbol] = unlisted.get(symbol) or _is_marked(spelled)
    return mentions, unlisted


def _is_marked(spelled: str) -> bool:
    """Written as only a symbol is: $NOW, NYSE:ALL, 0700.HK."""
    is_code = market_of(try_symbol(spelled) or "") in (CN, HK) and not spelled.isdigit()
    return is_code or spelled[0] in "$^" or ":" in spelled


def _without_pairs(text: str) -> str:
    """The BTC of BTC-USD is neither the fund with that ticker nor the start of a name."""

    def blanked(word: re.Match[str]) -> str:
        is_pair = market_of(try_symbol(word[0]) or "") is CRYPTO
        return "_" * len(word[0]) if is_pair else word[0]

    return _SYMBOL.sub(blanked, text)


def _symbol_kind(spelled: str, entry: Entry) -> Kind:
    word = spelled.casefold()
    if _is_marked(spelled):
        return Kind.CLEAR
    if spelled.isdigit():
        is_a_share = len(spelled) == 6 and not spelled.endswith("000")
        return Kind.CLEAR if is_a_share or spelled.startswith("0") else Kind.NUMBER
    if word in REQUEST_WORDS:
        return Kind.REQUEST
    if is_ordinary(word) or len(word) == 1:
        return Kind.EVERYDAY
    if spelled.isupper():
        return Kind.CLEAR if len(word) > 3 or _is_well_known(entry) else Kind.OBSCURE
    return Kind.CLEAR if len(word) > 2 and _is_well_known(entry) else Kind.OBSCURE


def _symbol_or_name(spelled: str, symbol: Mention, name: Mention) -> Mention:
    """FORD is a ticker, but "ford" is the far larger carmaker."""
    ticker, named = symbol.companies[0], name.companies[0]
    if spelled.isupper() or ticker.is_same_company(named):
        return symbol
    if _dwarfs(named, ticker):
        return name
    if _dwarfs(ticker, named) or (not name.is_whole and ticker.rank < named.rank):
        return symbol
    return Mention(name.start, name.end, name.kind, tuple(one_each([ticker, *name.companies])))


def _names(directory: Directory, text: str) -> tuple[list[Mention], list[str]]:
    """Also the symbols of nicknames that the directory lacks."""
    phrases = list(_phrases(text))
    first_words = {key.partition(" ")[0] for _, _, key in phrases}
    entries = {word: directory.starting_with(word) for word in first_words}
    chinese = list(_chinese_phrases(text))
    for entry in directory.named({key for _, _, key in chinese}):
        entries.setdefault(entry.key, []).append(entry)
    nicknames = {key: NICKNAMES[key] for _, _, key in (*phrases, *chinese) if key in NICKNAMES}
    nicknamed = directory.symbols(set(nicknames.values()))

    mentions = []
    for start, end, key in (*phrases, *chinese):
        fitting = entries.get(key.partition(" ")[0], [])
        listings = frozenset(entry.symbol for entry in fitting if entry.key == key)
        if key in nicknames and (meant := nicknamed.get(nicknames[key])):
            fitting = [meant._replace(key=key)]
        elif key in nicknames:  # "Apple" is not Apple Hospitality, even with Apple unlisted
            fitting = [entry for entry in fitting if entry.key == key]
        if fitting and (mention := _name(text, start, end, key, fitting)):
            mentions.append(replace(mention, listings=listings))
    return mentions, [symbol for symbol in nicknames.values() if symbol not in nicknamed]


def _phrases(text: str) -> Iterator[tuple[int, int, str]]:
    """Each run of words with its key, also without a possessive and with two words joined."""
    words = [_Word(*m.span(), " ".join(name_words(m[0]))) for m in WORD.finditer(text)]
    for index, first in enumerate(words):
        key, previous = "", first
        for count, word in enumerate(words[index : index + _LONGEST_NAME_WORDS]):
            if count and not _WITHIN_NAME.fullmatch(text, previous.end, word.start):
                break
            key, previous = f"{key} {word.folded}".strip(), word
            yield first.start, word.end, key
            if _POSSESSIVE.search(text, word.start, word.end):
                yield first.start, word.end - 2, key[:-1]
            if count == 1 and not (is_ordinary(first.folded) or is_ordinary(word.folded)):
                yield first.start, word.end, key.replace(" ", "")  # JP Morgan, Wal-Mart


def _chinese_phrases(text: str) -> Iterator[tuple[int, int, str]]:
    """Chinese has no spaces, so any stretch may be a name."""
    for run in _CHINESE_RUN.finditer(text):
        for start in range(*run.span()):
            for end in range(start + 2, min(start + _LONGEST_CHINESE_NAME, run.end()) + 1):
                if not text[start:end].isascii():
                    yield start, end, text[start:end].casefold()


def _name(text: str, start: int, end: int, key: str, entries: list[Entry]) -> Mention | None:
    words, form = key.split(), _LEGAL_FORM.match(text, end)
    whole = [entry for entry in entries if entry.key == key]
    # A current name comes before a former one. A name in another script is a translation.
    current = [e for e in whole if e.own_key == key or e.own_key.isascii() != key.isascii()]
    namesakes = one_each(current or whole)
    whole = _without_dwarfed(namesakes)
    if whole and form:
        written = name_words(text[start : form.end()])  # Rio Tinto plc, not Rio Tinto Ltd
        precise = [entry for entry in namesakes if name_words(entry.name or "") == written]
        return Mention(start, form.end(), Kind.CLEAR, tuple(precise or whole))
    if key in REQUEST_WORDS or key.isdigit() or len(key) == 1:
        return None
    may_go_on = key not in SET_PHRASES and words[-1] not in REQUEST_WORDS
    longer = [entry for entry in entries if may_go_on and entry.key.startswith(f"{key} ")]
    is_everyday = all(is_ordinary(word) or len(word) == 1 for word in words)
    if whole:
        companies = _with_larger_namesakes(whole, longer)
    elif is_everyday and len(words) == 1:  # "General" fits several, and "Taiwan" is no company
        companies = one_each(longer)
        companies = companies if len(companies) > 1 else []
    else:
        companies = _without_dwarfed(one_each(longer))
    if not companies:
        return None
    kind = _name_kind(text[start:end], words, is_everyday, companies[0])
    return Mention(start, end, kind, tuple(companies), is_whole=bool(whole))


def _without_dwarfed(companies: list[Entry]) -> list[Entry]:
    return companies[:1] if len(companies) > 1 and _dwarfs(*companies[:2]) else companies


def _with_larger_namesakes(whole: list[Entry], longer: list[Entry]) -> list[Entry]:
    """Prudential plc is called "Prudential", but so is the larger Prudential Financial."""
    if whole[0].rank <= WELL_KNOWN_RANK / 4:
        return whole
    return one_each([*whole, *(entry for entry in longer if entry.rank < whole[0].rank)])


def _name_kind(spelled: str, words: list[str], is_everyday: bool, company: Entry) -> Kind:
    if is_everyday:
        in_capitals = all(word[0].isupper() for word in spelled.split() if len(word) > 3)
        is_plain_name = len(words) > 1 and in_capitals and not spelled.islower()
        return Kind.CLEAR if is_plain_name and _is_well_known(company) else Kind.EVERYDAY
    is_distinct = len(words) > 1 or not words[0].isascii() or _is_well_known(company)
    return Kind.CLEAR if is_distinct else Kind.OBSCURE


def _is_well_known(entry: Entry) -> bool:
    return entry.rank <= WELL_KNOWN_RANK


def _dwarfs(one: Entry, other: Entry) -> bool:
    return _is_well_known(one) and other.rank > max(WELL_KNOWN_RANK, _FAR_LARGER * one.rank)


def _is_hk(entry: Entry) -> bool:
    """Of a company's A-share and H-share, its name means the A-share."""
    return market_of(entry.symbol) is HK


def _is_abroad(entry: Entry) -> bool:
    return market_of(entry.symbol) is OTHER
