"""Alpha Vantage's replies, whether fetched or saved in a file."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.markets import US
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS, Article
from glassdesk.core.symbols import market_of, try_symbol
from glassdesk.sources.headlines import headline

META = "Meta Data"
NOTICES = ("Error Message", "Information", "Note")
_SERIES_KEY = re.compile(r"Time Series (?:Crypto )?\((?:(?:Digital Currency )?Daily|(\d\d?)min)\)")
_TIMEFRAMES = {seconds // 60: timeframe for timeframe, seconds in TIMEFRAME_SECONDS.items()}


def is_series(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get(META), dict)


def unnumbered(fields: dict[str, Any]) -> dict[str, Any]:
    """`3. Last Refreshed` becomes `lastrefreshed`. The numbers differ between series."""
    return {re.sub(r"^[\d.]+|[\W_]", "", key.casefold()): value for key, value in fields.items()}


def bars_in(document: dict[str, Any]) -> tuple[str, dict[str, Any]] | None:
    """The timeframe and the bars by their time, if the series is daily or intraday."""
    for key, bars in document.items():
        if (match := _SERIES_KEY.fullmatch(key)) and isinstance(bars, dict):
            timeframe = _TIMEFRAMES.get(int(match[1])) if match[1] else DAILY
            if timeframe:
                return timeframe, bars
    return None


def unfinished_day(meta: dict[str, Any], timeframe: str) -> str | None:
    """The day whose bar was still open when a daily series was saved, if its time shows that."""
    try:
        saved = datetime.strptime(str(meta.get("lastrefreshed")), "%Y-%m-%d %H:%M:%S")  # noqa: DTZ007
    except ValueError:
        return None
    symbol = try_symbol(str(meta.get("symbol"))) or ""
    trading = meta.get("timezone") == "UTC" or saved.time() < market_of(symbol).closes
    return str(saved.date()) if timeframe == DAILY and trading else None


def article(symbol: str, item: dict[str, Any]) -> Article | None:
    """The time has no zone. Of the two it may be in, New York's is later than UTC, and so safe."""
    try:
        stamp = datetime.strptime(str(item.get("time_published")), "%Y%m%dT%H%M%S")  # noqa: DTZ007
    except ValueError:
        return None
    published = min(stamp.replace(tzinfo=US.zone), utc_now())
    publisher, url, summary = (item.get(name) or "" for name in ("source", "url", "summary"))
    return headline(symbol, item["title"] or "", published, publisher, url, summary)


def tagged_symbols(item: dict[str, Any]) -> Iterator[str]:
    """Currencies are left out."""
    for tag in item.get("ticker_sentiment") or ():
        kind, _, code = tag["ticker"].rpartition(":")
        if kind in ("", "CRYPTO") and (symbol := try_symbol(f"{code}-USD" if kind else code)):
            yield symbol
