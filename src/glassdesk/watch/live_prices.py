"""The latest prices of what is held or watched, each with its age."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from glassdesk.core.envelope import failure
from glassdesk.core.errors import GlassdeskError
from glassdesk.tools.definition import ToolContext
from glassdesk.tools.market import get_stock_price
from glassdesk.trading.desk import OrderDesk
from glassdesk.trading.overview import held_symbols
from glassdesk.watch.watchlist import Watchlist

MOST_SYMBOLS = 50
_KEPT = ("symbol", "price", "currency", "time", "change_pct", "source")


def followed_symbols(desk: OrderDesk) -> list[str]:
    """Holdings first, since only so many are followed."""
    watched = (entry.symbol for entry in Watchlist(desk.account.store).entries())
    return list(dict.fromkeys((*held_symbols(desk), *watched)))[:MOST_SYMBOLS]


def live_prices(context: ToolContext, symbols: Sequence[str]) -> list[dict[str, Any]]:
    """One that cannot be read has an `error` in place of a price."""
    return [_price(context, symbol) for symbol in symbols]


def _price(context: ToolContext, symbol: str) -> dict[str, Any]:
    try:
        price = get_stock_price.function(context, symbol)
    except GlassdeskError as error:
        return {"symbol": symbol, "price": None, "error": failure(error)["error"]}
    age = context.view.now() - datetime.fromisoformat(price["time"])
    return {name: price[name] for name in _KEPT} | {"age_seconds": max(int(age.total_seconds()), 0)}
