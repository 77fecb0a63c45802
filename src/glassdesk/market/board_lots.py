"""How many shares make a lot in Hong Kong, where each stock has its own."""

from glassdesk.core.markets import HK
from glassdesk.core.records import BOARD_LOT
from glassdesk.core.sourcing import Need
from glassdesk.core.symbols import market_of
from glassdesk.market.view import MarketView


def board_lot(view: MarketView, symbol: str) -> int | None:
    """Lots change, so one counts only from when it was looked up or imported."""
    if market_of(symbol) is not HK:
        return None
    view.refresh(Need.BOARD_LOT, symbol)
    found = view.snapshot(symbol, BOARD_LOT)
    return int(found.payload["shares"]) if found else None
