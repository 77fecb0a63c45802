"""What a symbol stands for."""

from dataclasses import dataclass

from glassdesk.core.markets import Market
from glassdesk.core.symbols import market_of


@dataclass(frozen=True)
class Instrument:
    """Listings carry no dates, so in a replay these are today's name and industry."""

    symbol: str
    name: str | None = None
    exchange: str | None = None
    currency: str | None = None
    industry: str | None = None
    filer: str | None = None  # whose filings describe it: an SEC CIK without leading zeros
    fictional: bool = False

    @property
    def market(self) -> Market:
        return market_of(self.symbol)

    @property
    def label(self) -> str:
        return f"{self.name} ({self.symbol})" if self.name else self.symbol
