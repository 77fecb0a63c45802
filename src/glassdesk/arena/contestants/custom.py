"""A user's own class as a contestant. Its `play` may block, and it may bring tools."""

import asyncio
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from glassdesk.agents.toolbox import catalogue_tools
from glassdesk.agents.turns import AgentTool
from glassdesk.arena.config import wrong
from glassdesk.arena.contestant import Seat
from glassdesk.arena.contestants.custom_loading import load_class
from glassdesk.arena.contestants.model import ToolUsingModel
from glassdesk.arena.setup import Setup
from glassdesk.core.envelope import Envelope
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.plugins import described
from glassdesk.core.threads import in_thread
from glassdesk.tools.arena import SEAT_TOOLS
from glassdesk.tools.definition import Tool, ToolContext


@dataclass(frozen=True)
class CustomContestant:
    own_play: Callable[[Any], Any]
    tools: Sequence[Tool]

    async def play(self, seat: Seat) -> str | None:
        equipped = _Equipped(seat, self.tools)
        if inspect.iscoroutinefunction(self.own_play):
            note = await self.own_play(equipped)
        else:
            blocking = _Blocking(equipped, asyncio.get_running_loop())
            note = await in_thread(lambda: self.own_play(blocking))
        if inspect.iscoroutine(note):
            note.close()
            raise InvalidRequest("play returned a coroutine. Declare it with `async def`.")
        return None if note is None else str(note)


def custom_contestant(setup: Setup) -> CustomContestant:
    """Without a `play` of its own, the class has `basemodel` play with its tools."""
    entry, config = setup.entry, setup.config
    named = entry.agent_type or config.agent_type
    field = f"{config.field_of(entry)}.agent_type" if entry.agent_type else "agent_type"
    try:
        made = _construct(load_class(named, setup.folder), setup)
        tools, play = _own_tools(made), getattr(made, "play", None)
        if not (callable(play) or tools):
            raise InvalidRequest(f"{named} needs a method play(self, seat), or a list of tools.")
    except InvalidRequest as error:
        raise wrong(field, error.message) from error
    if not callable(play):
        play = ToolUsingModel(setup.model(), config.agent_config.max_steps).play
    return CustomContestant(play, tools)


def _construct(factory: Any, setup: Setup) -> object:
    """The entry's other keys are its arguments, with `model` and `repeat` if it asks for them."""
    try:
        parameters = set(inspect.signature(factory).parameters) - set(setup.options)
    except ValueError:  # a built-in type
        parameters = set()
    given: dict[str, Callable[[], object]] = {"model": setup.model, "repeat": lambda: setup.repeat}
    arguments = setup.options | {name: get() for name, get in given.items() if name in parameters}
    try:
        return factory(**arguments)
    except (Exception, SystemExit) as error:
        raise InvalidRequest(f"the class could not be created: {described(error)}") from error


def _own_tools(made: object) -> list[Tool]:
    tools, taken = [], {tool.name for tool in SEAT_TOOLS}
    try:
        for each in getattr(made, "tools", ()):
            tool = each if isinstance(each, Tool) else Tool(each, "own", "read")
            if tool.name in taken:
                raise ValueError(f"the name {tool.name} is taken")
            if inspect.iscoroutinefunction(tool.function):
                raise TypeError(f"{tool.name} is async, and tools run in a thread")
            _ = tool.input_schema  # a missing annotation shows now, before any model is paid
            taken.add(tool.name)
            tools.append(tool)
    except Exception as error:
        raise InvalidRequest(
            f"its tools cannot be used: {described(error)} Each is a function of `context` and "
            "annotated arguments."
        ) from error
    return tools


class _Equipped:
    """The seat, with the class's own tools beside the arena's. They read at the seat's clock."""

    def __init__(self, seat: Seat, tools: Sequence[Tool]) -> None:
        self.briefing, self.view = seat.briefing, seat.view
        self.steps, self.runner = seat.steps, seat.runner
        self._seat = seat
        self._own = {tool.name: tool for tool in catalogue_tools(tools, ToolContext(seat.view))}

    @property
    def tools(self) -> Sequence[AgentTool]:
        return [*self._seat.tools, *self._own.values()]

    async def call(self, tool: str, **arguments: Any) -> Envelope:
        if tool in self._own:
            return await self._own[tool].call(arguments, "")
        return await self._seat.call(tool, **arguments)


class _Blocking:
    """The seat of a `play` that is not async. It runs in a thread, and `call` waits."""

    def __init__(self, seat: _Equipped, loop: asyncio.AbstractEventLoop) -> None:
        self.briefing, self.view, self.steps = seat.briefing, seat.view, seat.steps
        self._seat, self._loop = seat, loop

    def call(self, tool: str, **arguments: Any) -> Envelope:
        calling = self._seat.call(tool, **arguments)
        return asyncio.run_coroutine_threadsafe(calling, self._loop).result()
