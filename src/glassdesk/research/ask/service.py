"""The life of a conversation: ask, ask again, resume and read. It is one run, a turn a question."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.runner import Runner
from glassdesk.agents.turns import BudgetSpent
from glassdesk.agents.usage import usage_of
from glassdesk.core.envelope import failure, jsonable
from glassdesk.core.errors import GlassdeskError, InvalidRequest, UsageError
from glassdesk.core.text import one_line, printable
from glassdesk.core.threads import in_thread
from glassdesk.research.ask.board import (
    ANSWER,
    ENDING,
    QUESTION,
    Board,
    Question,
    boards_of,
    rememberable,
)
from glassdesk.research.ask.keywords import read_question
from glassdesk.research.ask.result import Document, checked_answer, turn_document
from glassdesk.research.ask.routing import ROUTINGS, route
from glassdesk.research.ask.specialists import OnStep, Specialists
from glassdesk.research.ask.team import SUPERVISOR
from glassdesk.research.options import parse_language
from glassdesk.store.cancelling import Cancelled, Interrupted, until_cancelled
from glassdesk.store.database import Store
from glassdesk.store.journal import Journal
from glassdesk.store.runs import Run, Runs, Status
from glassdesk.tools.definition import ToolContext

KIND = "conversation"
MAX_QUESTION_LENGTH = 4000
MAX_TURNS = 200
_OUTCOME = ("answer", "route", "files", "figures", "error")


@dataclass(frozen=True)
class _Options:
    """As they were typed. A conversation keeps each until a later question gives another."""

    routing: str = ROUTINGS[0]
    model: str | None = None
    as_of: str | None = None
    max_cost: float | None = None

    def overridden(self, **given: Any) -> "_Options":
        options = replace(self, **{key: value for key, value in given.items() if value is not None})
        if options.routing not in ROUTINGS:
            raise UsageError(f"--routing is explicit or handoff, not {options.routing[:40]!r}.")
        if options.max_cost is not None and not options.max_cost >= 0:
            raise UsageError("--max-cost takes an amount in US dollars, such as 0.50.")
        return replace(options, max_cost=None) if options.max_cost == math.inf else options


@dataclass(frozen=True)
class Supervisor:
    store: Store
    tool_context: Callable[[str | None, str], ToolContext]  # from an `as_of` and a caller
    choose_model: Callable[[str | None], ModelChoice]

    @property
    def runs(self) -> Runs:
        return Runs(self.store)

    async def ask(
        self,
        question: str,
        *,
        conversation: str | None = None,
        routing: str | None = None,
        model: str | None = None,
        as_of: str | None = None,
        max_cost: float | None = None,
        caller: str = "cli",
        on_step: OnStep | None = None,
    ) -> Document:
        """The answered turn. One that has no answer is raised, whole, as the error's data."""
        text = printable(question).strip()
        if not 0 < len(text) <= MAX_QUESTION_LENGTH:
            raise UsageError(f"Ask a question of at most {MAX_QUESTION_LENGTH:,} characters.")
        run = None if conversation is None else self._conversation(conversation)
        kept = _Options(**run.inputs) if run else _Options()
        options = kept.overridden(routing=routing, model=model, as_of=as_of, max_cost=max_cost)
        chosen = self.choose_model(options.model)
        chosen.check()
        context = self.tool_context(options.as_of, caller)
        prepare = partial(self._question, text, options, chosen, context)
        if run is None:
            asked = await in_thread(partial(prepare, []))
            with self.runs.start(KIND, one_line(text, 80), options, {}) as run_id:
                board = _new_turn(Journal(self.store, run_id), asked)
                return await self._play(board, options, chosen, on_step)
        with self.runs.hold(run.run_id):
            journal = Journal(self.store, run.run_id)
            asked = await in_thread(partial(prepare, boards_of(journal)))
            return await self._play(_turn_for(journal, asked), options, chosen, on_step)

    async def resume(
        self, run_id: str, max_cost: float | None = None, on_step: OnStep | None = None
    ) -> Document:
        """Finishes the last turn. A cap that stopped it is lifted, unless another is given."""
        run_id = self._conversation(run_id).run_id
        with self.runs.hold(run_id):
            boards = boards_of(Journal(self.store, run_id))
            if not boards:
                raise InvalidRequest(f"Run {run_id} ended before its question. Ask it again.")
            board = boards[-1]
            if board.answer:
                self.runs.update(run_id, status="completed")
                return turn_document(board, "completed")
            kept = _Options(**self.runs.get(run_id).inputs)
            if max_cost is None and _was_stopped_at(kept.max_cost, board):
                max_cost = math.inf
            options = kept.overridden(max_cost=max_cost)
            model = self.choose_model(board.question.model)
            model.check()
            return await self._play(board, options, model, on_step)

    def read(self, run_id: str) -> Document:
        """Every turn, and the last one's outcome where `ask` gives it."""
        run = self._conversation(run_id)
        journal = Journal(self.store, run.run_id, replaying=True)
        boards = boards_of(journal)
        turns = [turn_document(b, run.status if b is boards[-1] else "stopped") for b in boards]
        whole = {"run_id": run.run_id, "kind": KIND, "status": run.status, "turns": turns}
        last = {name: turn[name] for turn in turns[-1:] for name in _OUTCOME}
        return whole | last | {"usage": jsonable(usage_of(journal))}

    def _conversation(self, typed: str) -> Run:
        """Here `last` is the last conversation, whatever other runs have followed it."""
        if typed.strip().lower() == "last":
            newest = next((run for run in self.runs.newest() if run.kind == KIND), None)
            if newest is None:
                raise InvalidRequest("There is no conversation yet. Start one: `glassdesk ask`.")
            typed = newest.run_id
        run = self.runs.get(typed)
        if run.kind != KIND:
            raise InvalidRequest(
                f"Run {run.run_id} is no conversation. Read it with `glassdesk runs show`."
            )
        return run

    def _question(
        self,
        text: str,
        options: _Options,
        model: ModelChoice,
        context: ToolContext,
        boards: list[Board],
    ) -> Question:
        if len(boards) >= MAX_TURNS:
            raise InvalidRequest(f"A conversation holds {MAX_TURNS} questions. Start a new one.")
        clock = context.view.clock
        earlier = rememberable(boards, clock)
        readings = [board.question.reading for board in earlier if board.question.reading.symbols]
        reading = read_question(context.view, text, readings[-1] if readings else None)
        # "AMD?" is in no language, and goes on in the conversation's.
        is_bare = earlier and text.isascii() and len(text.split()) == 1
        return Question(
            text,
            earlier[-1].question.lang if is_bare else parse_language(None, text),
            options.routing,
            model.label,
            context.caller,
            clock.as_of,
            reading,
            [board.turn for board in earlier],
            [model.note] if model.note and not boards else [],
        )

    async def _play(
        self, board: Board, options: _Options, model: ModelChoice, on_step: OnStep | None
    ) -> Document:
        run_id, question, began = board.journal.run_id, board.question, time.monotonic()
        self.runs.update(run_id, status="running", inputs=options, summary=_summary(board))
        context = self.tool_context(question.as_of, question.caller)
        try:
            async with Runner(options.max_cost) as runner:
                team = Specialists(board, model, runner, context, on_step or (lambda _: None))
                team.announce(SUPERVISOR, "working")
                work = asyncio.create_task(route(team))
                await until_cancelled(self.runs, run_id, work)
        except asyncio.CancelledError:
            self._end_early(board, Interrupted("The question was interrupted."), began)
            raise
        except GlassdeskError as error:
            document = self._end_early(board, error, began)
            raise GlassdeskError(error.message, document, code=error.code) from None
        answer = checked_answer(board, work.result())
        board.own.record(ANSWER, ANSWER, answer | {"seconds": time.monotonic() - began})
        team.announce(SUPERVISOR, "done")
        return self._close(board, "completed")

    def _end_early(self, board: Board, error: GlassdeskError, began: float) -> Document:
        status: Status = "stopped" if isinstance(error, BudgetSpent | Interrupted) else "failed"
        status = "cancelled" if isinstance(error, Cancelled) else status
        ending = {"status": status, "error": failure(error)["error"]}
        step = f"{ENDING}/{len(board.recorded(ENDING)) + 1}"
        board.own.record(step, ENDING, ending | {"seconds": time.monotonic() - began})
        return self._close(board, status)

    def _close(self, board: Board, status: Status) -> Document:
        self.runs.update(board.journal.run_id, status=status, summary=_summary(board))
        return turn_document(board, status)


def _new_turn(journal: Journal, question: Question) -> Board:
    turn = len(journal.entries(QUESTION)) + 1
    journal.steps(SUPERVISOR, sample=turn).record(QUESTION, QUESTION, question)
    return Board(journal, turn)


def _turn_for(journal: Journal, question: Question) -> Board:
    """To ask an unanswered question again is to resume it, if it has been paid for in part."""
    for last in boards_of(journal)[-1:]:
        is_same = replace(last.question, notes=question.notes) == question
        if is_same and not last.answer and usage_of(journal, sample=last.turn).model_calls:
            return last
    return _new_turn(journal, question)


def _was_stopped_at(cap: float | None, board: Board) -> bool:
    """A crash records no ending, so the last one may be that of an earlier, lower cap."""
    error = turn_document(board, "stopped")["error"]
    return bool(error and error["code"] == BudgetSpent.code and error["data"]["max_cost"] == cap)


def _summary(board: Board) -> Document:
    return {
        "as_of": board.question.as_of or board.asked_at,
        "model": board.question.model,
        "turns": board.turn,
        "cost_usd": usage_of(board.journal).cost_usd,
    }
