"""Which mentions a sentence is about, judged by the words around them."""

import re
from itertools import pairwise

from glassdesk.core.names import LEGAL_FORMS, name_words
from glassdesk.market.mentions import HAN, WELL_KNOWN_RANK, WORD, Kind, Mention
from glassdesk.market.ordinary_words import JARGON, REQUEST_WORDS, is_ordinary

_STUDY = r"analy[sz]e|research|evaluate|assess|review|examine|compare|check|chart|plot|graph"
_VERBS = rf"{_STUDY}|buy|sell|hold|short|own|is|what['’]?s|how['’]?s|will|does|did|has|can|should"
_LINKS = r"of|about|on|for|in|into|at"
_CONTEXT = 40  # characters


def _ending(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})[\s\"'“‘]*$", re.IGNORECASE)


_AFTER_STUDY = _ending(rf"^|\b(?:{_STUDY})|分析|研究|评估")
_AFTER_VERB = _ending(rf"\b(?:{_VERBS})|分析|研究|评估")
_AFTER_TRADE = _ending(r"\b(?:buy|sell|hold|short|own|invest in)")
_AFTER_LEAD = _ending(rf"\b(?:{_VERBS}|{_LINKS})|[:{HAN}]")
_AFTER_ARTICLE = _ending(r"\b(?:the|a|an|my|price)")
_OPENS_SENTENCE = _ending(r"^|[.!?。]")
_BEFORE_STOCK = re.compile(rf"['’]s\b|\s+(?:stock|shares?)\b|\s*[{HAN}]", re.IGNORECASE)
_BEFORE_END = re.compile(
    r"[\"'”’]?\s*(?:$|[.,;!?。]|(?:for me|please|now|today|as of|and|or|vs)\b)"
)
_BEFORE_END_OR_SPAN = re.compile(
    rf"{_BEFORE_END.pattern}| (?:over|since|in|for|this|with|to|versus|against|stock)\b"
)
_BEFORE_VERDICT = re.compile(r" (?:a (?:good )?(?:buy|sell|investment)|(?:over|under)valued)\b")
_REST_OF_NAME = re.compile(r"(?: (?!And\b|Or\b|Vs\b)[A-Z]\w+){1,3},? (?:Inc|Corp|Ltd|LLC|plc)")
_BEFORE_NAME = re.compile(r" [A-Z][a-z]")
_AFTER_PLACE = re.compile(r"\b(?:China|Shanghai|Shenzhen|Beijing|Hong Kong) $", re.IGNORECASE)
_RAISED_BEFORE, _RAISED_AFTER = re.compile(r"\b([A-Z][a-z]+) $"), re.compile(r" ([A-Z][a-z]+)\b")
_BEFORE_TOPIC = re.compile(r" (?:news|earnings|financials|chart)\b")
_BEFORE_PRICE = re.compile(r" price\b", re.IGNORECASE)
_JOINED = re.compile(
    r"\s*(?:[,/&+、和与或跟]|还是|对比"
    r"|,?\s*(?:and|or|vs\.?|versus)|(?:\w+ ){0,3}(?:than|against))\s*",
    re.IGNORECASE,
)
_COMPARED = re.compile(r" (?:stock )?(?:compared? )?(?:with|to) ", re.IGNORECASE)
_YEARS = range(1900, 2101)


def subjects(text: str, mentions: list[Mention]) -> list[Mention]:
    """A doubtful mention counts beside a clear one, or where nothing else could be meant."""
    strangers = unexplained_words(text, mentions)
    possible = [
        mention
        for mention in _without_fragments(text, mentions)
        if not _is_year(text, mention) and not _is_in_unknown_name(text, mention, strangers)
    ]
    chosen = {mention for mention in possible if _is_clear(text, mention)}
    if not chosen:
        chosen = {mention for mention in possible if _is_subject(text, mention, strangers)}
    pairs = [pair for pair in pairwise(possible) if _are_joined(text, *pair)]
    for pair in (*pairs, *reversed(pairs)):
        if not chosen.isdisjoint(pair):
            chosen.update(mention for mention in pair if _can_join(text, mention))
    return [mention for mention in possible if mention in chosen]


