"""What a failed call means. Servers agree on no error format, so this reads status and words."""

import json
import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from glassdesk.agents.wire import CallFailed, Feature, TimedOut, Unreachable
from glassdesk.core.secrets import redact
from glassdesk.core.text import one_line

_MAX_READ = 20_000


class Cause(Enum):
    PASSING = auto()  # worth another try as it is
    TIMED_OUT = auto()
    UNREACHABLE = auto()
    BAD_KEY = auto()
    NO_CREDIT = auto()
    NO_MODEL = auto()
    NOT_AN_ENDPOINT = auto()
    TOO_LONG = auto()
    REFUSED = auto()  # something in the request


@dataclass(frozen=True)
class Fault:
    cause: Cause
    message: str  # safe to show
    feature: Feature | None = None  # the part of the request that the server named
    window: int | None = None
    prompt_tokens: int | None = None
    retry_after: float | None = None


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_NO_CREDIT = _words(
    r"insufficient[_ ](quota|balance|credits?|funds)", "credit balance", "billing_hard_limit"
)
_BAD_KEY = _words(r"(invalid|incorrect)[_ ](x-)?api[_ -]?key", r"api[_ ]key[_ ](not valid|invalid)")
_NO_MODEL = _words(
    r"model[_ ]not[_ ](found|exist)",
    r"\bmodel \S+ (does not exist|(is |was )?not found)",
    r"(unknown|invalid|not a valid|no such) model",
)
_TOO_LONG = _words(
    r"context[_ ](length|size|window|limit)",
    r"(prompt|input|request) (is )?too (long|large)",
    r"input token count",
    r"range of input length",
    r"reduce the length",
)
_BAD_GENERATION = _words("tool_use_failed", "json_validate_failed", r"(parse|parsing) tool call")
_UNSUPPORTED = _words("support", "requires", "not allowed", "not implemented", "grammar")
_TOOL_WORDS = _words(r"\btools?\b", r"function[_ ]?(call|declaration)")
# In order: a message about `tool_choice` also speaks of tools.
_FEATURE_WORDS = {
    Feature.TEMPERATURE: _words("temperature"),
    Feature.MAX_TOKENS: _words(r"max_?(output_?)?tokens"),
    Feature.MAX_COMPLETION_TOKENS: _words("max_completion_tokens"),
    Feature.REASONING: _words(r"reasoning(_content|_details)?\b"),
    Feature.TOOL_CHOICE: _words(r"tool[_ ]choice"),
    Feature.SCHEMA: _words(r"response[_ ]?format", "schema", "structured output", "grammar"),
    Feature.OUTPUT_TOOL: _TOOL_WORDS,
    Feature.TOOLS: _TOOL_WORDS,
    Feature.SYSTEM: _words(r"system\W+(role|message|prompt)", "'system'", "developer instruction"),
}
_WINDOW = _words(
    r"maximum context length is (\d+)",
    r"n_ctx\W+(\d+)",
    r"context (?:size|length|window) (?:of |\()(?:only )?(\d+)",
    r"> (\d+) maximum",
    r"tokens allowed \(?(\d+)",
)
_PROMPT_TOKENS = _words(
    r"n_prompt_tokens\W+(\d+)",
    r"request \((\d+) tokens",
    r"resulted in (\d+)",
    r"(\d+) (?:in the messages|input tokens|tokens >|of text input)",
    r"token count \((\d+)",
)
_WAIT = _words(r"retryDelay\W+(\d+)")  # Google gives it in the body


def diagnose(failure: CallFailed, sent: frozenset[Feature]) -> Fault:
    text = redact(failure.text)[:_MAX_READ]
    error = _error_object(text)
    status = failure.status
    if status == 200 and re.fullmatch(r"[45]\d\d", str(error.get("code"))):
        status = int(error["code"])  # gateways pass on a provider's error inside a 200
    is_page = text.lstrip().startswith("<")
    said = "a web page" if is_page else one_line(str(error.get("message") or text), 300)
    message = f"HTTP {status}: {said or 'an empty body'}" if status else said
    if isinstance(failure, Unreachable):
        return Fault(Cause.UNREACHABLE, message)
    if isinstance(failure, TimedOut):
        return Fault(Cause.TIMED_OUT, message)
    if is_page:
        text = ""
    feature = next(
        (name for name, words in _FEATURE_WORDS.items() if name in sent and words.search(text)),
        None,
    )
    cause = _cause(status, text, feature is not None)
    if is_page and status == 200:
        cause = Cause.NOT_AN_ENDPOINT
    window, prompt_tokens = _number(_WINDOW, text), _number(_PROMPT_TOKENS, text)
    wait = _number(_WAIT, text) if failure.retry_after is None else failure.retry_after
    return Fault(cause, message, feature, window, prompt_tokens, wait)


def _cause(status: int | None, text: str, names_feature: bool) -> Cause:
    if status is None:
        return Cause.PASSING
    if status == 402 or _NO_CREDIT.search(text):
        return Cause.NO_CREDIT
    if status == 403 and "moderation" in text:
        return Cause.REFUSED
    if status in (401, 403) or _BAD_KEY.search(text):
        return Cause.BAD_KEY
    if status == 413 or _TOO_LONG.search(text):
        return Cause.TOO_LONG
    if status in (408, 409, 429) or _BAD_GENERATION.search(text):
        return Cause.PASSING
    if _NO_MODEL.search(text):
        return Cause.NO_MODEL
    if status in (400, 422) or (names_feature and _UNSUPPORTED.search(text)):
        return Cause.REFUSED
    if status in (404, 405) or 300 <= status < 400:
        return Cause.NO_MODEL
    return Cause.REFUSED if 400 <= status < 500 else Cause.PASSING


def _error_object(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    error = document.get("error", document) if isinstance(document, dict) else None
    return error if isinstance(error, dict) else {"message": error}


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    found = pattern.search(text)
    return int(next(filter(None, found.groups()))[:9]) if found else None
