"""What a rule is shown, and what it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from glassdesk.core.markets import Market
from glassdesk.core.symbols import currency_of, market_of
from glassdesk.trading.book import Book
from glassdesk.trading.marking import Valuation
from glassdesk.trading.money import ZERO
from glassdesk.trading.orders import OrderRequest
from glassdesk.trading.policy import Policy
from glassdesk.trading.prices import Recent
from glassdesk.trading.simulator import Fill, simulate


@dataclass(frozen=True)
class Situation:
    order: OrderRequest
    policy: Policy
    price: Decimal  # the market's, never one that the order carries
    price_day: date
    stale: str | None
    recent: Recent
    book: Book
    valuation: Valuation | None  # None for an exit, which must not depend on other holdings
    rate: Decimal  # from the symbol's currency into the account's
    pending_buys: Sequence[tuple[OrderRequest, Decimal]]  # other orders, each with its price
    orders_today: int
    whole_shares: bool = False  # the broker takes no fraction in this kind of order

    @property
    def market(self) -> Market:
        return market_of(self.order.symbol)

    @property
    def currency(self) -> str:
        return currency_of(self.order.symbol)

    @property
    def fill(self) -> Fill:
        order, costs = self.order, self.policy.costs
        return simulate(order.side, order.amount, self.price, costs, self.market, self.price_day)


@dataclass(frozen=True)
class Breach:
    rule: str
    message: str
    limit: object = None
    measured: object = None
    room: Decimal = ZERO  # the most shares that this rule would pass
    code: str = "risk_blocked"
    extra: Mapping[str, object] | None = None


Rule = Callable[[Situation], Breach | None]