def unexplained_words(text: str, mentions: list[Mention]) -> list[re.Match[str]]:
    """Words that are neither ordinary nor in a mention. One may be the company, misspelt."""
    covered = {index for mention in mentions for index in range(mention.start, mention.end)}
    return [
        word
        for word in WORD.finditer(text)
        if word.start() not in covered
        and len(word[0]) > 1
        and not word[0][0].isdigit()
        and not all(map(is_ordinary, name_words(word[0])))
    ]


def _is_clear(text: str, mention: Mention) -> bool:
    spelled = text[mention.start : mention.end]
    if mention.kind is Kind.CLEAR:  # but not "the Best Buy", in a sentence with every word raised
        return not (
            text.istitle() and _is_ordinary(spelled) and _follows(_AFTER_ARTICLE, text, mention)
        )
    if mention.kind in (Kind.REQUEST, Kind.NUMBER) or spelled.islower() or not mention.is_whole:
        return False
    if mention.is_symbol and not spelled.isupper():
        return False
    if _BEFORE_STOCK.match(text, mention.end) and not _follows(_AFTER_ARTICLE, text, mention):
        return mention.kind is Kind.OBSCURE or not mention.is_symbol
    return (
        mention.kind is Kind.OBSCURE
        and _follows(_AFTER_VERB, text, mention)
        and not _BEFORE_NAME.match(text, mention.end)
    )


def _is_subject(text: str, mention: Mention, strangers: list[re.Match[str]]) -> bool:
    spelled = text[mention.start : mention.end]
    if spelled == text.strip(" .!?。\"'“”"):
        return True
    if any(spelled.islower() or _is_proper(text, word) for word in strangers):
        return False
    stock = bool(_BEFORE_STOCK.match(text, mention.end))
    ends = bool(_BEFORE_END.match(text, mention.end))
    opens, led = _follows(_OPENS_SENTENCE, text, mention), _follows(_AFTER_LEAD, text, mention)
    if mention.kind in (Kind.REQUEST, Kind.NUMBER):
        if mention.kind is Kind.NUMBER and len(spelled) < 6 and spelled.endswith("00"):
            stock = False  # "buy 1000 shares"
        traded = _follows(_AFTER_TRADE, text, mention) and ends
        if spelled.casefold() in JARGON and (traded or _BEFORE_VERDICT.match(text, mention.end)):
            return True
        studied = _follows(_AFTER_STUDY, text, mention) and not opens
        return (studied and ends) or ((led or opens) and stock)
    if mention.kind is Kind.OBSCURE:
        return led or opens or stock or not spelled.islower()
    if _is_written_as_name(text, mention):
        return True
    if spelled.islower() or not mention.is_whole:
        is_theme = not REQUEST_WORDS.isdisjoint(name_words(spelled))  # "is clean energy a buy"
        judged = not (is_theme or mention.is_symbol) and _BEFORE_VERDICT.match(text, mention.end)
        asked_about = led and bool(ends or judged) and _follows(_AFTER_VERB, text, mention)
        return asked_about or ((led or opens) and stock)
    return (
        stock
        or (opens and bool(_BEFORE_TOPIC.match(text, mention.end)))
        or (led and not _BEFORE_PRICE.match(text, mention.end))
        or (opens and spelled.isupper() and len(spelled) > 1)
    )


def _is_written_as_name(text: str, mention: Mention) -> bool:
    """Rocket and lab are everyday words, but not with capitals in an ordinary sentence."""
    words = text[mention.start : mention.end].split()
    return (
        len(words) > 1
        and all(word[0].isupper() for word in words if len(word) > 3)
        and words[0][0].isupper()
        and words[-1][0].isupper()
        and not text.istitle()
        and not _BEFORE_NAME.match(text, mention.end)
    )


