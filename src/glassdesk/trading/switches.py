"""The rules that need no price: the halt, the rate limit, live switches and allowed lists."""

from datetime import datetime

from sqlalchemy import Connection, delete, select

from glassdesk.core.brokerages import UNCHOSEN
from glassdesk.core.markets import OTHER
from glassdesk.core.secrets import redact
from glassdesk.core.symbols import is_index, market_of
from glassdesk.core.text import one_line
from glassdesk.store.database import Store, upsert
from glassdesk.store.schema import properties
from glassdesk.trading import audit
from glassdesk.trading.counters import Counters
from glassdesk.trading.guard import refusal
from glassdesk.trading.policy import Policy
from glassdesk.trading.situation import Breach

MAX_REASON = 2000  # a longer one is cut, since a halt must never be refused
HALTED_BY_SETTING = "TRADING_HALTED is set to something other than false."
_HALT = "halt"
_HALT_REASON = select(properties.c.value).where(properties.c.name == _HALT)


def halt(store: Store, reason: str, by: str) -> None:
    """Orders read this inside their own transaction, so none fills after it returns."""
    reason = one_line(redact(reason), MAX_REASON)
    with store.write() as connection:
        upsert(connection, properties, [{"name": _HALT, "value": reason}])
        audit.append(connection, [{"event": "halt", "by": by, "reason": reason}])


def unhalt(store: Store, by: str) -> None:
    with store.write() as connection:
        if connection.execute(delete(properties).where(properties.c.name == _HALT)).rowcount:
            audit.append(connection, [{"event": "unhalt", "by": by}])


def halt_reason(connection: Connection, policy: Policy) -> str | None:
    if policy.halted_by_setting:
        return HALTED_BY_SETTING
    reason: str | None = connection.scalar(_HALT_REASON) if policy.obeys_halt else None
    return reason


def check_halt(connection: Connection, policy: Policy) -> None:
    if (reason := halt_reason(connection, policy)) is not None:
        message = f"Trading is halted, and only the operator can lift that. {reason}"
        raise refusal(Breach("halt", message, code="trading_halted"))


def count_call(counters: Counters, policy: Policy, now: datetime) -> None:
    if policy.calls_a_minute is None:
        return
    calls = counters.calls_in_window(now)
    if calls >= policy.calls_a_minute:
        wait = counters.seconds_to_wait(now)
        message = f"The limit is {policy.calls_a_minute} order calls a minute. Wait {wait} s."
        extra = {"retry_after_seconds": wait}
        limit = policy.calls_a_minute
        raise refusal(
            Breach("rate_limit", message, limit, calls + 1, code="rate_limited", extra=extra)
        )
    counters.count_call(now)


def check_symbol(symbol: str, policy: Policy) -> None:
    if policy.allowed_symbols is not None and symbol not in policy.allowed_symbols:
        message = f"{symbol} is not among the symbols that this account may trade."
        allowed = sorted(policy.allowed_symbols)[:50]
        raise refusal(Breach("allow_tickers", message, allowed, symbol, code="ticker_not_allowed"))
    if is_index(symbol) or market_of(symbol) is OTHER:
        message = (
            f"{symbol} cannot be traded: orders take US, A-share, Hong Kong and crypto symbols, "
            "and no index."
        )
        raise refusal(Breach("market", message, measured=symbol, code="invalid_request"))


def check_live(policy: Policy, brokerage: str, *, clock_pinned: bool) -> None:
    """Live mode never falls back to paper."""
    if not policy.live:
        return
    if not policy.live_enabled or clock_pinned:
        cause = (
            "LIVE_TRADING_ENABLED is not true" if not policy.live_enabled else "the clock is pinned"
        )
        message = f"PAPER_MODE is false, but {cause}. Nothing was sent."
        raise refusal(Breach("live_trading", message, code="live_trading_disabled"))
    allowed = policy.allowed_brokerages
    if allowed is not None and brokerage not in (*allowed, UNCHOSEN):  # which no broker answers to
        message = f"{brokerage} is not in ALLOW_BROKERAGES. Nothing was sent."
        raise refusal(Breach("allow_brokerages", message, code="brokerage_not_allowed"))
