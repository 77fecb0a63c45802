"""SEC EDGAR: the ticker list, company facts, lists of filings, 10-Ks and Form 4s."""

import re
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.records import Batch, Filing
from glassdesk.core.sourcing import Need, Request
from glassdesk.core.text import decode_text, one_line
from glassdesk.sources import sec_payloads
from glassdesk.sources.failures import NeedsSetting
from glassdesk.sources.http import USER_AGENT, Limits, Reply, Vendor
from glassdesk.sources.network import Network
from glassdesk.sources.shapes import expecting

LIMITS = Limits(interval=0.125, rest=600)  # it allows ten a second, and blocks for ten minutes
MAX_OLDER_PAGES = 30
_CIK = re.compile(r"[0-9]{1,10}")
_ACCESSION = re.compile(r"[0-9]{10}-[0-9]{2}-[0-9]{6}")
_DOCUMENT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,200}\.(xml|html?)")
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
        filed = request.need in (Need.FINANCIALS, Need.FILINGS, Need.DOCUMENT)
        return filed and _CIK.fullmatch(request.filer or "") is not None

    def fetch(self, request: Request) -> Batch:
        if request.need is Need.LISTINGS:
            payload = self._get(f"{self._www}/files/company_tickers.json", "ticker list")
            return sec_payloads.parse_tickers(payload, self.name)
        if request.filing:
            return self._document(request.filing)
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

    def _document(self, filing: Filing) -> Batch:
        from glassdesk.sources.sec_annual import parse_annual_report
        from glassdesk.sources.sec_ownership import parse_form4

        what = f"Form {filing.form} filed on {filing.filed}"
        # The index names a Form 4 inside the folder of a style sheet, which would turn it to HTML.
        name = filing.document.rpartition("/")[2]
        if not (_ACCESSION.fullmatch(filing.accession) and _DOCUMENT_NAME.fullmatch(name)):
            raise MarketDataError(f"{self.name} lists no document for the {what}.")
        folder = f"{filing.filer}/{filing.accession.replace('-', '')}"
        reply = self._reply(f"{self._www}/Archives/edgar/data/{folder}/{name}")
        text = decode_text(self._vendor.content(reply, what))
        if filing.form == "4":
            form = parse_form4(text, f"The {what}")
            # A company's index also lists the forms that it filed as an owner of other companies.
            own = [form.snapshot(filing.filed)] if form.filer == filing.filer else []
            return Batch(self.name, snapshots=own)
        report = parse_annual_report(text, f"The {what}")
        if not report.payload:
            raise MarketDataError(f"Neither sections nor revenue could be read from the {what}.")
        return Batch(self.name, snapshots=[report.snapshot(filing.filer, filing.filed)])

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
        return self._vendor.json(self._reply(url), what)

    def _reply(self, url: str) -> Reply:
        reply = self._vendor.get(url)
        if reply.status_code == 403:
            raise NeedsSetting(
                f"{self.name} refused the request (HTTP 403). Set SEC_USER_AGENT to your name and "
                "email address, as the SEC asks. If it is set, wait ten minutes."
            )
        return reply
