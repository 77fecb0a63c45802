"""What the company earns, owns and owes, from its filings."""

from collections.abc import Callable

from glassdesk.core.facts import MULTIPLE, RATIO, SHARES, Basket, Fact, per_share
from glassdesk.market.statements import concepts, measures, shares
from glassdesk.market.statements.concepts import Concept
from glassdesk.market.statements.figure import Figure, Unavailable, derived, optional, positive
from glassdesk.market.statements.reader import Statements
from glassdesk.market.view import MarketView

Measure = Callable[[Statements], Figure]


def financials(view: MarketView, symbol: str) -> Basket:
    return financials_from(Statements(view, symbol))


def financials_from(statements: Statements) -> Basket:
    money = statements.currency
    table: dict[str, tuple[str, Measure]] = {
        "revenue_ttm": (money, _trailing(concepts.REVENUE)),
        "revenue_growth": (RATIO, _revenue_growth),
        "revenue_growth_quarter": (RATIO, _quarter_growth),
        "gross_margin": (RATIO, _margin("Gross profit", measures.gross_profit)),
        "operating_income_ttm": (money, _trailing(concepts.OPERATING_INCOME)),
        "operating_margin": (
            RATIO,
            _margin("Operating income", _trailing(concepts.OPERATING_INCOME)),
        ),
        "ebitda_ttm": (money, measures.ebitda),
        "net_income_ttm": (money, _trailing(concepts.NET_INCOME)),
        "net_margin": (RATIO, _margin("Net income", _trailing(concepts.NET_INCOME))),
        "eps_ttm": (per_share(money), lambda s: shares.trailing_eps(s, s.end)),
        "eps_growth": (RATIO, _eps_growth),
        "research_spend_ttm": (money, _trailing(concepts.RESEARCH)),
        "operating_cash_flow_ttm": (money, _trailing(concepts.OPERATING_CASH_FLOW)),
        "capex_ttm": (money, measures.capital_spending),
        "free_cash_flow_ttm": (money, measures.free_cash_flow),
        "buybacks_ttm": (money, _trailing(concepts.BUYBACKS)),
        "dividends_paid_ttm": (money, _trailing(concepts.DIVIDENDS)),
        "cash": (money, measures.cash),
        "total_debt": (money, measures.total_debt),
        "equity": (money, lambda s: s.balance(concepts.EQUITY)),
        "debt_to_equity": (MULTIPLE, _debt_to_equity),
        "current_ratio": (MULTIPLE, _current_ratio),
        "return_on_equity": (RATIO, _return_on_equity),
        "shares_outstanding": (SHARES, shares.shares_outstanding),
        "share_count_change": (RATIO, shares.share_count_change),
    }
    return {name: _fact(statements, unit, measure) for name, (unit, measure) in table.items()}


def _fact(statements: Statements, unit: str, measure: Measure) -> Fact:
    try:
        figure = measure(statements)
    except Unavailable as gap:
        return Fact.missing(unit, str(gap))
    if measure is _debt_to_equity and statements.bank:
        return figure.fact(unit, bank=True)  # so that nothing judges it by other firms' levels
    return figure.fact(unit)


def _trailing(concept: Concept) -> Measure:
    return lambda statements: statements.trailing(concept)


def _margin(name: str, profit: Measure) -> Measure:
    def margin(statements: Statements) -> Figure:
        earned = profit(statements)
        revenue = positive(statements.trailing(concepts.REVENUE), "revenue")
        note = f"{name} over revenue, trailing year."
        return derived(earned.value / revenue.value, note, earned, revenue)

    return margin


def _growth(now: Figure, before: Figure, name: str, span: str) -> Figure:
    positive(before, f"{name} a year earlier")
    note = f"The {span} against the one to {before.end}."
    return derived(now.value / before.value - 1, note, now, before)


def _revenue_growth(statements: Statements) -> Figure:
    now = statements.trailing(concepts.REVENUE)
    before = statements.trailing(concepts.REVENUE, statements.year_earlier())
    return _growth(now, before, "revenue", "trailing year")


def _quarter_growth(statements: Statements) -> Figure:
    now = statements.quarter(concepts.REVENUE)
    before = statements.quarter(concepts.REVENUE, statements.year_earlier())
    return _growth(now, before, "revenue", "last quarter")


def _eps_growth(statements: Statements) -> Figure:
    now = positive(shares.trailing_eps(statements, statements.end), "trailing EPS")
    before = shares.trailing_eps(statements, statements.year_earlier())
    return _growth(now, before, "EPS", "trailing year")


def _debt_to_equity(statements: Statements) -> Figure:
    debt = measures.total_debt(statements)
    equity = positive(statements.balance(concepts.EQUITY), "equity")
    note = "Total debt over equity." + (" Deposits are left out." if statements.bank else "")
    return derived(debt.value / equity.value, note, debt, equity)


def _current_ratio(statements: Statements) -> Figure:
    measures.refuse_bank(statements)
    assets = statements.balance(concepts.CURRENT_ASSETS)
    owed = positive(statements.balance(concepts.CURRENT_LIABILITIES), "the sum due within a year")
    note = "Current assets over current liabilities."
    return derived(assets.value / owed.value, note, assets, owed)


def _return_on_equity(statements: Statements) -> Figure:
    income = statements.trailing(concepts.NET_INCOME)
    closing = positive(statements.balance(concepts.EQUITY), "equity")
    opening = optional(lambda: statements.balance(concepts.EQUITY, statements.year_earlier()))
    if opening is None or opening.value <= 0:
        note = "Trailing net income over closing equity."
        return derived(income.value / closing.value, note, income, closing)
    note = "Trailing net income over the mean of opening and closing equity."
    mean = (opening.value + closing.value) / 2
    return derived(income.value / mean, note, income, closing, opening)
