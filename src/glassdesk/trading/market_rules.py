"""What the exchange itself would refuse: odd lots, same-day sales and trades at a price limit."""

from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from glassdesk.core.markets import CN, HK
from glassdesk.core.symbols import market_of
from glassdesk.market.calendars import calendar_of
from glassdesk.trading.money import ONE, STEP, ZERO, floored, shown
from glassdesk.trading.situation import Breach, Rule, Situation

CODE = "market_rule"
_CN_TICK = Decimal("0.01")
_ST_LIMIT_RAISED = date(2026, 7, 6)
_CHINEXT_LIMIT_RAISED = date(2020, 8, 24)
_DAYS_WITHOUT_LIMIT = 5


class Lot(NamedTuple):
    least: Decimal
    step: Decimal

    def round_down(self, amount: Decimal) -> Decimal:
        return floored(amount, self.step) if amount >= self.least else ZERO


def lot_of(symbol: str, board_lot: int | None = None) -> Lot:
    market = market_of(symbol)
    if market is HK:
        return Lot(Decimal(board_lot or 1), Decimal(board_lot or 1))
    if market is not CN:
        return Lot(STEP, STEP)
    if symbol.startswith(("688", "689")):
        return Lot(Decimal(200), ONE)
    return Lot(Decimal(100), ONE if symbol.endswith(".BJ") else Decimal(100))


def price_limit_of(symbol: str, name: str, day: date) -> Decimal:
    """How far an A-share may move in a day."""
    if symbol.endswith(".BJ"):
        return Decimal("0.3")
    chinext = symbol.startswith("30") and day >= _CHINEXT_LIMIT_RAISED
    if chinext or symbol.startswith(("688", "689")):
        return Decimal("0.2")
    special_treatment = name.startswith(("ST", "*ST"))
    return Decimal("0.05" if special_treatment and day < _ST_LIMIT_RAISED else "0.1")


def whole_lots(s: Situation, amount: Decimal) -> Decimal:
    """`amount` if it can be traded, or else the lots in it. An odd remainder may be sold, whole."""
    if s.whole_shares:
        return floored(amount, ONE)
    lot = lot_of(s.order.symbol, s.recent.board_lot)
    kept = s.book.held(s.order.symbol) - amount
    leaves_lots = kept == 0 or (lot.step > 1 and kept > 0 and kept == lot.round_down(kept))
    return amount if s.order.side == "sell" and leaves_lots else lot.round_down(amount)


def lot_size(s: Situation) -> Breach | None:
    order, lot = s.order, lot_of(s.order.symbol, s.recent.board_lot)
    if whole_lots(s, order.amount) == order.amount:
        return None
    if s.whole_shares:
        kind = "market" if order.limit_price is None else "limit"
        message = f"This broker takes no fractional {kind} order: use whole shares."
        return Breach("lot_size", message, ONE, order.amount, whole_lots(s, order.amount), CODE)
    message = (
        f"{order.symbol} trades in lots: at least {shown(lot.least)} shares, in steps of "
        f"{shown(lot.step)}."
    )
    return Breach("lot_size", message, lot.step, order.amount, lot.round_down(order.amount), CODE)


def unchecked(s: Situation) -> list[str]:
    """What the exchange may refuse although these rules passed it."""
    notes = [calendar_of(s.market).warning(s.price_day)]
    if s.market is HK and s.recent.board_lot is None:
        notes.append(
            f"The board lot of {s.order.symbol} is unknown, so any whole number of shares passes. "
            "Tushare, AKShare or an imported list of companies can give it."
        )
    return [note for note in notes if note]


def same_day_sale(s: Situation) -> Breach | None:
    position = s.book.positions.get(s.order.symbol)
    if (
        s.market is not CN
        or s.order.side == "buy"
        or not position
        or position.bought_on != s.price_day
    ):
        return None
    free = position.amount - position.bought_that_day
    if s.order.amount <= free:
        return None
    message = (
        f"T+1: A-shares bought today can be sold from the next session. {shown(free)} can now."
    )
    return Breach("t_plus_one", message, free, s.order.amount, free, CODE)


def price_limit(s: Situation) -> Breach | None:
    """At its limit a stock has a queue on one side, and a simulated order would not be reached."""
    closes = s.recent.closes
    if s.market is not CN or not closes:
        return None
    direction = 1 if s.order.side == "buy" else -1
    band = price_limit_of(s.order.symbol, s.recent.name, s.price_day)
    edge = (closes[-1] * (ONE + direction * band)).quantize(_CN_TICK, ROUND_HALF_UP)
    beyond = (s.price - edge) * direction
    newly_listed = len(closes) < _DAYS_WITHOUT_LIMIT and beyond > _CN_TICK
    if beyond < 0 or newly_listed:
        return None
    message = (
        f"{s.order.symbol} is at its {'upper' if direction > 0 else 'lower'} price limit of {edge} "
        f"({band:.0%}), where a {s.order.side} does not fill."
    )
    return Breach("price_limit", message, edge, s.price, code=CODE)


def volume_cap(s: Situation) -> Breach | None:
    cap, average = s.policy.costs.volume_cap, s.recent.average_volume
    if cap is None or average is None:
        return None
    already = s.book.traded_today.get(s.order.symbol, ZERO)
    if already + s.order.amount <= cap * average:
        return None
    share = (already + s.order.amount) / average
    message = f"Today's trades would be {share:.2%} of average volume, and the cap is {cap:.2%}."
    return Breach("volume_cap", message, cap, share, max(cap * average - already, ZERO), CODE)


MARKET_RULES: tuple[Rule, ...] = (price_limit, same_day_sale, lot_size, volume_cap)
