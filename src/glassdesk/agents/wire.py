"""One model call, in terms that every provider's client understands."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol


class Feature(StrEnum):
    """A part of a request that an endpoint may refuse, and that a turn can do without."""

    TOOL_CHOICE = "tool_choice"
    SCHEMA = "response_format"
    OUTPUT_TOOL = "output_tool"
    TOOLS = "tools"
    TEMPERATURE = "temperature"
    MAX_TOKENS = "max_tokens"
    MAX_COMPLETION_TOKENS = "max_completion_tokens"
    REASONING = "reasoning_content"
    SYSTEM = "system"


@dataclass(frozen=True)
class Function:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Invocation:
    id: str
    name: str
    arguments: str  # as the model wrote them, so perhaps not JSON


@dataclass(frozen=True)
class Completion:
    text: str
    invocations: Sequence[Invocation] = ()
    finish: str = "stop"  # or "length", or "refusal"
    echo: Any = None  # what the provider wants back with this reply: reasoning, signatures
    input_tokens: int = 0  # cached ones included
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None = None


@dataclass(frozen=True)
class Exchange:
    """An earlier reply and our response: a result for each invocation, or else a remark."""

    completion: Completion
    results: Sequence[str] = ()
    remark: str = ""


@dataclass(frozen=True)
class Request:
    system: str
    blocks: Sequence[str]  # the one user message
    shared_blocks: int  # how many of them later turns may repeat
    history: Sequence[Exchange]
    tools: Sequence[Function]
    output: Function | None
    features: frozenset[Feature]
    max_tokens: int


class CallFailed(Exception):
    """No reply came. `status` is None if there was no HTTP answer either."""

    def __init__(self, text: str, status: int | None = None, retry_after: float | None = None):
        super().__init__(text)
        self.text = text
        self.status = status
        self.retry_after = retry_after


class Unreachable(CallFailed):
    pass


class TimedOut(CallFailed):
    pass


class Client(Protocol):
    async def complete(self, request: Request) -> Completion: ...

    async def close(self) -> None: ...
