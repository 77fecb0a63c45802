"""What the words around a number say about it: its clause, its metric and its citations."""

import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from glassdesk.agents.figures.labels import without_labels
from glassdesk.agents.figures.numbers import PLAIN, Number, fold, scan
from glassdesk.agents.figures.vocabulary import Topics, labels_in, topics_in, widened, words_in

REACH = 200  # no window is longer, which keeps the work linear in the text's length
MAX_MENTIONS = 3000  # in one text; a report has about fifty
FAR = 99
NO_TOPICS: Topics = frozenset()

_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_SENTENCE_END = re.compile(
    r"[\n。!?.](?<!vs\.)(?<!inc\.)(?<!\b(?:jan|feb|apr|jun|jul|aug|sep|oct|nov|dec)\.)"
    r"(?<!u\.s\.)(?<!approx\.)(?:(?<!\.)|(?!\S))(?: ?\[e[0-9]+\])*"
)
_CLAUSE_END = re.compile(r"[，|—;,](?:(?<!,)|(?![0-9]| ?e[0-9]))")
_CITATION = re.compile(r"[A-Z]{1,3}[0-9]+")
_CITED = re.compile(r" {0,3}[\[(]e[0-9][e0-9, ]{0,40}[\])]")
_JOINT = re.compile(
    r"\b(?:and|but|while|with|versus|vs|against|on|or|than|at|is|was)\b|[、和与及而(]"
)
# What may stand between a number and a name that follows it: "$97B of trailing net income".
_LEADS_TO_NAME = re.compile(
    r" *(?:(?:in|of|below|above|under|off|from) (?:its |the )?)?(?:[a-z0-9-]+ ){0,2}(?:[0-9]+-)?"
    r"|的.{0,4}|[条篇名]?"
)
_LINKING = re.compile(
    r"\b(?:is|are|was|were|of|at|to|a|an|the|by|now|just|only|about|around|roughly|nearly|over"
    r"|runs?|stands?|stood|sits?|came in|reached|ratio|ttm|rate|up|down|grew|rose|fell"
    r"|growth|still)\b"
    r"|[\W\d]|[为是达约到至了在仅有率总额]|同比|增长|下降|目前|高达"
)
# In "the price is above its average of $206", the number is the average's.
_COMPARED = re.compile(r".*(?:\b(?:near|above|below|under)\b|[高低]于)(?!.* (?:at|by) )")
_COMPARISON = re.compile(
    r"\b(?:above|below|under|than|exceeds?|on|for|from|into)\b|[高低]于|[占对]"
)
_WORD = re.compile(r"[a-z]+|[^ ]{1,2}")
_RESPECTIVELY = re.compile("respectively|分别")
_TITLE = re.compile(r"#.*|[^0-9]{1,200}: *|  [^0-9]{1,80}  ")  # bold's marks are spaces by now
_WORDS = re.compile(r" *(?:[0-9]+(?:[ -]|[a-zA-Z] +[a-zA-Z]|(?=[日周个])))?[^\W\d]")
_UNIT_IN_HEADER = re.compile(r"\((?:in )?([$¥€£]|[A-Z]{3} )? ?([^()]{0,12}?)s?\)")


@dataclass
class Mention:
    """A quantity in a text. All but the `written_` strings are in lower case."""

    number: Number
    before: str  # back to the clause's start or the number before; a table adds its headers
    after: str
    clause: str  # from the clause's start to the number
    lead: str  # from the sentence's start to the number
    rest: str  # from the number to the sentence's end
    written_lead: str
    written_rest: str
    heading: str  # the heading or introducing line above
    in_table: bool
    previous: "Mention | None"  # in the same sentence
    next_start: int

    @cached_property
    def labels_before(self) -> list[tuple[int, int, Topics, bool]]:
        return labels_in(self.before)

    @cached_property
    def naming(self) -> tuple[Topics, Topics, int]:
        """Metrics named in its own words, those hinted at, and the words between name and it."""
        named, hinted, name_end = set[str](), set[str](), None
        for _, end, topics, firm in self.labels_before:
            (named if firm else hinted).update(topics)
            name_end = end if firm else name_end
        gap = FAR if name_end is None else _words_between(self.before[name_end:])
        if not gap and len(self.labels_before) > 1 and (other := _COMPARED.match(self.before)):
            named = set(topics_in(self.before[other.end() :], firm=True)) or named
        joint = _JOINT.search(self.after)
        after = self.after[: joint.start()] if joint else self.after
        for start, _, topics, firm in labels_in(after):
            if firm and _LEADS_TO_NAME.fullmatch(after, 0, start):
                named.update(topics)
                gap = min(gap, 0 if after[:start].strip() in ("", "in", "的") else 1)
            else:
                hinted.update(topics)
        if named and _RESPECTIVELY.search(self.lead + self.rest):
            return widened(topics_in(self.lead)), NO_TOPICS, FAR
        return widened(frozenset(named)), frozenset(hinted), gap

    @cached_property
    def subject(self) -> Topics:
        """What the sentence spoke of last, for a number with no name: `Revenue was …, up 5%`."""
        if _RESPECTIVELY.search(self.lead + self.rest):
            return widened(topics_in(self.lead))
        earlier = [topics for _, _, topics, firm in labels_in(self.lead) if firm]
        return widened(NO_TOPICS.union(*earlier[-2:]))

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(f"{self.before} {self.after}")

    @cached_property
    def sentence_words(self) -> frozenset[str]:
        return words_in(f"{self.lead} {self.rest}")

    @cached_property
    def citations(self) -> list[str]:
        """The ids between it and the next number, or else all in its sentence."""
        return (
            _CITATION.findall(self.written_rest, 0, self.next_start - self.number.end)
            or _CITATION.findall(self.written_rest) + _CITATION.findall(self.written_lead)[::-1]
        )


