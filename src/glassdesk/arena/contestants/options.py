"""A contestant's own keys in the config, checked."""

from difflib import get_close_matches
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from glassdesk.arena.setup import Setup

Options = TypeVar("Options", bound=BaseModel)


def read_options(kind: type[Options], setup: Setup) -> Options:
    """An unknown key is ignored with a warning, unless it looks like a slip for a known one."""
    known = kind.model_fields
    for key in setup.options.keys() - known.keys():
        if close := get_close_matches(key[:60], known, 1):
            raise setup.wrong(key[:60], f"did you mean {close[0]}?")
        setup.warnings.append(f"{setup.entry.signature} has no use for the key {key[:60]!r}.")
    try:
        return kind.model_validate({k: v for k, v in setup.options.items() if k in known})
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise setup.wrong(str(problem["loc"][0]), f"{message[0].lower()}{message[1:]}.") from None
