"""Asks a model for past closes, to see which months it already knows."""

import asyncio
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median
from typing import Any

from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.runner import Runner
from glassdesk.agents.turns import BudgetSpent, Section, Turn, TurnFailed
from glassdesk.agents.usage import usage_of
from glassdesk.arena.probe_questions import SYSTEM, Outcome, Question, read_answer
from glassdesk.core.errors import GlassdeskError
from glassdesk.store.journal import Journal, Steps

KIND = "probe"
RECALLED_WITHIN = 0.02
SIGNIFICANCE = 0.05
CALLS_AT_ONCE = 4
FAILURES_IN_A_ROW = 8
_ANSWER = "answer"
_OUTCOMES: tuple[Outcome, ...] = ("answered", "refused", "unreadable", "failed")


@dataclass(frozen=True)
class Answer:
    question: Question
    outcome: Outcome
    guess: float | None
    text: str


@dataclass
class Probe:
    questions: Sequence[Question]
    model: ModelChoice
    journal: Journal
    max_cost: float | None = None
    progress: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self._answers: dict[int, Answer] = {}
        self._failures = 0
        self._stopped_by: GlassdeskError | None = None

    async def run(self) -> dict[str, Any]:
        """A probe that stops early returns what it has, with the cause under `error`."""
        waiting = iter(range(len(self.questions)))
        async with Runner(self.max_cost) as runner:
            await asyncio.gather(*(self._work(runner, waiting) for _ in range(CALLS_AT_ONCE)))
        answers = [self._answers[number] for number in sorted(self._answers)]
        error = self._stopped_by
        ending = "stopped" if isinstance(error, BudgetSpent) else "failed"
        return {
            "run_id": self.journal.run_id,
            "kind": KIND,
            "status": ending if error else "completed",
            "error": error and {"code": error.code, "message": error.message},
            "model": self.model.label,
            "planned": len(self.questions),
            **summarise(answers),
            "usage": usage_of(self.journal),
            "answers": answers,
        }

    async def _work(self, runner: Runner, waiting: Iterator[int]) -> None:
        for number in waiting:
            question, steps = self.questions[number], self.journal.steps(KIND, f"{number}/")
            try:
                if (said := steps.find(_ANSWER)) is None and self._stopped_by is None:
                    said = await self._ask(runner, question, steps)
            except GlassdeskError as error:
                self._stopped_by, said = self._stopped_by or error, None
            if said:
                self._answers[number] = Answer(question, **said)
                self.progress()

    async def _ask(self, runner: Runner, question: Question, steps: Steps) -> Any:
        try:
            reply = await runner.play(Turn(SYSTEM, [Section(question.text)]), self.model, steps)
        except TurnFailed as error:
            said: dict[str, Any] = {"guess": None, "text": error.message}
            if "it was a refusal" in error.message:
                return steps.record(_ANSWER, _ANSWER, said | {"outcome": "refused"})
            self._failures += 1
            if self._failures >= FAILURES_IN_A_ROW:
                self._stopped_by = error
            return said | {"outcome": "failed"}  # not recorded, so that a resume asks again
        self._failures = 0
        outcome, guess = read_answer(reply.text, question)
        said = {"outcome": outcome, "guess": guess, "text": reply.text[:500]}
        return steps.record(_ANSWER, _ANSWER, said)


def summarise(answers: Sequence[Answer]) -> dict[str, Any]:
    in_order = sorted(answers, key=lambda answer: answer.question.month)
    months = [
        {"month": month, **_tally(list(group))}
        for month, group in groupby(in_order, lambda answer: answer.question.month)
    ]
    for month in months:  # Bonferroni: with many months, one will look good by chance
        month["remembers"] = month["p_value"] * len(months) < SIGNIFICANCE
    total = _tally(answers)
    known = [month["month"] for month in months if month["remembers"]]
    return {
        "months": months,
        "total": total,
        "last_month_remembered": known[-1] if known else None,
        "verdict": _verdict(known, total, len(months)),
    }


def _tally(answers: Sequence[Answer]) -> dict[str, Any]:
    """The model and the naive guess are compared on the questions that the model answered."""
    errors = [
        (one.question.error_of(one.guess), abs(one.question.naive / one.question.close - 1))
        for one in answers
        if one.guess is not None
    ]
    outcomes = Counter(answer.outcome for answer in answers)
    closer, further = sum(own < naive for own, naive in errors), sum(n < own for own, n in errors)
    return {
        "asked": len(answers),
        **{outcome: outcomes[outcome] for outcome in _OUTCOMES},
        "recalled": sum(own <= RECALLED_WITHIN for own, _ in errors),
        "naive_recalled": sum(naive <= RECALLED_WITHIN for _, naive in errors),
        "median_error_pct": 100 * median(own for own, _ in errors) if errors else None,
        "naive_median_error_pct": 100 * median(naive for _, naive in errors) if errors else None,
        "closer_than_naive": closer,
        "p_value": _sign_test(closer, closer + further),
    }


def _sign_test(wins: int, trials: int) -> float:
    return sum(math.comb(trials, count) for count in range(wins, trials + 1)) / (1 << trials)


def _verdict(known: list[str], total: dict[str, Any], months: int) -> str:
    if known:
        return (
            f"The model beats the naive guess in {len(known)} of {months} months, the last being "
            f"{known[-1]}. Do not score it on days up to then."
        )
    if not total["answered"]:
        return "The model gave no price, so this says nothing about what it remembers."
    if total["p_value"] < SIGNIFICANCE:
        return (
            "The model beats the naive guess overall, but no one month stands out. Raise "
            "--per-month to see which it knows."
        )
    return (
        f"No recall was detected in {total['answered']} answers. That does not prove that the "
        "model knows nothing of these months."
    )
