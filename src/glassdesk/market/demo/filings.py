"""Results laid out as filers do: cash flows for the year to date, and no fourth quarter."""

from collections.abc import Iterator
from datetime import date

from glassdesk.core.records import Filing, FilingFact
from glassdesk.market.demo.companies import Company
from glassdesk.market.demo.quarters import Quarter

Line = tuple[str, str, date | None, date, float]  # tag, unit, start, end, value
_RESEARCH_SHARE = {"Technology": 0.13, "Health care": 0.17}  # of revenue


def filings(company: Company, quarters: list[Quarter]) -> list[Filing]:
    filer = company.symbol
    return [
        filing
        for q in quarters
        for filing in (
            Filing(filer, _accession(company, q), _form(q), q.reported, q.end),
            Filing(filer, f"{_accession(company, q)}-R", "8-K", q.reported, items="2.02,9.01"),
        )
    ]


def filing_facts(company: Company, quarters: list[Quarter]) -> list[FilingFact]:
    facts = []
    for index, quarter in enumerate(quarters):
        year_to_date = quarters[index + 1 - quarter.number : index + 1]
        lines = [*_income(company, year_to_date), *_cash_flows(company, year_to_date)]
        if quarter.number in (2, 3):
            lines += _income(company, [quarter])
        filed = (_accession(company, quarter), _form(quarter), quarter.reported)
        lines += _balances(company, quarter)
        facts += [FilingFact(company.symbol, *line, *filed) for line in lines]
    return facts


def _income(company: Company, span: list[Quarter]) -> Iterator[Line]:
    start, end = span[0].start, span[-1].end
    revenue, income = sum(q.revenue for q in span), sum(q.net_income for q in span)
    amounts = {
        "Revenues": revenue,
        "GrossProfit": sum(q.gross_profit for q in span),
        "ResearchAndDevelopmentExpense": revenue * _RESEARCH_SHARE.get(company.sector, 0.01),
        "OperatingIncomeLoss": sum(q.operating_income for q in span),
        "NetIncomeLoss": income,
    }
    yield from _dollars(amounts, start, end)
    shares = sum(q.shares for q in span) / len(span) / company.split_after(span[-1].reported)
    diluted = "us-gaap:WeightedAverageNumberOfDilutedSharesOutstanding"
    yield diluted, "shares", start, end, round(shares, -3)
    yield "us-gaap:EarningsPerShareDiluted", "USD/shares", start, end, round(income / shares, 2)


def _cash_flows(company: Company, span: list[Quarter]) -> Iterator[Line]:
    revenue, income = sum(q.revenue for q in span), sum(q.net_income for q in span)
    depreciation = revenue * (0.025 + 0.015 * company.debt_to_equity)
    capex = depreciation * (1.1 + company.growth)
    buybacks = 0.012 * revenue * company.price_to_sales if company.operating_margin > 0 else 0
    amounts = {
        "NetCashProvidedByUsedInOperatingActivities": income + depreciation + 0.01 * revenue,
        "DepreciationDepletionAndAmortization": depreciation,
        "PaymentsToAcquirePropertyPlantAndEquipment": capex,
        "PaymentsForRepurchaseOfCommonStock": buybacks,
        "PaymentsOfDividendsCommonStock": sum(q.dividend * q.shares for q in span),
    }
    return _dollars(amounts, span[0].start, span[-1].end)


def _balances(company: Company, quarter: Quarter) -> Iterator[Line]:
    debt = quarter.equity * company.debt_to_equity
    cash = quarter.revenue * 0.9 / (1 + company.debt_to_equity) ** 2
    amounts = {
        "CashAndCashEquivalentsAtCarryingValue": cash,
        "AssetsCurrent": cash + 0.8 * quarter.revenue,
        "LiabilitiesCurrent": 0.6 * quarter.revenue + 0.1 * debt,
        "LongTermDebtCurrent": 0.1 * debt,
        "LongTermDebtNoncurrent": 0.9 * debt,
        "StockholdersEquity": quarter.equity,
    }
    yield from _dollars(amounts, None, quarter.end)
    shares = round(quarter.shares / company.split_after(quarter.reported), -3)
    yield "dei:EntityCommonStockSharesOutstanding", "shares", None, quarter.reported, shares


def _dollars(amounts: dict[str, float], start: date | None, end: date) -> Iterator[Line]:
    for tag, amount in amounts.items():
        yield f"us-gaap:{tag}", "USD", start, end, round(amount, -5)


def _form(quarter: Quarter) -> str:
    return "10-K" if quarter.number == 4 else "10-Q"


def _accession(company: Company, quarter: Quarter) -> str:
    return f"DEMO-{company.symbol}-{quarter.end.year}Q{quarter.number}"
