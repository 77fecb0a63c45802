from datetime import date

import pytest

from glassdesk.core.clock import Clock
from glassdesk.core.errors import MarketDataError
from glassdesk.core.sourcing import Need, Request
from glassdesk.sources import sec_payloads
from glassdesk.sources.network import Network
from glassdesk.sources.sec import Sec
from tests.support.vendors import QUICK, Answer, recorded

FACTS = "/api/xbrl/companyfacts/CIK0000320193.json"


def fetch(vendors, need, as_of=None, user_agent=None):
    request = Request(need, "" if need is Need.LISTINGS else "AAPL", Clock.parse(as_of), "320193")
    return Sec(Network(), vendors.url, user_agent, QUICK).fetch(request)


def test_every_real_ticker_is_kept_in_order():
    payload = recorded("sec/company_tickers.json")
    listings = sec_payloads.parse_tickers(payload, "sec").listings
    assert len(listings) == len(payload)
    assert (listings[6].symbol, listings[6].filer) == ("BRK.B", "1067983")


def test_facts_keep_each_filed_copy(vendors):
    vendors.serve_sec()
    copies = [
        fact
        for fact in fetch(vendors, Need.FINANCIALS).filing_facts
        if fact.tag == "us-gaap:RevenueFromContractWithCustomerExcludingAssessedTax"
        and (fact.start, fact.end) == (date(2022, 9, 25), date(2023, 9, 30))
    ]
    assert {(fact.filer, fact.value) for fact in copies} == {("320193", 383_285_000_000)}
    assert {date(2023, 11, 3), date(2024, 11, 1)} <= {fact.filed for fact in copies}


def test_submissions_give_the_listing_and_the_filings(vendors):
    vendors.serve_sec()
    batch = fetch(vendors, Need.FILINGS, "2025-06-02")
    (apple,) = batch.listings
    assert (apple.exchange, apple.industry) == ("Nasdaq", "Electronic Computers")
    assert "APPLE COMPUTER INC" in apple.other_names
    annual = next(one for one in batch.filings if one.accession == "0000320193-24-000123")
    assert (annual.form, annual.period_end) == ("10-K", date(2024, 9, 28))
    assert len(vendors.calls) == 1


def test_an_early_clock_also_gets_the_older_page(vendors):
    vendors.serve_sec()
    page = {"accessionNumber": ["old"], "form": ["10-K"], "filingDate": ["2012-10-31"]}
    vendors.answer("/submissions/CIK0000320193-submissions-001.json", page)
    assert fetch(vendors, Need.FILINGS, "2013-01-02").filings[-1].accession == "old"


@pytest.mark.parametrize(
    ("setting", "sent"), [(None, "glassdesk/"), ("Desk é\ndesk@example.com", "Desk ? desk@example")]
)
def test_the_user_agent(vendors, setting, sent):
    vendors.serve_sec()
    fetch(vendors, Need.LISTINGS, user_agent=setting)
    assert vendors.calls[0].headers["User-Agent"].startswith(sent)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer(status=403), "Set SEC_USER_AGENT"),
        (Answer(status=404), "has no company facts for AAPL"),
        ({"cik": 320193, "facts": {}}, "has no company facts for AAPL"),
        (b"<html>Down for maintenance</html>", "other than JSON"),
        ({"cik": 320193}, "'facts' is missing"),
    ],
)
def test_failures_name_their_cause(vendors, answer, reason):
    vendors.answer(FACTS, answer)
    with pytest.raises(MarketDataError, match=reason):
        fetch(vendors, Need.FINANCIALS)


@pytest.mark.parametrize("parser", ["parse_company_facts", "parse_tickers", "parse_submissions"])
@pytest.mark.parametrize("payload", [None, [], {}, "text", {"cik": "x"}, {"0": {"ticker": 1}}])
def test_a_changed_shape_is_an_error(parser, payload):
    with pytest.raises(MarketDataError, match=r"file\.json does not have the shape"):
        getattr(sec_payloads, parser)(payload, "file.json")