def _are_joined(text: str, first: Mention, second: Mention) -> bool:
    if _JOINED.fullmatch(text, first.end, second.start):
        return True
    compares = "compar" in text[: second.start].casefold()
    return compares and _COMPARED.fullmatch(text, first.end, second.start) is not None


def _can_join(text: str, mention: Mention) -> bool:
    spelled = text[mention.start : mention.end]
    if mention.kind is Kind.REQUEST:  # "Compare MA and V", but not "Nvidia and AI"
        return "compar" in text.casefold() or " vs" in text.casefold()
    if mention.kind is Kind.NUMBER:
        return not spelled.endswith("00")
    if spelled.islower() and (mention.is_symbol or not mention.is_whole):
        return mention.kind is Kind.OBSCURE and text.islower()
    if mention.kind is Kind.EVERYDAY:
        if _is_written_as_name(text, mention) and _BEFORE_END_OR_SPAN.match(text, mention.end):
            return True
        is_noun = not spelled.islower() or _BEFORE_END.match(text, mention.end) or text.islower()
        return mention.is_whole and bool(is_noun) and not _BEFORE_PRICE.match(text, mention.end)
    return not _BEFORE_NAME.match(text, mention.end)


def _is_in_unknown_name(text: str, mention: Mention, strangers: list[re.Match[str]]) -> bool:
    """Neither "Apple Widgets Inc." nor "Zorblax Energy Corp" is the listed company within it."""
    if mention.is_symbol:
        return False
    if _REST_OF_NAME.match(text, mention.end):
        return True
    continues = any(
        word.end() + 1 == mention.start and _is_proper(text, word) for word in strangers
    )
    return (
        continues
        and text[mention.start - 1] == " "
        and _is_ordinary(text[mention.start : mention.end])
    )


def _without_fragments(text: str, mentions: list[Mention]) -> list[Mention]:
    """With "Commercial" goes the "Industrial" of Industrial and Commercial Bank."""
    fragments = {one for one in mentions if not one.is_symbol and _is_fragment(text, one)}
    for first, second in pairwise(mentions):
        is_vague = not (first.is_whole or _is_famous(first))
        if is_vague and second in fragments and text[first.end : second.start] in (" and ", " & "):
            fragments.add(first)
    return [mention for mention in mentions if mention not in fragments]


def _is_famous(mention: Mention) -> bool:
    return mention.kind is Kind.CLEAR and mention.companies[0].rank <= WELL_KNOWN_RANK


def _is_fragment(text: str, mention: Mention) -> bool:
    """China Merchants Bank is not Merchants Bancorp, whose name begins with one of its words."""
    if _is_famous(mention):
        return False
    if _follows(_AFTER_PLACE, text, mention) and text[mention.start].isascii():
        return not mention.is_whole or _is_ordinary(text[mention.start : mention.end])
    if mention.is_whole:
        return False
    neighbours = (
        _RAISED_BEFORE.search(text, max(mention.start - _CONTEXT, 0), mention.start),
        _RAISED_AFTER.match(text, mention.end),
    )
    own = {word for company in mention.companies for word in name_words(company.name or "")}
    words = {
        found[1].casefold() for found in neighbours if found and not _AFTER_LEAD.search(found[1])
    }
    return bool(words - own - REQUEST_WORDS - LEGAL_FORMS)


def _is_year(text: str, mention: Mention) -> bool:
    spelled = text[mention.start : mention.end]
    return mention.kind is Kind.NUMBER and spelled != text and int(spelled) in _YEARS


def _is_ordinary(spelled: str) -> bool:
    return all(map(is_ordinary, name_words(spelled)))


def _is_proper(text: str, word: re.Match[str]) -> bool:
    opens = _OPENS_SENTENCE.search(text, max(word.start() - _CONTEXT, 0), word.start())
    return word[0][0].isupper() and (not opens or word[0].isupper())


def _follows(pattern: re.Pattern[str], text: str, mention: Mention) -> bool:
    return pattern.search(text, max(mention.start - _CONTEXT, 0), mention.start) is not None
