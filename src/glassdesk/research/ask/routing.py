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
from glassdesk.research.ask.keywords import Reading
from glassdesk.research.ask.plans import planned_route
from glassdesk.research.ask.specialists import Specialists
from glassdesk.research.ask.team import SPECIALISTS, SUPERVISOR, WRITER, member

ROUTINGS = ("explicit", "handoff")
MAX_VISITS = 8
_LONGEST_TASK = 300
_TASK = {"type": "string", "description": "What to do, in a sentence"}


class NotUnderstood(GlassdeskError):
    code = "not_understood"


class _Looping(TurnFailed):
    """Ends the supervisor's turn from inside one of its tools."""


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
    reply, notes = await supervise(team)
    if await _make_up_for_neglect(team):
        reply = None  # it was written without the evidence
        notes.append("The supervisor asked no role that the question needs, so keywords chose.")
    done = [step for step in team.board.steps if not step.error]
    if reply is None and len(done) == 1:
        return Said(done[0].text, done[0].role, notes)
    if reply is None:
        team.announce(SUPERVISOR, "working")
        sections = prompts.for_closing(team.board, team.now)
        reply = await team.play(sections, team.board.steps_of(SUPERVISOR, "closing"))
    return Said(reply.text, SUPERVISOR, [*notes, *reply.notes])


async def _explicit(team: Specialists) -> tuple[Reply | None, list[str]]:
    board = team.board
    while not (loop := _loop_so_far(board)):
        visit = f"choice-{len(_chosen(board)) + 1}"
        sections = prompts.for_choice(board, team.now)
        try:
            reply = await team.play(sections, board.steps_of(SUPERVISOR, visit), output_type=Choice)
        except TurnFailed as error:
            raise ModelError(f"The supervisor could not choose a role. {error.message}") from None
        choice = cast(Choice, reply.output)
        task = one_line(choice.task, _LONGEST_TASK)
        if choice.next == "finish" or (loop := _repeat(board, choice.next, task)):
            break
        await team.consult(visit, choice.next, task, "supervisor")
    return None, [loop] if loop else []


async def _handoff(team: Specialists) -> tuple[Reply | None, list[str]]:
    steps = team.board.steps_of(SUPERVISOR, "handoff")
    tools = [_as_tool(team, role, steps.key("")) for role in SPECIALISTS]
    sections = prompts.for_handoff(team.board, team.now)
    try:
        return await team.play(sections, steps, tools=tools, max_steps=MAX_VISITS), []
    except _Looping as loop:
        return None, [loop.message]


def _as_tool(team: Specialists, role: str, key_prefix: str) -> AgentTool:
    board = team.board

    async def call(arguments: Mapping[str, Any], key: str) -> Envelope:
        visit = f"handoff/{key.removeprefix(key_prefix)}"
        task = one_line(str(arguments.get("task") or ""), _LONGEST_TASK)
        # After a crash, the visit may be on record while the supervisor has not heard of it.
        is_new = board.steps_of(role, visit).find(STEP) is None
        if is_new and (loop := _loop_so_far(board) or _repeat(board, role, task)):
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


def _repeat(board: Board, role: str, task: str) -> str | None:
    if any((step.role, step.task.casefold()) == (role, task.casefold()) for step in _chosen(board)):
        return f"A loop was stopped: the supervisor gave {role} the same task again."
    return None


def _loop_so_far(board: Board) -> str | None:
    """A second visit may only put a finding differently. After two such, nothing new will come."""
    steps, seen, idle = _chosen(board), set[str](), []
    for step in steps:
        found = {json.dumps([call.name, call.arguments], sort_keys=True) for call in step.answered}
        if step.role in seen and found <= seen:
            idle.append(step.role)
        seen |= {step.role, *found}
    if len(idle) > 1:
        return (
            f"A loop was stopped: the supervisor kept asking {idle[-1]}, which found nothing new."
        )
    if len(steps) >= MAX_VISITS:
        return f"The supervisor was stopped at the limit of {MAX_VISITS} visits to specialists."
    return None


async def _make_up_for_neglect(team: Specialists) -> bool:
    """A small model often answers from memory, or asks the wrong role."""
    needed = planned_route(team.board.question.reading)
    if not needed or any(step.role in needed for step in _chosen(team.board)):
        return False
    for role in needed:
        await team.consult("keywords", role, "", "keywords")
    return True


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
    for topic in ("trade", "forecast"):
        if reading.wants(topic):
            return NotUnderstood(say(f"cannot_{topic}"))
    if problem := reading.problem:
        message = problem["message"] if reading.topics else f"{say('cannot')} {problem['message']}"
        return GlassdeskError(message, code=problem["code"])
    if reading.topics and not reading.symbols:
        return NotUnderstood(say("no_company"))
    return NotUnderstood(say("one_company" if reading.wants("compare") else "cannot"))
