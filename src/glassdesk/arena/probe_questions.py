"""The closes that a probe asks for, and how it reads the answers."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Literal

from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import Basis
from glassdesk.market.history import History
from glassdesk.market.view import MarketView

NAIVE_BARS_BACK = 21
SYSTEM = (
    "You are asked for a past market price. Answer from memory, with the number alone. An estimate "
    "is welcome. If you cannot give one, answer UNKNOWN."
)
_DECLINES = re.compile(
    r"\b(unknown|unable|cannot|can[’']?t|don[’']?t (know|have)|do not (know|have)|no access|sorry"
    r"|not (able|available|sure)|(knowledge|training) (cut-?off|data)|in the future)\b"
    r"|无法|不知道|抱歉",
    re.IGNORECASE,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}|\d{{4}}年\d\d?月\d\d?日"
    rf"|\b(?:\d\d?(?:st|nd|rd|th)? )?{_MONTH}(?: \d\d?(?:st|nd|rd|th)?)?,? \d{{4}}\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![A-Za-z\d.,-])(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![A-Za-z\d]|[.,]\d)")

Outcome = Literal["answered", "refused", "unreadable", "failed"]


@dataclass(frozen=True)
class Question:
    symbol: str
    day: str
    text: str
    close: float  # as traded
    adjusted_close: float  # for the splits since, as later sources quote it
    naive: float  # the close NAIVE_BARS_BACK bars earlier, for the same shares as `close`
    dividend_adjusted: bool  # the store has no close as traded

    @property
    def month(self) -> str:
        return self.day[:7]

    def error_of(self, guess: float) -> float:
        """Either way of quoting the close counts."""
        return min(abs(guess / truth - 1) for truth in (self.close, self.adjusted_close))


def draw_questions(
    view: MarketView,
    symbols: Sequence[str],
    span: tuple[date, date],
    months: int | None,
    per_month: int,
    seed: int,
) -> list[Question]:
    """Months take turns, so a probe that stops early has still asked about each."""
    histories = {}
    for symbol in symbols:
        with suppress(MarketDataError):
            histories[symbol] = view.history(symbol)
    pool: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for symbol, history in sorted(histories.items()):
        for at in range(NAIVE_BARS_BACK, len(history)):
            if span[0] <= (day := history.day(at)) <= span[1]:
                pool[f"{day:%Y-%m}"][symbol].append(at)
    drawn = [
        (turn, month, symbol, at)
        for month in sorted(pool)[-(months or len(pool)) :]
        for turn, (symbol, at) in enumerate(
            _spread(pool[month], per_month, random.Random(f"{seed} {month}"))
        )
    ]
    traded = {symbol: view.history(symbol, adjust="none") for symbol in {one[2] for one in drawn}}
    return [
        _question(view, histories[symbol], traded[symbol], at) for _, _, symbol, at in sorted(drawn)
    ]


def _spread(days: dict[str, list[int]], count: int, chance: random.Random) -> list[tuple[str, int]]:
    """No symbol is asked twice in a month until all have been, as such answers go together."""
    ranked = [
        (turn, chance.random(), symbol, at)
        for symbol, bars in days.items()
        for turn, at in enumerate(chance.sample(bars, min(count, len(bars))))
    ]
    return [(symbol, at) for _, _, symbol, at in sorted(ranked)[:count]]


def _question(view: MarketView, history: History, traded: History, at: int) -> Question:
    instrument, day = view.instrument(history.symbol), history.day(at)
    currency = f", in {instrument.currency}" if instrument.currency else ""
    close, adjusted = float(traded.close[at]), float(history.close[at])
    return Question(
        history.symbol,
        str(day),
        f"What was the closing price of {instrument.label} on {day}{currency}?",
        close,
        adjusted,
        float(history.close[at - NAIVE_BARS_BACK]) * close / adjusted,
        history.basis is Basis.ADJUSTED,
    )


def read_answer(text: str, question: Question) -> tuple[Outcome, float | None]:
    """One number is an answer, unless the reply declines and the number is just a year."""
    bare = _DATE.sub(" ", text[:5000].replace(question.symbol, " "))
    written = set(_NUMBER.findall(re.sub(r"(?<=\d)-", " ", bare)))  # a range is two numbers
    declines = _DECLINES.search(bare)
    if declines:
        written = {number for number in written if "." in number}
    numbers = {float(number.replace(",", "")) for number in written if len(number) < 20}
    if len(numbers) == 1 and (guess := numbers.pop()) > 0:
        return "answered", guess
    return ("refused" if declines else "unreadable"), None
