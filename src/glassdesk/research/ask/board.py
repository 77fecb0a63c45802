"""One question and the work done on it so far. All of it is read from the journal."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from glassdesk.agents.figures.answers import evidence_from_answer
from glassdesk.agents.figures.check import Figure, FigureChecker
from glassdesk.agents.turns import ToolCall
from glassdesk.core.clock import Clock
from glassdesk.core.markets import CN, US
from glassdesk.core.markup import inert
from glassdesk.research.ask.digest import failures
from glassdesk.research.ask.keywords import Reading
from glassdesk.research.ask.team import SUPERVISOR
from glassdesk.research.ask.wording import Wording
from glassdesk.store.journal import Journal, Steps

QUESTION, STEP, ANSWER, ENDING = "question", "step", "answer", "ending"
SAVE_REPORT = "save_report"
TURNS_REMEMBERED = 6
Chooser = Literal["supervisor", "keywords"]


@dataclass(frozen=True)
class Question:
    text: str
    lang: str
    routing: str
    model: str
    caller: str
    as_of: str | None  # the pin of its clock
    reading: Reading
    remembers: list[int]  # the earlier turns that it may see
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Step:
    """One visit to a specialist."""

    role: str
    task: str
    chosen_by: Chooser
    text: str = ""
    calls: Sequence[ToolCall] = ()
    notes: Sequence[str] = ()
    error: str | None = None

    @property
    def answered(self) -> list[ToolCall]:
        return [call for call in self.calls if call.answer["ok"]]

    @property
    def files(self) -> list[str]:
        return [path for call in self.answered if (path := call.answer["data"].get("path"))]


class Board:
    """Turns are numbered from 1, and the number is the journal's `sample`."""

    def __init__(self, journal: Journal, turn: int) -> None:
        self.journal = journal
        self.turn = turn
        record = self.own.find(QUESTION)
        assert record is not None
        self.question = Question(**record | {"reading": Reading(**record["reading"])})
        self.say = Wording(self.question.lang)
        self._checked: dict[int, tuple[FigureChecker, list[str]]] = {}

    @property
    def own(self) -> Steps:
        return self.steps_of(SUPERVISOR)

    def steps_of(self, role: str, visit: str = "") -> Steps:
        return self.journal.steps(role, visit and f"{visit}/", self.turn)

    def recorded(self, kind: str) -> list[Any]:
        return [entry.payload for entry in self.journal.entries(kind) if entry.sample == self.turn]

    @property
    def asked_at(self) -> datetime:
        return next(e for e in self.journal.entries(QUESTION) if e.sample == self.turn).recorded_at

    @property
    def answer(self) -> dict[str, Any] | None:
        return self.own.find(ANSWER)

    @property
    def steps(self) -> list[Step]:
        return [step_from(record) for record in self.recorded(STEP)]

    @property
    def calls(self) -> list[ToolCall]:
        return [call for step in self.steps for call in step.calls]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(path for step in self.steps for path in step.files))

    @property
    def earlier(self) -> list["Board"]:
        return [Board(self.journal, turn) for turn in self.question.remembers]

    def figures_in(self, text: str) -> list[Figure]:
        """The digits in the name of a file that was made, or in a tool's refusal, are no figure."""
        checker, names = self._evidence()
        for name in names:
            text = text.replace(name, "x" * len(name))
        return checker.check(text)

    def marked(self, text: str) -> str:
        mark = self.say("unverified")
        for figure in reversed(self.figures_in(text)):
            if not figure.verified and not text.startswith(mark, figure.end):
                text = text[: figure.end] + mark + text[figure.end :]
        return text

    def _evidence(self) -> tuple[FigureChecker, list[str]]:
        """Only tools' answers are evidence, and not the one that saves a model's own words."""
        count = len(self.recorded(STEP))
        if count not in self._checked:
            boards = [self, *self.earlier]
            answered = (call for board in boards for step in board.steps for call in step.answered)
            evidence = [
                evidence_from_answer(f"T{number}", f"tool.{call.name}", call.answer["data"])
                for number, call in enumerate(answered, 1)
                if call.name != SAVE_REPORT
            ]
            paths = [path for board in boards for path in board.files]
            groups = [calls for b in boards for calls in (b.calls, *(s.calls for s in b.steps))]
            refusals = [inert(reason) for calls in groups for reason in failures(calls, self.say)]
            names = sorted({*refusals, *paths, *(Path(p).name for p in paths)}, key=len)[::-1]
            self._checked = {count: (FigureChecker(evidence), names)}
        return self._checked[count]


def step_from(record: dict[str, Any]) -> Step:
    return replace(Step(**record), calls=[ToolCall(**call) for call in record["calls"]])


def boards_of(journal: Journal) -> list[Board]:
    return [Board(journal, entry.sample) for entry in journal.entries(QUESTION)]


def rememberable(boards: Sequence[Board], clock: Clock) -> list[Board]:
    """The last answered turns, but none that may have known something after this clock."""

    def is_no_later(board: Board) -> bool:
        then = Clock.parse(board.question.as_of)
        if not clock.pinned or then == clock:
            return True
        # A day ends last in the US and first in China.
        return then.pinned and then.now(US) <= clock.now(CN)

    return [board for board in boards if board.answer and is_no_later(board)][-TURNS_REMEMBERED:]
