"""A year's revenue by product, segment and region, as a 10-K tags it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from glassdesk.core.text import one_line
from glassdesk.sources.sec_inline import InlineFacts, Tagged
from glassdesk.sources.sec_markup import text_of

MOST_LINES = 40
_REVENUES = (
    "us-gaap:Revenues",
    "us-gaap:RevenuesNetOfInterestExpense",
    "us-gaap:RevenueFromContractWithCustomerExcludingAssessedTax",
    "us-gaap:RevenueFromContractWithCustomerIncludingAssessedTax",
)
_OPERATING_INCOME = "us-gaap:OperatingIncomeLoss"
_SEGMENT = "StatementBusinessSegmentsAxis"
_AXES = {
    "products": "ProductOrServiceAxis",
    "segments": _SEGMENT,
    "regions": "StatementGeographicalAxis",
}
_OF_THE_SEGMENTS = ("ConsolidationItemsAxis", "us-gaap:OperatingSegmentsMember")
_MEASURE = re.compile(r"(total |net |operating |external )*(sales|revenues?)\b.*", re.IGNORECASE)
_FOOTNOTE_MARKS = re.compile(r"(\s*\((\d|[a-z])\)|[*:])+$")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])")
# Segments sell to each other, so their sum may pass the company's revenue. Other lines may not.
_MOST_OF_TOTAL = {"products": 1.02, "segments": 1.3, "regions": 1.02}


@dataclass
class _Line:
    fact: Tagged
    parts: list["_Line"] = field(default_factory=list)


def revenue_breakdowns(facts: InlineFacts, year_end: date) -> dict[str, Any]:
    numbers = facts.numbers((*_REVENUES, _OPERATING_INCOME))
    this_year = [fact for fact in numbers if _is_year(fact, year_end, 0)]
    year_before = {_key(fact): fact.value for fact in numbers if _is_year(fact, year_end, 365)}
    values = {_key(fact): fact.value for fact in this_year}
    found: dict[str, Any] = {}
    for name, axis in _AXES.items():
        if best := _best_table(this_year, axis, _MOST_OF_TOTAL[name]):
            lines, total = best
            found[name] = [_entry(line, axis, total, year_before, values) for line in lines]
    shares = [entry["revenue_share"] for entry in found.get("products", ())]
    if len(shares) > 1 and max(shares) >= 1 - sum(shares):  # what is left out cannot be larger
        found["largest_product_share"] = max(shares)
    return found


def _is_year(fact: Tagged, year_end: date, days_back: int) -> bool:
    start, end, _ = fact.context
    if not (start and end):
        return False
    return 350 <= (end - start).days <= 380 and abs((year_end - end).days - days_back) <= 10


def _members(fact: Tagged) -> dict[str, str]:
    return dict(pair for pair in fact.context.members.items() if pair != _OF_THE_SEGMENTS)


def _key(fact: Tagged, concept: str = "") -> tuple[object, ...]:
    return concept or fact.concept, *sorted(_members(fact).items())


def _best_table(
    facts: Sequence[Tagged], axis: str, most: float
) -> tuple[list[_Line], float] | None:
    """A report breaks revenue down several times. The finest table that adds up is taken."""
    tables = [
        (lines, total.value, covered)
        for total in {f.concept: f for f in facts if not f.context.members}.values()
        if total.concept in _REVENUES and total.value > 0
        for lines in map(_nested, _tables(facts, total.concept, axis))
        if 0 < (covered := sum(line.fact.value for line in lines) / total.value) <= most
    ]
    if not tables:
        return None
    lines, total, _ = max(tables, key=lambda one: (-round(abs(1 - one[2]) * 20), len(one[0])))
    return sorted(lines, key=lambda line: -line.fact.value), total


def _tables(facts: Sequence[Tagged], concept: str, axis: str) -> Iterator[list[Tagged]]:
    """The lines of each printed table, then of all together, as a table may span pages."""
    tables: dict[object, dict[object, Tagged]] = defaultdict(dict)
    for fact in facts:
        axes = _members(fact).keys()
        allowed = {axis, _SEGMENT} if axis == _AXES["products"] else {axis}
        if fact.concept == concept and axis in axes and axes <= allowed:
            printed = None if fact.row is None else next(fact.row.iterancestors("table"), None)
            for table in (printed, "all"):
                tables[table].setdefault(_key(fact), fact)
    for table_facts in tables.values():
        lines = list(table_facts.values())
        if len({fact.context.members[axis] for fact in lines}) < len(lines):  # a grid
            lines = [fact for fact in lines if len(_members(fact)) == 1]
        if len(lines) <= MOST_LINES:
            yield lines


def _nested(facts: Sequence[Tagged]) -> list[_Line]:
    """A line that equals the sum of its neighbours is their subtotal, and must not count twice."""
    lines = [_Line(fact) for fact in facts]
    while found := next(_subtotals(lines), None):
        parent, parts = found
        parent.parts = parts
        lines = [line for line in lines if not any(line is part for part in parent.parts)]
    return lines


def _subtotals(lines: list[_Line]) -> Iterator[tuple[_Line, list[_Line]]]:
    for length in range(2, len(lines)):
        for at, line in enumerate(lines):
            for run in (lines[at + 1 : at + 1 + length], lines[max(at - length, 0) : at]):
                added = sum(part.fact.value for part in run)
                equal = math.isclose(added, line.fact.value, rel_tol=1e-4)
                if equal and sum(part.fact.value != 0 for part in run) > 1 and not line.parts:
                    yield line, run


def _entry(
    line: _Line, axis: str, total: float, before: dict[Any, float], values: dict[Any, float]
) -> dict[str, Any]:
    fact = line.fact
    earlier = before.get(_key(fact), 0)
    entry = {
        "name": _name(fact, axis),
        "revenue": fact.value,
        "currency": fact.currency,
        "revenue_share": round(fact.value / total, 4),
        "revenue_growth": round(fact.value / earlier - 1, 4) if earlier > 0 else None,
    }
    income = values.get(_key(fact, _OPERATING_INCOME))
    if income is not None and fact.value > 0:
        entry["operating_margin"] = round(income / fact.value, 4)
    if line.parts:
        entry["of_which"] = [_entry(part, axis, total, before, values) for part in line.parts]
    return entry


def _name(fact: Tagged, axis: str) -> str:
    """The row's own label, unless that names the measure and the line is a column or a group."""
    cells = () if fact.row is None else map(text_of, fact.row)
    label = _FOOTNOTE_MARKS.sub("", next(filter(None, cells), ""))
    if re.search("[A-Za-z]", label) and not _MEASURE.fullmatch(label):
        return one_line(label, 80)
    member = fact.context.members[axis].rpartition(":")[2]
    words = _WORD_BREAK.sub(" ", member.removesuffix("Member").removesuffix("Segment"))
    return one_line(re.sub(r" (And|Of)\b", lambda word: word[0].lower(), words), 80)
