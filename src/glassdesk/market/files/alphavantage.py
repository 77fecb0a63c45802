"""Alpha Vantage's time series replies."""

from typing import Any

from glassdesk.core.records import Basis
from glassdesk.market.files.headings import heading_key
from glassdesk.market.files.prices import holds_prices, read_prices
from glassdesk.market.files.reading import BadFile, Reading, UnknownKind
from glassdesk.market.files.table import table_from_records

_DAILY = "Time Series (Daily)"


def holds_time_series(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("Meta Data"), dict)


def read_time_series(document: dict[str, Any], reading: Reading) -> None:
    days = document.get(_DAILY)
    if not isinstance(days, dict):
        raise UnknownKind("Of Alpha Vantage's series, only the daily one is read.")
    meta = {heading_key(key): value for key, value in document["Meta Data"].items()}
    table = table_from_records(
        [
            {"date": day, "symbol": meta.get("symbol"), **(bar if isinstance(bar, dict) else {})}
            for day, bar in days.items()
        ]
    )
    if not holds_prices(table):
        raise BadFile(f'Its "{_DAILY}" holds no closes.')
    read_prices(table, reading, Basis.TRADED)