def mentions_in(text: str) -> Iterator[Mention]:
    """Every number that states a quantity, with its surroundings."""
    folded = fold(text)
    lowered = folded.lower()
    if len(lowered) != len(folded):  # İ grows when lowered
        lowered = folded.translate(_LOWER)
    numbers = list(without_labels(scan(folded), folded, lowered))
    if not numbers:
        return
    page = _Page(folded, lowered)
    previous = None
    for index, number in enumerate(numbers, 1):
        following = numbers[index].start if index < len(numbers) else len(text)
        previous = page.mention(number, previous, following)
        yield previous


class _Page:
    def __init__(self, folded: str, lowered: str) -> None:
        self.folded, self.lowered = folded, lowered
        ends = [m.end() for m in _SENTENCE_END.finditer(lowered)]
        self.sentences = [0, *ends, len(lowered) + 1]
        self.clauses = sorted(self.sentences + [m.end() for m in _CLAUSE_END.finditer(lowered)])
        self.line_starts: list[int] = []
        self.lines: list[tuple[str, list[str]]] = []  # heading above; headers if in a table
        self._read_lines()

    def _read_lines(self) -> None:
        start, heading, headers = 0, "", list[str]()
        for line in self.folded.split("\n"):
            if line.count("|") < 2:
                headers = []
            elif not headers:
                headers = line[: 4 * REACH].split("|")
            self.line_starts.append(start)
            self.lines.append((heading, headers))
            start += len(line) + 1
            if _TITLE.fullmatch(line):
                heading = line[:REACH].lower()

    def mention(self, number: Number, previous: Mention | None, following: int) -> Mention:
        text, start, end = self.lowered, number.start, number.end
        first, last = _around(self.sentences, start, end)
        opening, closing = _around(self.clauses, start, end)
        if previous and previous.number.start < first:
            previous = None
        before = text[max(opening, previous.number.end if previous else 0) : start]
        if previous and previous.number.end >= opening:
            before = _own_part(before)
        if number.ends_range and previous:
            before = previous.before
        after = text[end : min(closing, following, end + 60)]
        if cited := _CITED.match(after):
            after = after[cited.end() :]
        line = bisect_right(self.line_starts, start) - 1
        heading, headers = self.lines[line]
        clause = text[opening:start]
        if headers and (titles := self._titles(number, self.line_starts[line], headers)):
            before, clause = f"{titles.lower()} {before}", f"{titles.lower()} {clause}"
            _apply_unit(number, titles)
        lead, rest = slice(first, start), slice(end, last)
        return Mention(
            number, before[-REACH:], after, clause, text[lead], text[rest], self.folded[lead],
            self.folded[rest], heading, bool(headers), previous, following,
        )  # fmt: skip

    def _titles(self, number: Number, line_start: int, headers: list[str]) -> str:
        """A cell is named by its column's header and by the nearest cell of words to its left."""
        if number.start - line_start > 4 * REACH:
            return ""
        cells = self.folded[line_start : number.start].split("|")[:-1]
        header = headers[len(cells)] if len(cells) < len(headers) else ""
        titles = [cell[:80] for cell in cells if _WORDS.match(cell)]
        title = next((cell for cell in reversed(titles) if labels_in(cell.lower())), None)
        return f"{header[:80]} {title}" if title else f"{''.join(titles[:1])} {header[:80]}"


def _around(bounds: list[int], start: int, end: int) -> tuple[int, int]:
    first = bounds[bisect_right(bounds, start) - 1]
    last = bounds[bisect_right(bounds, end)]
    return max(first, start - REACH), min(last, end + REACH)


def _words_between(gap: str) -> int:
    """Not counting `was`, `of` and the like. Two Chinese characters make a word."""
    return FAR if _COMPARISON.search(gap) else len(_WORD.findall(_LINKING.sub(" ", gap)))


def _own_part(gap: str) -> str:
    """In `a 46% gross margin and a 24% net margin`, the first name is the first number's."""
    if cited := _CITED.match(gap):
        gap = gap[cited.end() :]
    joint = _JOINT.search(gap)
    if joint and joint[0] not in ("is", "was", "at", "("):
        return gap[joint.start() :]
    return gap


def _apply_unit(number: Number, titles: str) -> None:
    """`400.4` under `Revenue ($B)` is $400.4B."""
    if number.scale != 1 or "(" not in titles:
        return
    for prefix, suffix in _UNIT_IN_HEADER.findall(titles):
        sample = f"{prefix}1 {suffix}".rstrip()
        unit = scan(sample)[0]
        if unit.end == len(sample) and not unit.bare and number.kind in (PLAIN, unit.kind):
            number.scale, number.kind = unit.scale, unit.kind
            number.currencies = number.currencies or unit.currencies
            return
