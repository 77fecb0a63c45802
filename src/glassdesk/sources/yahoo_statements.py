"""Yahoo's statements for Hong Kong. They carry no filing date, so they cannot be replayed."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

from glassdesk.core.clock import utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import HK
from glassdesk.core.records import UNDATED_STATEMENTS, Batch, FilingFact
from glassdesk.sources.shapes import finite, string
from glassdesk.sources.yahoo_payloads import SOURCE

_URL = "https://query2.finance.yahoo.com/ws/fundamentals-timeseries/v1/finance/timeseries"
_SINCE = 1483142400  # the end of 2016; Yahoo answers with four years whatever is asked
_OUTFLOWS = ("CapitalExpenditure", "RepurchaseOfCapitalStock", "CashDividendsPaid")
_FLOWS = (
    *"""TotalRevenue GrossProfit ResearchAndDevelopment OperatingIncome NetInterestIncome
    NetIncomeCommonStockholders DilutedEPS DilutedAverageShares OperatingCashFlow
    DepreciationAndAmortization""".split(),
    *_OUTFLOWS,
)
_BALANCES = """CashAndCashEquivalents OtherShortTermInvestments CurrentAssets CurrentLiabilities
    StockholdersEquity CurrentDebt LongTermDebt OrdinarySharesNumber""".split()
_SERIES = {
    f"{span}{line}": line
    for span in ("annual", "quarterly", "trailing")
    for line in (*_FLOWS, *(_BALANCES if span != "trailing" else ()))
}
_MONTHS = {"3M": 3, "6M": 6, "12M": 12, "TTM": 12}


def fetch_statements(session: Any, symbol: str) -> Batch:
    """Read directly, as yfinance's tables drop the currency and each period's length."""
    until = int(utc_now().timestamp())
    query = {"symbol": symbol, "type": ",".join(_SERIES), "period1": _SINCE, "period2": until}
    reply = session.request("GET", f"{_URL}/{symbol}", params=query)
    if reply.status_code != 200:
        raise MarketDataError(
            f"{SOURCE} did not give the statements for {symbol} (HTTP {reply.status_code})."
        )
    results = reply.json()["timeseries"]["result"] or ()
    return Batch(SOURCE, filing_facts=list(_facts(symbol, results, utc_now())))


def _facts(symbol: str, results: Any, now: datetime) -> Iterator[FilingFact]:
    today = HK.day_of(now)
    for series, points in (item for result in results for item in result.items()):
        if not (line := _SERIES.get(series)):
            continue
        for point in filter(None, points):
            end, value = date.fromisoformat(point["asOfDate"]), point["reportedValue"]["raw"]
            yield FilingFact(
                symbol,
                f"yahoo:{line}",
                _unit(line, point),
                None if line in _BALANCES else _start(end, _MONTHS[point["periodType"]]),
                end,
                -finite(value) if line in _OUTFLOWS else finite(value),
                f"fetched {today}",
                UNDATED_STATEMENTS,
                today,
                known_at=now,
            )


def _unit(line: str, point: Any) -> str:
    if "Shares" in line:
        return "shares"
    currency = string(point["currencyCode"])  # the company's own, often not the price's
    return f"{currency}/shares" if line == "DilutedEPS" else currency


def _start(end: date, months: int) -> date:
    after = end + timedelta(days=1)
    year, month = divmod(after.year * 12 + after.month - 1 - months, 12)
    return date(year, month + 1, min(after.day, 28))
