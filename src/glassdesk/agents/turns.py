"""What the runner is asked to play, and what comes back. Importing this loads no model library."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from glassdesk.core.envelope import Envelope
from glassdesk.core.errors import GlassdeskError, ModelError


@dataclass(frozen=True)
class Section:
    """A block of the prompt. Blocks that other turns share go first, so providers cache them."""

    text: str
    shrinkable: bool = False  # may be cut short when the context window is full


@dataclass(frozen=True)
class AgentTool:
    name: str
    description: str
    input_schema: dict[str, Any]
    # Takes the arguments and the journal key of the call, which is the same after a resume.
    call: Callable[[Mapping[str, Any], str], Awaitable[Envelope]]
    ends_turn: bool = False


@dataclass(frozen=True)
class Turn:
    system: str
    sections: Sequence[Section]
    output_type: type[BaseModel] | None = None  # None asks for Markdown
    tools: Sequence[AgentTool] = ()
    max_steps: int = 30  # model calls that may end in a tool call
    # The tool calls are the work: fail if the model takes no tools, and ask for no closing words.
    tools_required: bool = False
    tool_retries: int = 0  # garbled tool calls that are put right before the tools are closed
    cut_off_calls: int | None = None  # how many calls of a cut-off reply are run; None is all
    stop_phrase: str | None = None  # ends the turn, once the tool calls beside it have run


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]
    answer: Envelope


@dataclass(frozen=True)
class Reply:
    text: str  # without any reasoning block; for typed output, the JSON
    output: BaseModel | None
    tool_calls: Sequence[ToolCall] = ()
    notes: Sequence[str] = ()  # what had to be worked around: a shortened prompt, no tools, …


@dataclass(frozen=True)
class Usage:
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost_usd: float | None = 0.0  # None when a model's price is unknown


class TurnFailed(ModelError):
    """This turn has no usable reply. Other turns may still succeed."""

    tool_calls: Sequence[ToolCall] = ()  # what ran before the failure


class ModelUnusable(ModelError):
    """No turn can succeed: a bad key, an unknown model, no credit, nothing listening."""


class BudgetSpent(GlassdeskError):
    code = "max_cost_reached"
