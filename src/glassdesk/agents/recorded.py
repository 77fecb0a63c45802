"""A turn's model calls, tool results and failures, each found in the journal or added to it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, fields, replace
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


@dataclass(frozen=True)
class ModelCall:
    completion: Completion
    style: Style
    offered_tools: bool  # recorded, since a replay connects to no outside server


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

    async def next_reply(self, prompt: Prompt, style: Style) -> ModelCall:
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
            call = ModelCall(self._cleaned(completion), style, prompt.offers_tools(style))
            record = self._steps.record(step, MODEL_CALL, _as_record(call, self._model))
        self._calls += 1
        return _from_record(record, self._model)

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

    def _cleaned(self, completion: Completion) -> Completion:
        calls, ids = [], set()
        for index, call in enumerate(completion.invocations):
            # Some servers leave ids out or repeat them; Mistral wants nine letters or digits.
            call_id = call.id if call.id and call.id not in ids else f"c{self._calls:04}{index:04}"
            ids.add(call_id)
            calls.append(Invocation(call_id, printable(call.name)[:100], printable(call.arguments)))
        return replace(completion, text=visible_text(completion.text), invocations=calls)


def _as_record(call: ModelCall, model: ModelChoice) -> dict[str, Any]:
    return {
        "model": model.label,
        **vars(call.completion),
        "style": {**vars(call.style), "refused": sorted(call.style.refused)},
        "offered_tools": call.offered_tools,
    }


def _from_record(record: dict[str, Any], model: ModelChoice) -> ModelCall:
    values = {field.name: record[field.name] for field in fields(Completion)}
    values["invocations"] = [Invocation(**call) for call in record["invocations"]]
    if record["model"] != model.label:  # resumed with another model, which could not read it
        values["echo"] = None
    style = {**record["style"], "refused": frozenset(map(Feature, record["style"]["refused"]))}
    return ModelCall(Completion(**values), Style(**style), record["offered_tools"])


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
    except (BudgetSpent, ModelUnusable, NotRecorded, StoreError, TurnFailed):
        raise  # the tool is another role, or the store failed: nothing for the model to put right
    except GlassdeskError as error:
        return failure(error)
    except Exception as error:
        log.exception("Tool %s failed", tool.name)
        return failure(GlassdeskError(f"{tool.name} failed: {type(error).__name__}: {error}"))
