"""What a setting's value may look like."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from glassdesk.core.errors import GlassdeskError
from glassdesk.settings import Settings
from glassdesk.wiring.doctor_findings import host_of

MAX_VALUE_CHARS = 4000


@dataclass(frozen=True)
class Form:
    expected: str  # completes "Set it to …"
    accepts: Callable[[str], object] = bool
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None
    is_url: bool = False  # which may have a key in it


def parsed_by(parse: Callable[[str], object]) -> Callable[[str], bool]:
    def accepts(value: str) -> bool:
        try:
            parse(value)
        except GlassdeskError:
            return False
        return True

    return accepts


def _alone(value: str) -> Settings:
    return Settings({"": {"IT": value}})


def whole(low: int, high: int) -> Form:
    accepts = parsed_by(lambda value: _alone(value).integer("IT", low, low, high))
    return Form(f"a whole number from {low:,} to {high:,}", accepts, bounds=(low, high))


def number(low: float, high: float) -> Form:
    accepts = parsed_by(lambda value: _alone(value).number("IT", low, low, high))
    return Form(f"a number from {low:,.13g} to {high:,.13g}", accepts, bounds=(low, high))


def one_of(*choices: str) -> Form:
    return Form(f"one of {', '.join(choices)}", lambda value: value.lower() in choices, choices)


TEXT = Form("text")
KEY = Form("ASCII text", re.compile("[ -~]+").fullmatch)
HOST = Form("a host's name or address", re.compile(r"[\w.:\[\]-]{1,253}").fullmatch)
URL = Form(
    "an address like https://host:port",
    lambda value: not re.search(r"[\s\\]", value) and host_of(value),
    is_url=True,
)
SWITCH = Form(
    "true or false", parsed_by(lambda value: _alone(value).switch("IT", False)), ("true", "false")
)
