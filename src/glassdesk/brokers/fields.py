"""Reading an adapter's settings and a broker's answers. Nothing missing is ever guessed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal

from glassdesk.core.brokerage import BrokerError, NotConfigured
from glassdesk.core.symbols import try_symbol

Setting = Callable[..., str | None]

_SWITCH = {
    **dict.fromkeys(("true", "1", "yes", "on"), True),
    **dict.fromkeys(("false", "0", "no", "off"), False),
}


def required(setting: Setting, broker: str, *names: str) -> list[str]:
    values = {name: (setting(name) or "").strip() for name in names}
    if missing := [name for name, value in values.items() if not value]:
        raise NotConfigured(f"{broker} is not set up. Set {' and '.join(missing)}.")
    return list(values.values())


def in_sandbox(setting: Setting, name: str) -> bool:
    """True until the switch says otherwise."""
    choice = _SWITCH.get((setting(name) or "true").strip().lower())
    if choice is None:
        raise NotConfigured(f"{name} must be true or false. Correct it.")
    return choice


@contextmanager
def understanding(broker: str, what: str) -> Iterator[None]:
    """Turns an answer of the wrong shape into a plain BrokerError."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        raise BrokerError(f"{broker}'s answer about {what} could not be understood.") from None


def number(value: object) -> Decimal:
    """Raises what `understanding` catches unless this is a finite number."""
    parsed = Decimal(str(value))
    if not parsed.is_finite() or abs(parsed) > 10**15:
        raise ValueError("not an amount")
    return parsed


def price(value: object) -> Decimal | None:
    """Brokers write a missing price as null, an empty string or zero."""
    return None if value in (None, "") else number(value) or None


def symbol_from(spelled: str) -> str:
    """Canonical where that is possible, so that an odd holding is still listed."""
    return try_symbol(spelled) or spelled
