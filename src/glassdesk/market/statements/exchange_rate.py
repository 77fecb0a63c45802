"""Many Hong Kong companies report in yuan or US dollars, while their shares trade in HKD."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from glassdesk.core.errors import MarketDataError
from glassdesk.core.facts import Fact
from glassdesk.core.markets import HK
from glassdesk.core.symbols import market_of
from glassdesk.market.statements.figure import Unavailable
from glassdesk.market.view import MarketView

_OLDEST_RATE = timedelta(days=7)


def in_price_currency(view: MarketView, symbol: str, fact: Fact, reported: str, into: str) -> Fact:
    problem = f"The statements are in {reported} and the price is in {into}."
    if market_of(symbol) is not HK:  # a depositary receipt, for an unknown number of shares
        raise Unavailable(f"{problem} No exchange rate is applied.")
    for pair, power in ((f"{reported}{into}=X", 1), (f"{into}{reported}=X", -1)):
        with suppress(MarketDataError):
            rate = view.fixed(HK).quote(pair)  # the rate's own day ends eight hours later
            if rate.price > 0 and view.now(symbol) - rate.time <= _OLDEST_RATE:
                return replace(
                    fact,
                    value=fact.value * rate.price**power,
                    known_at=max(rate.time, fact.known_at or rate.time),
                    source=f"{fact.source}, {pair} at {rate.price:g} on {rate.day}",
                )
    raise Unavailable(f"{problem} Import or fetch a current rate of {reported}{into}=X.")
