"""Reading what a model wrote: without its reasoning, and as JSON where JSON was asked for."""

import json
import math
import re
from typing import Any

from pydantic import BaseModel, ValidationError

from glassdesk.core.text import one_line, printable

_TAG = "(?:think|thinking|reasoning)"
_OPEN, _CLOSE = re.compile(f"<{_TAG}>", re.I), re.compile(f"</{_TAG}>", re.I)
_FENCED = re.compile(r"^[ \t]*```[a-zA-Z]*\s*(\{.*?)```[ \t]*$", re.S | re.M)
_OWN_LINES = re.compile(r"^\{.*\}[ \t]*$", re.S | re.M)
_WRAPPED_REPORT = re.compile(r"```(?:markdown|md)\n((?:(?!```).)*)(?:```)?", re.S)
_TOOL_MARKUP = re.compile(
    r"<\|?tool_call\|?>|<function=|\[TOOL_CALLS]|<｜tool▁call|<｜DSML｜"
    r"|\A<tool_(?:response>|result )"  # a small model plays the tool's part too
)
_DEEPEST = 50


class Unreadable(ValueError):
    """Its message tells the model what to correct."""


class NotJson(Unreadable):
    """A server that kept to the requested format could not have sent this."""


def visible_text(text: str) -> str:
    """Some templates open the reasoning block themselves, and a cut-off reply never closes it."""
    *closed, rest = _CLOSE.split(text)
    before_blocks = [_OPEN.split(part)[0] for part in closed if _OPEN.search(part)]
    visible = printable("".join([*before_blocks, _OPEN.split(rest)[0]])).strip()
    wrapped = _WRAPPED_REPORT.fullmatch(visible)
    return wrapped[1].strip() if wrapped else visible


def has_unread_tool_call(text: str) -> bool:
    """A server that fails to parse a model's tool call passes it on as text."""
    return bool(_TOOL_MARKUP.search(text))


def json_object(text: str) -> dict[str, Any]:
    """The whole text, or the one object set apart in it. Two would leave the choice to us."""
    candidates = [text] if text.startswith("{") else _FENCED.findall(text)
    candidates = candidates or _OWN_LINES.findall(text)
    if len(candidates) != 1:
        raise NotJson("expected exactly one JSON object")
    try:
        found: dict[str, Any] = json.loads(candidates[0], strict=False)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"invalid JSON: {error}") from None
    _check_values(found, _DEEPEST)
    return found


def _check_values(value: Any, levels_left: int) -> None:
    """Python reads some things that are not JSON, and that the journal could not hold."""
    if isinstance(value, dict | list):
        if not levels_left:
            raise Unreadable("the JSON is nested too deeply")
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_values(item, levels_left - 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise Unreadable(f"{value} is not a JSON number")
    elif isinstance(value, str) and re.search("[\x00\ud800-\udfff]", value):
        raise Unreadable("a string holds an escape that is not a character")


def typed_output(text: str, output_type: type[BaseModel]) -> tuple[str, BaseModel]:
    document = json.dumps(json_object(text), ensure_ascii=False)
    try:
        return document, output_type.model_validate_json(document)
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, problem['loc'])) or 'object'}: {problem['msg']}"
            for problem in error.errors()[:10]
        )
        raise Unreadable(one_line("; ".join(problems), 1000)) from None
