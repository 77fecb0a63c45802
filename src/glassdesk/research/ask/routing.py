"""Who works on a question: by the supervisor's typed choice, by its tool calls, or by keywords.

Each routing goes on from the steps on the board, so to resume is to call it again.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, cast

from pydantic import BaseModel, BeforeValidator, Field

from glassdesk.agents.turns import AgentTool, Reply, TurnFailed
from glassdesk.core.envelope import Envelope, success
from glassdesk.core.errors import GlassdeskError, ModelError
from glassdesk.core.text import one_line
from glassdesk.research.ask import prompts
from glassdesk.research.ask.board import STEP, Board, Step
from glassdesk.research.ask.digest import digest, failures
from glassdesk.research.ask.keywords import UNANSWERABLE, Reading, orders_a_chart, orders_a_report
from glassdesk.research.ask.plans import planned_route
from glassdesk.research.ask.specialists import Specialists
from glassdesk.research.ask.team import CHARTS, SPECIALISTS, SUPERVISOR, WRITER, member

ROUTINGS = ("explicit", "handoff")
MAX_VISITS = 8
_LONGEST_TASK = 300
_TASK = {"type": "string", "description": "What to do, in a sentence"}


class NotUnderstood(GlassdeskError):
    code = "not_understood"


class _Looping(TurnFailed):
    """Ends the supervisor's turn, also from inside one of its tools."""


def _as_name(written: Any) -> Any:
    return "_".join(written.lower().split()) if isinstance(written, str) else written


class Choice(BaseModel):
    next: Annotated[
        Literal["data_analyst", "news_analyst", "chart_specialist", "report_writer", "finish"],
        BeforeValidator(_as_name),
    ]
    # The length binds a server that keeps to the schema. From any other, a longer task is cut.
    task: Annotated[
        str,
        BeforeValidator(lambda given: given or ""),
        Field(json_schema_extra={"maxLength": _LONGEST_TASK}),
    ] = ""


@dataclass(frozen=True)
class Said:
    text: str
    by: str = SUPERVISOR
    notes: Sequence[str] = ()


async def route(team: Specialists) -> Said:
    if team.model.is_rules:
        return await _by_keywords(team)
    supervise = _explicit if team.board.question.routing == "explicit" else _handoff
    try:
        reply, notes = await supervise(team), []
    except _Looping as loop:
        reply, notes = None, [loop.message]
    if neglected := _neglected(team.board, was_stopped=bool(notes)):
        for role in neglected:
            await team.consult("keywords", role, "", "keywords")
        reply = None  # it was written without their evidence
        notes.append(f"The supervisor did not ask {', '.join(neglected)}, so keywords chose.")
    done = [step for step in team.board.steps if not step.error]
    if team.board.steps and not done:
        return Said("", SUPERVISOR, notes)  # the failures and the data speak for themselves
    if reply is None and len(done) == len(team.board.steps) == 1:
        return Said(done[0].text, done[0].role, notes)
    if reply is None:
        team.announce(SUPERVISOR, "working")
        sections = prompts.for_closing(team.board, team.now)
        reply = await team.play(sections, team.board.steps_of(SUPERVISOR, "closing"))
    return Said(reply.text, SUPERVISOR, [*notes, *reply.notes])


async def _explicit(team: Specialists) -> Reply | None:
    board = team.board
    while True:
        visit = f"choice-{len(_chosen(board)) + 1}"
        sections = prompts.for_choice(board, team.now)
        try:
            reply = await team.play(sections, board.steps_of(SUPERVISOR, visit), output_type=Choice)
        except TurnFailed as error:
            raise ModelError(f"The supervisor could not choose a role. {error.message}") from None
        choice = cast(Choice, reply.output)
        task = one_line(choice.task, _LONGEST_TASK)
        if choice.next == "finish":
            return None
        if loop := _loop(board, choice.next, task):
            raise _Looping(loop)
        await team.consult(visit, choice.next, task, "supervisor")


async def _handoff(team: Specialists) -> Reply | None:
    steps = team.board.steps_of(SUPERVISOR, "handoff")
    tools = [_as_tool(team, role, steps.key("")) for role in SPECIALISTS]
    sections = prompts.for_handoff(team.board, team.now)
    return await team.play(sections, steps, tools=tools, max_steps=MAX_VISITS + 1, tool_retries=1)


