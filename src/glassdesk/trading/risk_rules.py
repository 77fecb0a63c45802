"""The risk limits. They apply to new exposure only: selling what is held skips them all."""

from collections.abc import Callable
from decimal import Decimal

from glassdesk.trading.marking import Valuation
from glassdesk.trading.money import ONE, ZERO, exact
from glassdesk.trading.policy import Limits
from glassdesk.trading.situation import Breach, Situation

KNIFE_CLOSES = 4  # the latest price counts as one
_ONLY_EXITS = "No new exposure; selling what is held is still allowed."

RiskRule = Callable[[Situation, Limits, Valuation], Breach | None]


def unpriced_position(s: Situation, limits: Limits, account: Valuation) -> Breach | None:
    if not account.unpriced:
        return None
    problem = next(iter(account.unpriced.values()))
    message = f"The account cannot be valued. {problem} {_ONLY_EXITS}"
    return Breach("unpriced_position", message, 0, len(account.unpriced))


def drawdown(s: Situation, limits: Limits, account: Valuation) -> Breach | None:
    return drawdown_breach(limits, account)


def drawdown_breach(limits: Limits, account: Valuation) -> Breach | None:
    if _measured(account.drawdown) < limits.drawdown:
        return None
    message = (
        f"The account is {account.drawdown:.2%} below its peak, and the limit is "
        f"{limits.drawdown:.2%}. {_ONLY_EXITS}"
    )
    return Breach("drawdown", message, limits.drawdown, account.drawdown)


def daily_loss(s: Situation, limits: Limits, account: Valuation) -> Breach | None:
    return daily_loss_breach(limits, account)


def daily_loss_breach(limits: Limits, account: Valuation) -> Breach | None:
    loss = -account.daily_return
    if _measured(loss) < limits.daily_loss:
        return None
    message = (
        f"The account has lost {loss:.2%} today, and the limit is {limits.daily_loss:.2%}. "
        f"{_ONLY_EXITS} The count starts again with the next session."
    )
    return Breach("daily_loss", message, limits.daily_loss, loss)


def falling_knife(s: Situation, limits: Limits, account: Valuation) -> Breach | None:
    return knife_breach(s.order.symbol, [*s.recent.closes, s.price], limits)


def knife_breach(symbol: str, closes: list[Decimal], limits: Limits) -> Breach | None:
    fall = knife_fall(closes[-KNIFE_CLOSES:])
    if fall < limits.falling_knife:
        return None
    message = (
        f"Falling knife: {symbol} is {fall:.2%} below the highest of its last "
        f"{KNIFE_CLOSES} closes and still at their low. The limit is {limits.falling_knife:.2%}."
    )
    return Breach("falling_knife", message, limits.falling_knife, fall)


def knife_fall(closes: list[Decimal]) -> Decimal:
    """How far the last close lies below the highest, or zero if it is not the lowest."""
    return ONE - closes[-1] / max(closes) if closes[-1] == min(closes) else ZERO


def own_reading(s: Situation, limits: Limits, account: Valuation) -> Breach | None:
    score = s.order.sentiment_score
    if score is None or exact(score) >= limits.least_sentiment:
        return None
    message = f"Your own sentiment_score is {score:g}, below {limits.least_sentiment}: no buy."
    return Breach("sentiment", message, limits.least_sentiment, score)


def daily_orders(s: Situation, limits: Limits, account: Valuation) -> Breach | None:
    if s.orders_today < limits.orders_a_day:
        return None
    message = f"The limit of {limits.orders_a_day} orders a day is reached. {_ONLY_EXITS}"
    return Breach("daily_orders", message, limits.orders_a_day, s.orders_today + 1)


def order_size(s: Situation, limits: Limits, account: Valuation) -> Breach | None:
    return _share_of_equity("order_size", "The order is", ZERO, limits.order_size, s, account)


def position_size(s: Situation, limits: Limits, account: Valuation) -> Breach | None:
    symbol = s.order.symbol
    pending = sum(order.amount for order, _ in s.pending_buys if order.symbol == symbol)
    what = f"With this order{' and those pending' * bool(pending)}, {symbol} would be"
    already = s.book.held(symbol) + pending
    return _share_of_equity("position_size", what, already, limits.position_size, s, account)


def _share_of_equity(
    rule: str, what: str, already: Decimal, limit: Decimal, s: Situation, account: Valuation
) -> Breach | None:
    each = s.price * s.rate
    if not account.equity or (already + s.order.amount) * each <= limit * account.equity:
        return None  # an empty account is told that it has no funds
    share = (already + s.order.amount) * each / account.equity
    message = f"{what} {share:.2%} of equity, and the limit is {limit:.2%}."
    return Breach(rule, message, limit, share, max(limit * account.equity / each - already, ZERO))


def _measured(fraction: Decimal) -> Decimal:
    """A deposit leaves the unit value the same but for its last digits, which must end no halt."""
    return round(fraction, 15)


# Rules that no smaller order could pass come first, so that they are the ones named.
RISK_RULES: tuple[RiskRule, ...] = (
    falling_knife,
    unpriced_position,
    drawdown,
    daily_loss,
    own_reading,
    daily_orders,
    order_size,
    position_size,
)
