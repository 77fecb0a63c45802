"""What a tool is: one typed function whose signature and docstring are its whole contract."""

import inspect
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from glassdesk.core.envelope import Envelope, failure, success
from glassdesk.core.errors import GlassdeskError, InvalidRequest

if TYPE_CHECKING:
    from glassdesk.market.view import MarketView
    from glassdesk.tools.arena import Floor
    from glassdesk.tools.research import ResearchCounter
    from glassdesk.trading.desk import OrderDesk

Effect = Literal["read", "trade"]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ToolContext:
    """Given by the caller's host, never by the caller: no argument can move the clock."""

    view: "MarketView"
    caller: str = "cli"
    open_desk: Callable[[], "OrderDesk"] | None = None
    floor: "Floor | None" = None  # only for a contestant, during its turn
    call_key: str = ""  # of a contest's call; the same when a resumed run makes it again
    outputs: Path | None = None  # the folder for files. Without one, none is written
    open_research: Callable[[], "ResearchCounter"] | None = None

    def desk(self) -> "OrderDesk":
        if self.open_desk is None:
            raise InvalidRequest("This caller has no account.")
        return self.open_desk()


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    group: str
    effect: Effect

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @cached_property
    def input_schema(self) -> dict[str, Any]:
        return self._arguments.model_json_schema(schema_generator=_WithoutTitles)

    @cached_property
    def data_schema(self) -> dict[str, Any]:
        """The schema of `data` in a successful answer."""
        returned = TypeAdapter(self._hints["return"])
        return returned.json_schema(mode="serialization", schema_generator=_WithoutTitles)

    def call(self, context: ToolContext, arguments: Mapping[str, Any]) -> Envelope:
        """Never raises: a failure is an answer with `ok: false`."""
        try:
            return success(self.function(context, **self._validated(arguments)))
        except GlassdeskError as error:
            return failure(error)
        except Exception as error:
            log.exception("Tool %s failed", self.name)
            return failure(GlassdeskError(f"{self.name} failed: {type(error).__name__}: {error}"))

    def _validated(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            validated = dict(self._arguments.model_validate(arguments))
        except ValidationError as error:
            problems = {
                ".".join(map(str, problem["loc"]))[:60] or "arguments": problem["msg"]
                for problem in error.errors()[:10]
            }
            listed = "; ".join(f"{name}: {text}" for name, text in problems.items())
            takes = ", ".join(self._arguments.model_fields) or "no arguments"
            raise InvalidRequest(
                f"{listed}. {self.name} takes {takes}.", {"fields": problems}
            ) from None
        for name, given in arguments.items():
            if isinstance(given, bool) and not isinstance(validated[name], bool):  # read as 0 or 1
                problem = "Input should be a number, not true or false"
                raise InvalidRequest(f"{name}: {problem}.", {"fields": {name: problem}})
        return validated

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        _context, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (self._hints[p.name], ... if p.default is p.empty else p.default)
            for p in parameters
        }
        config = ConfigDict(extra="forbid", allow_inf_nan=False)
        return create_model(self.name, __config__=config, **fields)


def tool(group: str, effect: Effect = "read") -> Callable[[Callable[..., Any]], Tool]:
    """Turn `function(context, …)` into a Tool. Describe arguments with `Annotated[…, Field]`."""
    return lambda function: Tool(function, group, effect)


class _WithoutTitles(GenerateJsonSchema):
    """Titles repeat the names, and every model that is sent the schema pays for them."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def generate(self, schema: Any, mode: Any = "validation") -> dict[str, Any]:
        generated = super().generate(schema, mode)
        generated.pop("title", None)
        return generated
