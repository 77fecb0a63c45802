"""An invented market with round prices, and the trading tools on it."""

from datetime import date

from glassdesk.app import App
from glassdesk.core.markets import CN, CRYPTO, US
from glassdesk.core.records import Bar, Basis, Batch, PriceSeries
from glassdesk.core.symbols import market_of
from glassdesk.market.calendars import calendar_of
from glassdesk.market.ingest import ingest
from glassdesk.settings import Settings
from glassdesk.tools.catalogue import find_tool

MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY = (
    date(2025, 7, day) for day in range(14, 21)
)


class Floor:
    """Tools at a pinned clock that the test moves. None is real time."""

    def __init__(self, clock=MONDAY, **settings):
        self.clock = clock
        self.app = App(Settings.load(settings))

    def at(self, clock):
        self.clock = clock
        return self

    def store(self, **records):
        ingest(self.app.store, [Batch("a test", **records)])

    def prices(self, symbol, *closes, first=MONDAY, basis=Basis.TRADED):
        """One close a session from `first`, after a week at the first of them."""
        market = market_of(symbol)
        calendar = calendar_of(market if market in (CN, CRYPTO) else US)
        earlier = calendar.sessions(date.fromordinal(first.toordinal() - 9), first)[:-1]
        days = earlier + calendar.sessions(first, date.fromordinal(first.toordinal() + 90))
        closes = [closes[0]] * len(earlier) + list(closes)
        bars = [Bar(day, c, c, c, c, 1e6) for day, c in zip(days, closes, strict=False)]
        self.store(prices=[PriceSeries(symbol, bars, basis)])

    @property
    def desk(self):
        return self.app.desk(self.clock and str(self.clock))

    def call(self, tool, **arguments):
        context = self.app.tool_context(self.clock and str(self.clock), "an agent")
        return find_tool(tool).call(context, arguments)

    def data(self, tool, **arguments):
        answer = self.call(tool, **arguments)
        assert answer["ok"], answer["error"]
        return answer["data"]

    def deposit(self, amount=100_000, asset="USD"):
        return self.data("deposit_paper_funds", asset=asset, amount=amount)

    def order(self, side, amount, symbol="ACME", **more):
        return self.call("place_market_order", symbol=symbol, side=side, amount=amount, **more)

    def trade(self, side, amount, symbol="ACME", **more):
        return self.data("place_market_order", symbol=symbol, side=side, amount=amount, **more)

    def refusal(self, side, amount, symbol="ACME", **more):
        """The error's code and message beside its data."""
        answer = self.order(side, amount, symbol, **more)
        assert not answer["ok"], answer["data"]
        return answer["error"] | answer["error"]["data"]

    def portfolio(self):
        return self.data("get_portfolio")

    def held(self):
        return {each["symbol"]: each["amount"] for each in self.portfolio()["positions"]}


def all_in(**settings):
    """A floor whose size limits let one order take the whole account."""
    return Floor(RISK_MAX_ORDER_PCT="100", RISK_MAX_POSITION_PCT="100", **settings)
