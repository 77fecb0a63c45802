"""Amounts that no single tag reports: debt, cash, EBITDA and the like."""

from datetime import timedelta
from functools import partial

from glassdesk.market.statements import concepts
from glassdesk.market.statements.concepts import Concept
from glassdesk.market.statements.figure import Figure, Unavailable, derived, optional, total
from glassdesk.market.statements.reader import Statements


def refuse_bank(statements: Statements) -> None:
    if statements.bank:
        raise Unavailable("Not meaningful for a bank, whose borrowing and lending are its trade.")


def gross_profit(statements: Statements) -> Figure:
    refuse_bank(statements)
    if filed := optional(lambda: statements.trailing(concepts.GROSS_PROFIT)):
        return filed
    revenue = statements.trailing(concepts.REVENUE)
    cost = statements.trailing(concepts.COST_OF_REVENUE)
    return derived(revenue.value - cost.value, "Revenue less its cost.", revenue, cost)


def capital_spending(statements: Statements) -> Figure:
    """A landlord's tagged purchases are its office equipment. Its buildings have no common tag."""
    held = statements.line(concepts.INVESTMENT_PROPERTY).newest()
    equity = held and optional(lambda: statements.balance(concepts.EQUITY, held.end))
    if held and equity and held.value > abs(equity.value) / 2:
        raise Unavailable("The filed capital spending leaves out investment property.")
    return statements.trailing(concepts.CAPEX)


def free_cash_flow(statements: Statements) -> Figure:
    refuse_bank(statements)
    inflow = statements.trailing(concepts.OPERATING_CASH_FLOW)
    spent = capital_spending(statements)
    note = "Operating cash flow less capital spending."
    return derived(inflow.value - spent.value, note, inflow, spent)


def ebitda(statements: Statements) -> Figure:
    refuse_bank(statements)
    income = statements.trailing(concepts.OPERATING_INCOME)
    charges = optional(lambda: statements.trailing(concepts.DEPRECIATION_AND_AMORTIZATION))
    if charges:
        return total([income, charges], "Operating income plus depreciation and amortization.")
    depreciation = statements.trailing(concepts.DEPRECIATION)
    if amortization := optional(lambda: statements.trailing(concepts.AMORTIZATION)):
        note = "Operating income plus depreciation plus amortization."
        return total([income, depreciation, amortization], note)
    note = "Operating income plus depreciation. No amortization is filed for the period."
    return total([income, depreciation], note)


def cash(statements: Statements) -> Figure:
    held = statements.balance(concepts.CASH)
    if invested := optional(lambda: statements.balance(concepts.SHORT_TERM_INVESTMENTS)):
        return total([held, invested], "Cash, equivalents and short-term investments.")
    restricted = ", restricted cash included" if "Restricted" in held.rows[0].tag else ""
    note = f"Cash and equivalents{restricted}. No short-term investments are tagged at this date."
    return derived(held.value, note, held)


def total_debt(statements: Statements) -> Figure:
    parts = _debt_parts(statements)
    if not parts:
        raise Unavailable(
            f"The filings tag no total of debt at {statements.end}. That need not mean none."
        )
    names = " plus ".join(concept.name for concept in parts)
    return total(parts.values(), f"{names.capitalize()}. Operating leases are left out.")


def _debt_parts(statements: Statements) -> dict[Concept, Figure]:
    """Debt tags overlap, so each alternative here names parts that do not."""

    def found(*wanted: Concept) -> dict[Concept, Figure]:
        figures = {each: optional(partial(statements.balance, each)) for each in wanted}
        return {concept: figure for concept, figure in figures.items() if figure}

    if whole := found(concepts.ALL_DEBT):
        return whole
    short = found(concepts.SHORT_TERM_DEBT) or found(
        concepts.COMMERCIAL_PAPER, concepts.OTHER_SHORT_TERM_DEBT
    )
    maturing = found(concepts.MATURING_DEBT)
    current = found(concepts.CURRENT_DEBT) or (
        (maturing or found(concepts.CURRENT_CONVERTIBLES)) | short
    )
    long_term = found(concepts.LONG_TERM_DEBT)
    if long_term and not found(concepts.NONCURRENT_DEBT):
        return long_term | (short if maturing else current)  # it includes its maturing part
    if noncurrent := found(concepts.NONCURRENT_DEBT, concepts.CONVERTIBLES):
        larger = max(noncurrent, key=lambda concept: noncurrent[concept].value)
        return {larger: noncurrent[larger]} | current  # either may contain the other
    owes = any(figure.value > 0 for figure in current.values())
    return current if owes and not _had_long_term_debt(statements) else {}


def _had_long_term_debt(statements: Statements) -> bool:
    """Some filers tag it once a year. The current part alone would then pass for the total."""
    lines = (statements.line(each) for each in (concepts.NONCURRENT_DEBT, concepts.LONG_TERM_DEBT))
    since = statements.end - timedelta(days=366)
    return any((row := line.newest()) and row.end >= since and row.value > 0 for line in lines)
