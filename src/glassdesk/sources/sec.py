"""SEC EDGAR: the ticker list, company facts and lists of filings."""

import re
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import Batch
from glassdesk.core.sourcing import Need, Request
from glassdesk.core.text import one_line
from glassdesk.sources import sec_payloads
from glassdesk.sources.failures import NeedsSetting
from glassdesk.sources.http import USER_AGENT, Limits, Vendor
from glassdesk.sources.network import Network
from glassdesk.sources.shapes import expecting

LIMITS = Limits(interval=0.125, rest=600)  # it allows ten a second, and blocks for ten minutes
MAX_OLDER_PAGES = 30
_CIK = re.compile(r"[0-9]{1,10}")
_PAGE_NAME = re.compile(r"CIK[0-9]{10}-submissions-[0-9]{1,4}\.json")


class Sec:
    name = "SEC EDGAR"

    def __init__(
        self,
        network: Network,
        base_url: str | None = None,
        user_agent: str | None = None,
        limits: Limits = LIMITS,
    ) -> None:
        self._www = base_url or "https://www.sec.gov"
        self._data = base_url or "https://data.sec.gov"
        agent = one_line(user_agent or USER_AGENT, 200).encode("ascii", "replace").decode()
        self._vendor = Vendor(self.name, "SEC_BASE_URL", network, limits, agent)

    def offers(self, request: Request) -> bool:
        if request.need is Need.LISTINGS:
            return not request.key
        filed = request.need in (Need.FINANCIALS, Need.FILINGS)
        return filed and _CIK.fullmatch(request.filer or "") is not None

    def fetch(self, request: Request) -> Batch:
        if request.need is Need.LISTINGS:
            payload = self._get(f"{self._www}/files/company_tickers.json", "ticker list")
            return sec_payloads.parse_tickers(payload, self.name)
        file = f"CIK{request.filer:0>10}.json"
        if request.need is Need.FILINGS:
            return self._filings(file, request)
        what = f"company facts for {request.key}"
        payload = self._get(f"{self._data}/api/xbrl/companyfacts/{file}", what)
        batch = sec_payloads.parse_company_facts(payload, self.name)
        if not batch.filing_facts:
            raise MarketDataError(f"{self.name} has no {what}.")
        return batch

    def _filings(self, file: str, request: Request) -> Batch:
        what = f"filings for {request.key}"
        payload = self._get(f"{self._data}/submissions/{file}", what)
        batch = sec_payloads.parse_submissions(payload, self.name)
        for name in self._older_pages(payload, request.clock.today().year):
            page = self._get(f"{self._data}/submissions/{name}", what)
            batch.filings += sec_payloads.parse_filings_page(page, str(request.filer), self.name)
        if not batch.filings:
            raise MarketDataError(f"{self.name} has no {what}.")
        return batch

    def _older_pages(self, payload: Any, year: int) -> list[str]:
        """The pages that reach into the clock's year or the one before."""
        with expecting("SEC submissions", self.name):
            return [
                page["name"]
                for page in payload["filings"].get("files") or ()
                if int(page["filingFrom"][:4]) <= year <= int(page["filingTo"][:4]) + 1
                and _PAGE_NAME.fullmatch(page["name"])
            ][:MAX_OLDER_PAGES]

    def _get(self, url: str, what: str) -> Any:
        reply = self._vendor.get(url)
        if reply.status_code == 403:
            raise NeedsSetting(
                f"{self.name} refused the request (HTTP 403). Set SEC_USER_AGENT to your name and "
                "email address, as the SEC asks. If it is set, wait ten minutes."
            )
        return self._vendor.json(reply, what)
