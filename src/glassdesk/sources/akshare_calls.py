"""Calls AKShare, an optional package whose scrapers set no time limit and raise anything."""

import importlib

from glassdesk.core.errors import MarketDataError
from glassdesk.core.threads import within
from glassdesk.sources.china import Row
from glassdesk.sources.failures import NeedsSetting, Unreachable

NAME = "AKShare"
TIME_LIMIT = 120.0
MOST_ROWS = 200_000


def table(function: str, **arguments: str) -> list[Row]:
    try:
        scrape = getattr(importlib.import_module("akshare"), function)
    except ImportError:
        raise NeedsSetting(f"{NAME} is not installed: it is the extra `akshare`.") from None
    except AttributeError:
        raise NeedsSetting(f"This {NAME} has no {function}. Upgrade it.") from None
    try:
        frame = within(TIME_LIMIT, lambda: scrape(**arguments))
    except OSError:  # also a timeout, and every error of `requests`
        raise Unreachable(f"{NAME} got no usable answer from the site behind {function}.") from None
    except Exception as error:
        raise MarketDataError(
            f"{NAME}'s {function} failed ({type(error).__name__}). The site has no such data, or "
            "has changed: upgrade the package."
        ) from None
    if len(frame) > MOST_ROWS:
        raise MarketDataError(f"{NAME}'s {function} gave over {MOST_ROWS:,} rows, too many.")
    return list(frame.to_dict("records"))
