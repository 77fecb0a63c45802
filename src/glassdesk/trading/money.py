"""Money and shares as exact decimals."""

from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context, Decimal, InvalidOperation

from glassdesk.core.errors import InvalidRequest

ZERO, ONE = Decimal(0), Decimal(1)
STEP = Decimal("1e-8")  # the smallest amount of money or of a share
LARGEST = Decimal("1e12")
_WIDE = Context(prec=60)
_LONGEST_NUMBER = 40


def exact(value: float) -> Decimal:
    """The decimal that a person would read: 0.1, not its binary neighbour."""
    return Decimal(repr(float(value)))


def rounded(value: Decimal) -> Decimal:
    return value.quantize(STEP, ROUND_HALF_EVEN, _WIDE)


def floored(value: Decimal, step: Decimal = STEP) -> Decimal:
    return _WIDE.divide(value, step).to_integral_value(ROUND_DOWN) * step


def shown(value: Decimal) -> str:
    text = f"{value:,.8f}"
    return text.rstrip("0").rstrip(".")


def read_number(value: object, name: str) -> Decimal:
    """A finite number, also one that a model wrote as a string."""
    try:
        if isinstance(value, int | float | Decimal | str) and not isinstance(value, bool):
            text = str(value)
            if len(text) <= _LONGEST_NUMBER and (number := Decimal(text)).is_finite():
                return number
    except (InvalidOperation, ValueError):
        pass
    raise InvalidRequest(f"{name} must be a finite number, such as 10 or 2.5.", {"field": name})


def read_positive(value: object, name: str) -> Decimal:
    """Digits past the eighth decimal are dropped."""
    number = read_number(value, name)
    if not STEP <= number <= LARGEST:
        raise InvalidRequest(
            f"{name} must be from {STEP:f} to {LARGEST:,f}, not {number}.", {"field": name}
        )
    return floored(number)
