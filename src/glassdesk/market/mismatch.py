"""A Chinese or Hong Kong code beside a name that is not its company's."""

import re
from collections.abc import Callable, Iterator

from glassdesk.core.markets import CN, HK
from glassdesk.core.names import LEGAL_FORMS, name_words
from glassdesk.core.symbols import market_of
from glassdesk.market.mentions import Mention
from glassdesk.market.ordinary_words import NICKNAMES, is_ordinary

_GAP = r"[\s(),:-]{0,3}"
_PROPER_NAME = r"[A-Z][a-z][\w&'-]*(?: (?:of )?[A-Z][\w&'-]*){0,6}"
_CHINESE_NICKNAME = "|".join(
    sorted((name for name in NICKNAMES if not name.isascii()), key=len, reverse=True)
)
_AFTER = re.compile(rf"{_GAP}({_PROPER_NAME}|{_CHINESE_NICKNAME})")
_BEFORE = re.compile(rf"({_PROPER_NAME}(?= ?\()|{_CHINESE_NICKNAME}){_GAP}$")
_COMPANY_WORDS = (LEGAL_FORMS | {"bank", "insurance", "securities"}) - {"and", "the"}


def names_beside_codes(text: str, chosen: list[Mention]) -> Iterator[tuple[str, str]]:
    """Each code with a name that is written next to it, and that no listing was found for."""
    covered = {at for mention in chosen for at in range(mention.start, mention.end)}
    for code in chosen:
        symbol = code.companies[0].symbol
        if not code.is_symbol or market_of(symbol) not in (CN, HK):
            continue
        before = _BEFORE.search(text, max(code.start - 80, 0), code.start)
        for found in filter(None, (_AFTER.match(text, code.end), before)):
            if covered.isdisjoint(range(*found.span(1))) and _is_a_name(found[1]):
                yield symbol, found[1]


def can_compare(symbol: str, written: str, names_of: Callable[[str], list[str]]) -> bool:
    is_nickname = NICKNAMES.get(written.casefold()) == symbol
    return is_nickname or any(name.isascii() == written.isascii() for name in names_of(symbol))


def contradicts(symbol: str, written: str, names_of: Callable[[str], list[str]]) -> bool:
    """Names can be compared only within one script, so an unknown translation passes."""
    meant = NICKNAMES.get(written.casefold())
    listed = [name for name in names_of(symbol) if name.isascii() == written.isascii()]
    if meant == symbol:
        return False
    if not listed:
        return meant is not None and market_of(meant) is market_of(symbol)
    if not written.isascii():
        return not any(written in name for name in listed)
    typed = set(name_words(written)) - _COMPANY_WORDS - {"china", "of"}
    return not any(word in "".join(name_words(name)) for name in listed for word in typed)


def _is_a_name(written: str) -> bool:
    words = name_words(written)
    return not _COMPANY_WORDS.isdisjoint(words[1:]) or not all(map(is_ordinary, words))
