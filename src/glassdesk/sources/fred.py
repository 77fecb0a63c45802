"""FRED's macro series, with the day on which each value was published."""

import json
import re
from datetime import date, timedelta
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import Batch
from glassdesk.core.secrets import MASK, register_secret
from glassdesk.core.sourcing import Need, Request
from glassdesk.core.text import one_line
from glassdesk.sources.failures import NeedsSetting
from glassdesk.sources.fred_payloads import parse_observations
from glassdesk.sources.http import Limits, Reply, Vendor
from glassdesk.sources.network import Network
from glassdesk.sources.shapes import expecting

LIMITS = Limits(interval=0.5)
YEARS_OF_HISTORY = 10
MAX_PAGES = 10
_SERIES_ID = re.compile(r"[A-Za-z0-9_]{1,40}")


class Fred:
    name = "FRED"

    def __init__(
        self,
        network: Network,
        base_url: str | None = None,
        key: str | None = None,
        limits: Limits = LIMITS,
    ) -> None:
        self._url = f"{base_url or 'https://api.stlouisfed.org'}/fred/series/observations"
        self._key = key or ""
        self._vendor = Vendor(self.name, "FRED_BASE_URL", network, limits)
        register_secret(key)

    def offers(self, request: Request) -> bool:
        return request.need is Need.MACRO and _SERIES_ID.fullmatch(request.key) is not None

    def fetch(self, request: Request) -> Batch:
        if not self._key:
            raise NeedsSetting(
                "Set FRED_API_KEY (the key is free) to fetch it, or add it with "
                "`glassdesk data import`."
            )
        batch, window = Batch(self.name), _window(request.clock.today().year)
        for _ in range(MAX_PAGES):
            payload = self._page(request.key, window, len(batch.observations))
            page = parse_observations(payload, request.key, self.name).observations
            if not page:
                raise MarketDataError(f"{self.name} has no values of {request.key} for that time.")
            batch.observations += page
            with expecting("FRED observations", self.name):
                if len(batch.observations) >= int(payload.get("count", 0)):
                    return batch
        raise MarketDataError(f"{request.key} has too many values to fetch from {self.name}.")

    def _page(self, series_id: str, window: dict[str, str], offset: int) -> Any:
        query = {"series_id": series_id, "api_key": self._key, "file_type": "json", **window}
        reply = self._vendor.get(self._url, {**query, "offset": offset})
        if reply.status_code != 200 and (message := self._error_message(reply)):
            if "api_key" in message:
                raise NeedsSetting(f"{self.name} refused FRED_API_KEY. Check the key.")
            if "ALFRED" in message:
                raise MarketDataError(
                    f"{self.name} has no vintage of {series_id} that old, and today's revised "
                    "values are not used instead. Add a file with `glassdesk data import`."
                )
            raise MarketDataError(f"{self.name} refused {series_id}: {message}")
        return self._vendor.json(reply, f"series {series_id}")

    def _error_message(self, reply: Reply) -> str:
        try:
            return one_line(
                json.loads(reply.content)["error_message"].replace(self._key, MASK), 200
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            return ""


def _window(year: int) -> dict[str, str]:
    """Two years of vintages: FRED caps their number, and a daily series has one each day."""
    last = date(year, 12, 31)
    is_over = last < utc_now().date() - timedelta(days=1)  # FRED refuses other future dates
    return {
        "realtime_start": f"{year - 1}-01-01",
        "realtime_end": str(last if is_over else date.max),
        "observation_start": f"{year - YEARS_OF_HISTORY}-01-01",
    }
