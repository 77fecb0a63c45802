"""What every parser does about a reply that is not shaped as expected."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.text import one_line


@contextmanager
def expecting(shape: str, source: str) -> Iterator[None]:
    """Turns the errors of reading a changed or damaged payload into one that names it."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise MarketDataError(
            f"{source} does not have the shape of {shape} ({one_line(detail, 120)}). "
            "It may be damaged, or the format may have changed."
        ) from error


def finite(value: Any) -> float:
    number = float(value)
    if isinstance(value, bool) or not math.isfinite(number):
        raise ValueError(f"{value!r} is not a number")
    return number


def string(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    return value


def positive(value: Any) -> float:
    if (number := finite(value)) <= 0:
        raise ValueError(f"{value!r} is not above zero")
    return number


def listed(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError("a list is missing")
    return value
