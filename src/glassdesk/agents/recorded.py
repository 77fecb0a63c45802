"""A turn's model calls, tool results and failures, each found in the journal or added to it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import fields, replace
from itertools import count, takewhile
from typing import Any

from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.prompt import Prompt, Style
from glassdesk.agents.replies import Unreadable, json_object, visible_text
from glassdesk.agents.turns import AgentTool, BudgetSpent, ModelUnusable, ToolCall, TurnFailed
from glassdesk.agents.usage import MODEL_CALL
from glassdesk.agents.wire import Completion, Feature, Invocation
from glassdesk.core.envelope import Envelope, failure
from glassdesk.core.errors import GlassdeskError, InvalidRequest, StoreError
from glassdesk.core.text import printable
from glassdesk.store.journal import NotRecorded, Steps

TOOL_RESULT = "tool_result"
TURN_FAILURE = "turn_failure"
MAX_CALLS_AT_ONCE = 128
log = logging.getLogger(__name__)

Ask = Callable[[Prompt, Style], Awaitable[tuple[Completion, Style]]]


class RecordedTurn:
    """Calls are numbered through the whole turn, across failures and resumes.

    A resumed turn therefore goes on from its last tool result. If it began again, the model could
    place the same order under a new key.
    """

    def __init__(self, steps: Steps, model: ModelChoice, ask: Ask) -> None:
        self._steps = steps
        self._model = model
        self._ask = ask
        self._calls = 0

    async def next_reply(self, prompt: Prompt, style: Style) -> tuple[Completion, Style]:
        step = self._next_step
        record = self._steps.find(step)
        if record is None:
            if self._steps.journal.replaying and (failures := self._failures()):
                raise TurnFailed(failures[-1]["message"])
            self._steps.require_live(step)
            try:
                completion, style = await self._ask(prompt, style)
            except TurnFailed as error:
                raise self._failed(error.message) from None
            record = self._steps.record(step, MODEL_CALL, self._as_record(completion, style))
        self._calls += 1
        return _from_record(record)

    def give_up(self, message: str) -> None:
        """Raises TurnFailed, unless the turn failed here before and has been resumed."""
        if not self._failures():
            raise self._failed(message)

    async def run_tool(self, index: int, call: Invocation, tools: dict[str, AgentTool]) -> ToolCall:
        step = f"model/{self._calls}/tool/{index + 1}"
        record = self._steps.find(step)
        if record is None:
            self._steps.require_live(step)
            arguments: dict[str, Any] = {}
            try:
                tool = _named_tool(index, call, tools)
                arguments = _arguments(call)
            except InvalidRequest as error:
                answer = failure(error)
            else:
                answer = await _answer(tool, arguments, self._steps.key(step))
            record = self._steps.record(step, TOOL_RESULT, ToolCall(call.name, arguments, answer))
        return ToolCall(**record)

    @property
    def _next_step(self) -> str:
        return f"model/{self._calls + 1}"

    def _failures(self) -> list[Any]:
        found = (self._steps.find(f"{self._next_step}/failure/{n}") for n in count(1))
        return list(takewhile(bool, found))

    def _failed(self, message: str) -> TurnFailed:
        step = f"{self._next_step}/failure/{len(self._failures()) + 1}"
        return TurnFailed(self._steps.record(step, TURN_FAILURE, {"message": message})["message"])

    def _as_record(self, completion: Completion, style: Style) -> dict[str, Any]:
        calls, ids = [], set()
        for index, call in enumerate(completion.invocations):
            # Some servers leave ids out or repeat them; Mistral wants nine letters or digits.
            call_id = call.id if call.id and call.id not in ids else f"c{self._calls:04}{index:04}"
            ids.add(call_id)
            calls.append(Invocation(call_id, printable(call.name)[:100], printable(call.arguments)))
        cleaned = replace(completion, text=visible_text(completion.text), invocations=calls)
        stored_style = {**vars(style), "refused": sorted(style.refused)}
        return {"model": self._model.label, **vars(cleaned), "style": stored_style}


def _from_record(record: dict[str, Any]) -> tuple[Completion, Style]:
    values = {field.name: record[field.name] for field in fields(Completion)}
    values["invocations"] = [Invocation(**call) for call in record["invocations"]]
    style = {**record["style"], "refused": frozenset(map(Feature, record["style"]["refused"]))}
    return Completion(**values), Style(**style)


def _named_tool(index: int, call: Invocation, tools: dict[str, AgentTool]) -> AgentTool:
    if index >= MAX_CALLS_AT_ONCE:
        raise InvalidRequest(f"Not run: at most {MAX_CALLS_AT_ONCE} tool calls fit in one reply.")
    if call.name not in tools:
        raise InvalidRequest(f"There is no tool {call.name!r}. The tools are {', '.join(tools)}.")
    return tools[call.name]


def _arguments(call: Invocation) -> dict[str, Any]:
    written = call.arguments.strip()
    try:
        return {} if written in ("", "null") else json_object(written)
    except Unreadable as error:
        raise InvalidRequest(f"The arguments of {call.name} were not read: {error}.") from None


async def _answer(tool: AgentTool, arguments: dict[str, Any], key: str) -> Envelope:
    try:
        return await tool.call(arguments, key)
    except (BudgetSpent, ModelUnusable, NotRecorded, StoreError):
        raise  # these stop the run, also when the tool is another role
    except GlassdeskError as error:
        return failure(error)
    except Exception as error:
        log.exception("Tool %s failed", tool.name)
        return failure(GlassdeskError(f"{tool.name} failed: {type(error).__name__}: {error}"))
