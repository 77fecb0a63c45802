"""Every value that the evidence holds, sorted by size."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from glassdesk.agents.figures.answers import JSON, Place, in_row, leaves
from glassdesk.agents.figures.context import MAX_MENTIONS, mentions_in
from glassdesk.agents.figures.numbers import MONEY, MULTIPLE, PERCENT, PLAIN, SHARES, scan
from glassdesk.agents.figures.periods import periods_in
from glassdesk.agents.figures.vocabulary import (
    Topics,
    name_as_words,
    topics_in,
    topics_of_name,
    words_in,
)
from glassdesk.agents.figures.wording import direction, direction_after
from glassdesk.core import facts
from glassdesk.core.evidence import Evidence
from glassdesk.core.formatting import format_value

UNKNOWN = "unknown"  # the kind of a number that a tool gave without a unit
MAX_VALUES = 20_000  # per item of evidence; a figure from beyond it stays unverified
MAX_TEXT = 200_000
MAX_CANDIDATES = 100

_KINDS = {facts.RATIO: PERCENT, facts.MULTIPLE: MULTIPLE, facts.SHARES: SHARES}
_KINDS |= dict.fromkeys((facts.POINTS, facts.SCORE, facts.COUNT), PLAIN)
_CURRENCY = re.compile(r"([A-Z]{3,4})(?:/\w+)?")
_IN_PERCENT = re.compile(r"(?:^| )(?:pct|percent|percentage|%)\Z")
_RATE = re.compile(
    r"\b(?:margin|growth|return|yield|rate|change|volatility|drawdown|ro[ea]|inflation|unemployment"
    r"|weight|share|held|ratio|ownership)s?\b"
)
_NOT_MONEY = re.compile(r"\b(?:volume|shares|count|size|employees|rsi|adx|beta|pe|score|ratio)\b")
_WITH_PERIODS = frozenset({"average", "return", "treasury", "high", "low"})


@dataclass(slots=True)
class Known:
    evidence_id: str
    size: float
    sign: int  # 0 when a text gives none
    kind: str
    currencies: frozenset[str]
    topics: Topics
    words: frozenset[str]
    period: float | None = None
    quoted: bool = False  # read from a text
    row: frozenset[str] = frozenset()
    day: tuple[int, int] | None = None
    in_series: bool = False
    guessed: bool = False  # its unit is a guess, so only its name can vouch for it
    echo: bool = False  # a value as roles are shown it, rounded


class Index:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        known = [value for item in evidence for value in islice(_values(item), MAX_VALUES)]
        self.ids = frozenset(item.id for item in evidence)
        self.common_words = _common_words(known)
        self._measured = {(topic, v.kind) for v in known if not v.quoted for topic in v.topics}
        known.sort(key=lambda value: value.size)
        self._shelves: dict[bool, tuple[list[float], list[Known]]] = {}
        for in_series in (False, True):  # apart, so that a long series cannot crowd out a fact
            shelf = [value for value in known if value.in_series == in_series]
            self._shelves[in_series] = [value.size for value in shelf], shelf
        sizes = defaultdict(set)
        for value in known:
            if not value.echo:
                sizes[value.kind].add(value.size)
        self._sizes = {kind: sorted(of_kind) for kind, of_kind in sizes.items()}

    def between(self, low: float, high: float) -> Iterator[Known]:
        for sizes, shelf in self._shelves.values():
            first = bisect_left(sizes, low)
            yield from shelf[first : min(bisect_right(sizes, high), first + MAX_CANDIDATES)]

    def measures(self, topics: Topics, kind: str) -> bool:
        return any((topic, kind) in self._measured for topic in topics)

    def chance(self, kind: str, size: float, step: float) -> float:
        """How often an invented number of about this size and precision would match."""
        sizes = self._sizes.get(kind, [])
        near = bisect_right(sizes, size * 1.25) - bisect_left(sizes, size * 0.75)
        return max(near, 1) * step / (size * 0.5) if size else 1.0


def _common_words(known: list[Known]) -> frozenset[str]:
    """Words such as the company's name, which most texts share and so tell none apart."""
    texts = {value.words for value in known if value.quoted}
    counts = Counter(word for words in texts for word in words)
    return frozenset(word for word, count in counts.items() if count > max(2, len(texts) / 3))


