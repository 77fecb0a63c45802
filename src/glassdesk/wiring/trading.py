"""The trading policy, from the settings. An unreadable safety setting stops all trading."""

import re
from dataclasses import replace
from decimal import Decimal

from glassdesk.core.brokerages import BROKERAGES
from glassdesk.core.errors import SettingsError
from glassdesk.core.symbols import try_symbol
from glassdesk.settings import Settings, invalid
from glassdesk.trading.money import exact
from glassdesk.trading.policy import PROFILES, WAIVABLE_RULES, Limits, Policy

PERCENT_LIMITS = {
    "order_size": "RISK_MAX_ORDER_PCT",
    "position_size": "RISK_MAX_POSITION_PCT",
    "daily_loss": "RISK_MAX_DAILY_LOSS_PCT",
    "drawdown": "RISK_MAX_DRAWDOWN_PCT",
    "falling_knife": "RISK_FALLING_KNIFE_PCT",
}
_PROFILE_NAMES = {**PROFILES, **dict.fromkeys(("balanced", "moderate"), PROFILES["default"])}
_MOST = 10**9


def trading_policy(settings: Settings) -> Policy:
    usual = Policy()
    most_shares = settings.number("MAX_ORDER_AMOUNT", -1, 0, 1e12)
    return Policy(
        limits=_limits(settings),
        calls_a_minute=settings.integer("RATE_LIMIT_DEFAULT_PER_MIN", 120, 1, _MOST),
        max_price_age_seconds=settings.integer(
            "RISK_MAX_PRICE_AGE_SECONDS", usual.max_price_age_seconds, 1, 86_400
        ),
        approve_each=_choice(settings, "EXECUTION_APPROVAL_MODE", ("auto", "approve_each"))
        != "auto",
        approval_seconds=settings.number(
            "APPROVAL_TTL_SECONDS", usual.approval_seconds, 0.1, 604_800
        ),
        halted_by_setting=_halted(settings),
        live=not settings.switch("PAPER_MODE", True),
        live_enabled=settings.switch("LIVE_TRADING_ENABLED", False),
        max_order_amount=None if most_shares < 0 else exact(most_shares),
        allowed_symbols=_allowed_symbols(settings),
        allowed_brokerages=_some_of(settings, "ALLOW_BROKERAGES", BROKERAGES),
        waived_rules=_some_of(settings, "RISK_WAIVE_RULES", WAIVABLE_RULES) or frozenset(),
    )


def _limits(settings: Settings) -> Limits:
    limits = _PROFILE_NAMES[_choice(settings, "RISK_PROFILE", tuple(_PROFILE_NAMES))]

    def percent(field: str) -> Decimal:
        usual = float(getattr(limits, field) * 100)
        return exact(settings.number(PERCENT_LIMITS[field], usual, 0.001, 100)) / 100

    return replace(
        limits,
        least_sentiment=exact(
            settings.number("RISK_MIN_SENTIMENT", float(limits.least_sentiment), -1, 1)
        ),
        orders_a_day=settings.integer("RISK_MAX_ORDERS_PER_DAY", limits.orders_a_day, 0, _MOST),
        **{field: percent(field) for field in PERCENT_LIMITS},
    )


def _halted(settings: Settings) -> bool:
    try:
        return settings.switch("TRADING_HALTED", False)
    except SettingsError:
        return True


def _choice(settings: Settings, name: str, choices: tuple[str, ...]) -> str:
    """The first choice is the default."""
    found = settings.find(name)
    if found and found.value.lower() not in choices:
        raise invalid(found, f"one of {', '.join(choices)}")
    return found.value.lower() if found else choices[0]


def _allowed_symbols(settings: Settings) -> frozenset[str] | None:
    found = settings.find("ALLOW_TICKERS")
    if found is None:
        return None
    symbols = [try_symbol(word) for word in _words(found.value)]
    if None in symbols:
        raise invalid(found, "symbols with commas between them, such as AAPL,MSFT")
    return frozenset(filter(None, symbols))


def _some_of(settings: Settings, name: str, choices: tuple[str, ...]) -> frozenset[str] | None:
    found = settings.find(name)
    if found is None:
        return None
    names = frozenset(_words(found.value.lower()))
    if not names <= set(choices):
        raise invalid(found, f"some of {', '.join(choices)}")
    return names


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;，]+", text)
