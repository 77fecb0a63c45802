"""Which symbols a contest trades, and the index that it is measured against."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from glassdesk.arena.config import Config, wrong
from glassdesk.core.clock import Clock
from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import US
from glassdesk.core.symbols import currency_of, is_index
from glassdesk.market.universe import nasdaq100
from glassdesk.market.view import MarketView

ViewAt = Callable[[Clock], MarketView]


@dataclass(frozen=True)
class Universe:
    config: Config
    view_at: ViewAt
    fixed: tuple[str, ...] | None  # None follows the NASDAQ-100
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, config: Config, view_at: ViewAt, view: MarketView) -> "Universe":
        if config.symbols:
            if index := next(filter(is_index, config.symbols), None):
                raise wrong("symbols", f"{index} is an index. Name it as `benchmark`.")
            return cls(config, view_at, tuple(dict.fromkeys(config.symbols)))
        if config.exchange is US and not view.fictional:
            return cls(config, view_at, None)
        stored = [s for s in view.symbols(config.exchange, config.bar_size) if not is_index(s)]
        if not stored:
            raise MarketDataError(
                f"No {config.bar_size} prices of the market {config.exchange.code!r} are stored. "
                "Add some with `glassdesk data import`, or list `symbols` in the config."
            )
        if view.fictional:
            stored = [symbol for symbol in stored if symbol not in view.benchmarks(symbol)]
        currency = Counter(map(currency_of, stored)).most_common(1)[0][0]
        others = [symbol for symbol in stored if currency_of(symbol) != currency]
        notes = [f"Left out, as they do not trade in {currency}: {', '.join(others)}."]
        kept = tuple(symbol for symbol in stored if symbol not in others)
        return cls(config, view_at, kept, tuple(notes if others else ()))

    def on(self, day: date) -> tuple[tuple[str, ...], str | None]:
        """The members at that day's open, and any doubt about them."""
        if self.fixed is not None:
            return self.fixed, None
        members = nasdaq100(self.view_at(Clock(US.at(day, US.opens))))
        return tuple(members.symbols), members.warning

    def benchmarks(self, view: MarketView, member: str) -> list[str]:
        """Best first."""
        if self.config.benchmark:
            return [self.config.benchmark]
        usual = view.benchmarks(member)
        ordered = ("QQQ", "^NDX", *usual) if self.fixed is None else usual
        return [s for s in dict.fromkeys(ordered) if currency_of(s) == currency_of(member)]
