"""Tushare Pro's wire format: one POST for each page of a table."""

from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.secrets import redact, register_secret
from glassdesk.core.text import one_line
from glassdesk.sources.china import Row
from glassdesk.sources.failures import NeedsSetting
from glassdesk.sources.http import Limits, Vendor
from glassdesk.sources.network import Network

NAME = "Tushare"
LIMITS = Limits(interval=0.3)  # 200 calls a minute
MOST_PAGES = 12
_QUOTA_WORDS = ("每分钟", "每小时", "每天", "频率")


class TushareApi:
    def __init__(
        self, network: Network, base_url: str | None, token: str | None, limits: Limits
    ) -> None:
        register_secret(token)
        self._url = base_url or "https://api.tushare.pro"
        self._token = token
        self._vendor = Vendor(NAME, "TUSHARE_BASE_URL", network, limits)

    def table(self, api: str, fields: str, **params: str) -> list[Row]:
        """Every page of it. `fields` are separated by spaces, and each must come back."""
        rows: list[Row] = []
        for _ in range(MOST_PAGES):
            page = self._page(api, fields, params | {"offset": len(rows)} if rows else params)
            if absent := [name for name in fields.split() if name not in page["fields"]]:
                raise KeyError(absent[0])
            rows += [dict(zip(page["fields"], item, strict=True)) for item in page["items"]]
            if not (page.get("has_more") and page["items"]):
                return rows
        raise MarketDataError(f"{NAME}'s {api} runs past {MOST_PAGES} pages, so none was stored.")

    def _page(self, api: str, fields: str, params: dict[str, Any]) -> Any:
        if not self._token:
            raise NeedsSetting(f"{NAME} needs TUSHARE_TOKEN.")
        body = {"api_name": api, "token": self._token, "params": params}
        reply = self._vendor.post(self._url, json=body | {"fields": fields.replace(" ", ",")})
        answer = self._vendor.json(reply, f"table {api}")
        if answer["code"] != 0:
            raise _refusal(api, one_line(redact(str(answer.get("msg") or answer["code"])), 200))
        return answer["data"]


def _refusal(api: str, said: str) -> MarketDataError:
    """Refusals come as HTTP 200, and one code covers both a quota and a lack of points."""
    if "token" in said.casefold():
        return NeedsSetting(f"{NAME} refused TUSHARE_TOKEN ({said}).")
    if any(word in said for word in _QUOTA_WORDS):
        return MarketDataError(f"{NAME}'s quota for {api} is used up ({said}). Try again later.")
    if "权限" in said or "积分" in said:
        return NeedsSetting(f"This {NAME} account has too few points for {api} ({said}).")
    return MarketDataError(f"{NAME} refused {api} ({said}).")