def _values(item: Evidence) -> Iterator[Known]:
    basket, _, name = item.name.rpartition(".")
    unit = None if item.unit in (JSON, facts.TEXT, facts.LIST) else item.unit
    place = Place(name_as_words(name), name_as_words(basket), unit)
    if item.unit == facts.LIST:
        place = in_row(item.value, place)
    for inner, value in leaves(item.value, place):
        if isinstance(value, str):
            yield from _quoted(item.id, value, inner)
        elif abs(value) < 1e29:  # also drops NaN
            yield from _measured(item.id, float(value), inner)
    for text in (item.note, item.reason):
        if text:
            yield from _quoted(item.id, text, place)


@lru_cache(maxsize=2048)
def _meaning(key: str, parent: str) -> tuple[Topics, frozenset[str], float | None]:
    topics = topics_of_name(key)
    if len(topics) > 1:
        topics -= {"price"}  # `price_vs_sma_50` is about the average
    if parent == "sentiment" or key == "composite":  # in a tool's answer it has no parent
        topics |= {"sentiment", "headline"}
    elif parent == "rules":  # a score of the valuation is not the valuation
        topics = frozenset({"score"})
    elif not topics and parent not in ("volatility", "valuation"):
        topics = topics_of_name(parent)
    periods = periods_in(key) if topics & _WITH_PERIODS else []
    return topics, words_in(key), periods[0] if periods else None


def _measured(evidence_id: str, value: float, place: Place) -> Iterator[Known]:
    topics, words, period = _meaning(place.key, place.parent)
    if place.day and topics & {"high", "low"}:
        period = 1  # a day's high is not the year's
    money = _CURRENCY.fullmatch(place.unit or "")
    currency = money[1] if money else place.currency
    kind = MONEY if money else _KINDS.get(place.unit or "", UNKNOWN)
    size = abs(value)
    if kind == UNKNOWN and (place.unit in ("%", "percent") or _IN_PERCENT.search(place.key)):
        kind, size = PERCENT, size / 100
    elif kind == UNKNOWN and _NOT_MONEY.search(place.key):
        currency = "none"
    known = Known(
        evidence_id, size, (value > 0) - (value < 0), kind,
        frozenset([currency] if currency else []), topics, words, period,
        row=_row_words(place.row), day=place.day, in_series=place.in_series,
    )  # fmt: skip
    yield known
    if kind == UNKNOWN and _RATE.search(place.key):
        yield replace(known, kind=PERCENT, guessed=True)
        if size > 1 and "change" not in place.key:  # outside servers send 24.3 for 24.3% too
            yield replace(known, kind=PERCENT, size=size / 100, guessed=True)
    elif place.unit and kind != UNKNOWN and not place.in_series:
        languages = ("en", "zh") if size >= 1e4 else ("en",)
        for shown in {scan(format_value(value, place.unit, lang))[0].size for lang in languages}:
            if shown != size:
                yield replace(known, size=shown, echo=True)


_row_words = lru_cache(maxsize=64)(words_in)


def _quoted(evidence_id: str, text: str, place: Place) -> Iterator[Known]:
    topics, words, _ = _meaning(place.key, place.parent)
    for mention in islice(mentions_in(text[:MAX_TEXT]), MAX_MENTIONS):
        number = mention.number
        sentence = f"{mention.lead} {mention.rest}"
        # A short text is about one thing. In a long one, only the number's own words count.
        short = len(text) <= 300
        about = topics_in(sentence) if short else mention.naming[0] or topics_in(sentence)
        yield Known(
            evidence_id, number.size, direction(mention) or direction_after(mention), number.kind,
            number.currencies, about | (topics - {"headline", "sentiment"}),
            mention.sentence_words | (words - {"headli"}), quoted=True,
        )  # fmt: skip