def _as_tool(team: Specialists, role: str, key_prefix: str) -> AgentTool:
    board = team.board

    async def call(arguments: Mapping[str, Any], key: str) -> Envelope:
        visit = f"handoff/{key.removeprefix(key_prefix)}"
        task = one_line(str(arguments.get("task") or ""), _LONGEST_TASK)
        # After a crash, the visit may be on record while the supervisor has not heard of it.
        is_new = board.steps_of(role, visit).find(STEP) is None
        if is_new and (loop := _loop(board, role, task)):
            raise _Looping(loop)
        step = await team.consult(visit, role, task, "supervisor")
        if step.error:
            raise ModelError(prompts.report_of(board, step))
        files = [Path(path).name for path in step.files]
        return success({"report": prompts.report_of(board, step), "files": files})

    schema = {"type": "object", "properties": {"task": _TASK}, "required": ["task"]}
    return AgentTool(role, f"A specialist: {member(role).duty}.", schema, call)


def _chosen(board: Board) -> list[Step]:
    return [step for step in board.steps if step.chosen_by == "supervisor"]


def _loop(board: Board, role: str, task: str) -> str | None:
    """Why this visit is not made, if it is not."""
    if len(_chosen(board)) >= MAX_VISITS:
        return f"The supervisor was stopped at the limit of {MAX_VISITS} visits to specialists."
    visits = [step for step in _chosen(board) if step.role == role]
    if any(step.task.casefold() == task.casefold() for step in visits):
        return f"A loop was stopped: the supervisor gave {role} the same task again."
    reading = board.question.reading
    if visits and planned_route(reading) == [role] and len(reading.symbols) < 2:
        return f"A loop was stopped: the supervisor asked {role} again, and it had answered."
    if len(visits) > 1 and _findings(visits[-1:]) <= _findings(visits[:-1]):
        return f"A loop was stopped: the supervisor kept asking {role}, which found nothing new."
    return None


def _findings(steps: Sequence[Step]) -> set[str]:
    answered = (call for step in steps for call in step.answered)
    return {json.dumps([call.name, call.arguments], sort_keys=True) for call in answered}


def _neglected(board: Board, *, was_stopped: bool) -> list[str]:
    """A small model may answer from memory, ask the wrong role, or stop before a file is made."""
    question = board.question
    needed = planned_route(question.reading)
    # A writer that was asked before anyone had findings had nothing to save.
    asked = {s.role for s in _chosen(board) if s.role != WRITER or s.files or s.error}
    left = [role for role in needed if role not in asked]
    if was_stopped or left == needed or (WRITER in left and orders_a_report(question.text)):
        return left
    return [CHARTS] if CHARTS in left and orders_a_chart(question.text) else []


async def _by_keywords(team: Specialists) -> Said:
    board, reading = team.board, team.board.question.reading
    needed = planned_route(reading)
    if not needed:
        raise _why_not(board, reading)
    for role in needed:
        await team.consult("keywords", role, "", "keywords")
    for step in board.steps:  # the data may have gaps, but a file that was asked for may not
        has_nothing = not any(call.answer["ok"] for call in board.calls)
        if step.calls and not step.answered and (has_nothing or step.role == WRITER):
            code = step.calls[0].answer["error"]["code"]
            raise GlassdeskError(failures(step.calls, board.say)[0], code=code)
    return Said(digest(board.calls, board.say))


def _why_not(board: Board, reading: Reading) -> GlassdeskError:
    say = board.say
    for topic in UNANSWERABLE:
        if reading.wants(topic):
            return NotUnderstood(say(f"cannot_{topic}"))
    if problem := reading.problem:
        if reading.topics or reading.span:
            return GlassdeskError(problem["message"], code=problem["code"])
        return NotUnderstood(say.desk.sentences(say("cannot"), problem["message"]))
    if reading.topics and not reading.symbols:
        return NotUnderstood(say("no_company"))
    return NotUnderstood(say("one_company" if reading.wants("compare") else "cannot"))
