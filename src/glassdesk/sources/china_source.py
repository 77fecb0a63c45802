"""Which requests a mainland vendor serves, and how an empty or odd reply fails."""

from abc import ABC, abstractmethod

from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import CN, HK
from glassdesk.core.records import DAILY, Batch
from glassdesk.core.sourcing import Need, Request
from glassdesk.sources import china
from glassdesk.sources.shapes import expecting


class ChinaSource(ABC):
    name: str

    def offers(self, request: Request) -> bool:
        need, key = request.need, request.key
        if need is Need.MARKET_LISTINGS:
            return key in (CN.code, HK.code)
        if need is Need.BOARD_LOT:
            return china.is_hong_kong_stock(key) and not request.clock.pinned
        if need is Need.PRICES and (china.is_mainland_index(key) or key == china.HANG_SENG):
            return request.timeframe == DAILY
        reported = (Need.PRICES, Need.FINANCIALS, Need.HOLDERS, Need.PRODUCTS)
        return need in reported and china.is_a_share(key)

    def fetch(self, request: Request) -> Batch:
        wanted, key = f"{request.need} for {request.key}", request.key
        batch = Batch(self.name)
        with expecting(f"the {wanted}", f"The reply of {self.name}"):
            match request.need:
                case Need.MARKET_LISTINGS:
                    self._listings(batch, key)
                case Need.BOARD_LOT:
                    self._board_lot(batch, key)
                case Need.PRICES:
                    self._prices(batch, request)
                case Need.FINANCIALS:
                    self._financials(batch, key)
                case Need.HOLDERS:
                    self._holders(batch, key)
                case _:
                    self._products(batch, key)
        bars = any(series.bars for series in batch.prices)
        if not (bars or batch.listings or batch.filing_facts or batch.snapshots):
            raise MarketDataError(f"{self.name} has no {wanted}.")
        return batch

    @abstractmethod
    def _listings(self, batch: Batch, market: str) -> None: ...

    @abstractmethod
    def _board_lot(self, batch: Batch, symbol: str) -> None: ...

    @abstractmethod
    def _prices(self, batch: Batch, request: Request) -> None: ...

    @abstractmethod
    def _financials(self, batch: Batch, symbol: str) -> None: ...

    @abstractmethod
    def _holders(self, batch: Batch, symbol: str) -> None: ...

    @abstractmethod
    def _products(self, batch: Batch, symbol: str) -> None: ...
