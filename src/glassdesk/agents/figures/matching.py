"""Whether a value in the evidence backs a number as it is written."""

from enum import IntEnum

from glassdesk.agents.figures import wording
from glassdesk.agents.figures.context import Mention
from glassdesk.agents.figures.index import UNKNOWN, Index, Known
from glassdesk.agents.figures.numbers import MONEY, MULTIPLE, PERCENT, PLAIN, Number
from glassdesk.agents.figures.periods import days_in, periods_in, same_period

RARE = 0.025  # the chance of a match by luck up to which a number can stand alone
RARE_IN_SERIES = 0.05  # the same, for a value in a series that is cited or named
NEAR = 2  # words between a name and its number
HEDGE = 0.1  # "about" and "over" reach no further than this part of the number

_OUTFLOWS = frozenset({"drawdown", "capex", "buyback", "dividend"})  # signed either way
_LEVELS = frozenset("gross_margin operating_margin net_margin margin roe roa unemployment".split())
_CHANGES = frozenset({"return", "growth", "average", "high", "low", "price"})


class Fit(IntEnum):
    """How well the words around a number suit a value's name."""

    WRONG = 0  # the number is plainly given to another metric
    DOUBTFUL = 1  # another metric is named nearby
    SILENT = 2
    HINTED = 3
    NAMED = 4


def best_source(mention: Mention, index: Index) -> str | None:
    """The cited item if it backs the number, else the best named, else the nearest."""
    number = mention.number
    size, step = number.size, number.step
    exact = step * 0.5 + size * 1e-12
    low, high = _bounds(mention, size, step, exact)
    cited = [id for id in mention.citations if id in index.ids]
    best, best_rank = None, None
    for known in index.between(low, high):
        if known.evidence_id == best or (known.in_series and best and best in cited[:1]):
            continue
        units = _units_fit(number, known)
        if units is None:
            continue
        fit = _fit(mention, known, index)
        distance = abs(known.size - size)
        if (not units or distance > exact) and fit < Fit.HINTED:
            continue
        if _is_enough(mention, known, fit, cited, index) and _signs_agree(mention, known):
            place = cited.index(known.evidence_id) if known.evidence_id in cited else len(cited)
            rank = (place == len(cited), -fit, place, known.quoted, known.in_series, distance)
            if best_rank is None or rank < best_rank:
                best, best_rank = known.evidence_id, rank
    return best


def _bounds(mention: Mention, size: float, step: float, exact: float) -> tuple[float, float]:
    hedge = wording.hedge(mention)
    if not hedge:
        return size - exact, size + exact
    digits = mention.number.digits
    zeros = 0 if "." in digits else len(digits) - len(digits.rstrip("0"))
    loose = min(step * 10**zeros, size * HEDGE)
    if hedge == wording.ABOUT:
        return size - max(exact, loose / 2), size + max(exact, loose / 2)
    if hedge == wording.OVER:
        return size - exact, size + max(exact, loose)
    return size - max(exact, loose), size + exact


def _units_fit(number: Number, known: Known) -> bool | None:
    """True if they are the same, False if a name could bridge them, None if nothing can."""
    if number.kind == MONEY and known.kind in (MONEY, UNKNOWN):
        return True if not known.currencies or number.currencies & known.currencies else None
    if number.kind == known.kind:
        return not known.guessed
    if number.kind == PERCENT:  # debt to equity of 147%
        return False if known.kind == MULTIPLE and "leverage" in known.topics else None
    if number.kind == PLAIN:
        return known.kind != PERCENT
    if known.kind == UNKNOWN:
        return True
    return False if known.kind == PLAIN and number.kind != MULTIPLE else None


def _fit(mention: Mention, known: Known, index: Index) -> Fit:
    named, hinted, gap = mention.naming
    if known.period and _names_another_period(mention, known.period):
        return Fit.WRONG
    if named & known.topics or (not named and known.row & mention.words):
        return Fit.NAMED
    if known.quoted:
        shared = len((mention.sentence_words & known.words) - index.common_words)
        if named and not gap and shared < 2:
            return Fit.WRONG
        if shared > 1 or (shared and mention.words & known.words - index.common_words):
            return Fit.NAMED
    elif not known.topics - {"score"} and mention.words & known.words:
        return Fit.NAMED
    if named:
        if "score" in known.topics & hinted:
            return Fit.HINTED
        if len(known.words) > 1 and mention.words >= known.words:
            return Fit.NAMED
        # One sign of a mix-up is enough beside the name; a little further off it takes both.
        signs = (bool(known.topics), index.measures(named, known.kind))
        mixed_up = any(signs) if not gap else gap <= NEAR and all(signs)
        return Fit.WRONG if mixed_up else Fit.DOUBTFUL
    if mention.subject & known.topics or (not known.quoted and mention.words & known.words):
        return Fit.NAMED
    if hinted & known.topics:
        # In "EPS was $6, growing 5%" the growth is the subject's, and no other metric's.
        if mention.subject and "growth" in hinted and "growth" not in mention.before:
            return Fit.SILENT
        return Fit.NAMED if known.period and periods_in(mention.after) else Fit.HINTED
    lone_multiple = mention.number.kind == MULTIPLE and "pe" in known.topics  # "31x is rich"
    return Fit.HINTED if lone_multiple and not mention.subject else Fit.SILENT


def _names_another_period(mention: Mention, period: float) -> bool:
    stated = periods_in(mention.before) + periods_in(mention.after)
    if not stated or any(same_period(period, other) for other in stated):
        return False
    # "the 50-day and 200-day averages are $206 and $226" names both before either number
    return not (mention.previous and not periods_in(mention.before) and not mention.naming[0])


def _is_enough(mention: Mention, known: Known, fit: Fit, cited: list[str], index: Index) -> bool:
    if fit == Fit.WRONG:
        return False
    number = mention.number
    is_cited = known.evidence_id in cited
    if known.in_series:
        return _row_is_meant(mention, known, is_cited or fit >= Fit.HINTED, index)
    if is_cited or fit == Fit.NAMED or (fit == Fit.HINTED and number.significant > 1):
        return True
    if number.significant < 3:
        return False
    limit = RARE / 4 if fit == Fit.DOUBTFUL or cited else RARE
    return index.chance(known.kind, number.size, number.step) <= limit


def _row_is_meant(mention: Mention, known: Known, supported: bool, index: Index) -> bool:
    if known.row & mention.sentence_words:
        return True
    if known.day and (days := days_in(f"{mention.lead} {mention.rest}")):
        return known.day in days
    chance = index.chance(known.kind, mention.number.size, mention.number.step)
    return mention.number.significant >= 3 and chance <= (RARE_IN_SERIES if supported else RARE / 4)


def _signs_agree(mention: Mention, known: Known) -> bool:
    if known.topics & _OUTFLOWS and "growth" not in known.topics and not known.quoted:
        return True
    stated = wording.direction(mention)
    is_change = known.kind == PERCENT and (known.quoted or bool(known.topics & _CHANGES))
    if not stated and (is_change or known.sign < 0):  # "$201 below the average" is a level
        stated = wording.direction_after(mention)
    if known.quoted:
        return stated * known.sign >= 0 and (known.sign < 0 or mention.number.sign >= 0)
    if stated and not mention.number.sign and known.kind == PERCENT and known.topics & _LEVELS:
        return stated == known.sign == -1  # a margin of 24% is not "up 24%"
    if stated:
        return stated * known.sign >= 0
    return known.sign >= 0 or wording.may_be_negative(mention)
