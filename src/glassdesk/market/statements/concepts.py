"""Which XBRL tags report each line. Within one filing, the earlier tag in a list wins."""

from typing import NamedTuple


class Concept(NamedTuple):
    name: str
    tags: tuple[str, ...]


_DEFINED: list[Concept] = []
BALANCE_SHEET_COUNT = "cas:Shares"
# Outside XBRL: "cas" for reports under Chinese accounting standards, "yahoo" for Hong Kong.
_VENDOR_TAGS = {
    "revenue": "cas:Revenue cas:TotalRevenue yahoo:TotalRevenue",
    "net interest income": "yahoo:NetInterestIncome",
    "gross profit": "yahoo:GrossProfit",
    "cost of revenue": "cas:CostOfRevenue",
    "research spending": "cas:Research yahoo:ResearchAndDevelopment",
    "operating income": "cas:OperatingProfit yahoo:OperatingIncome",
    "net income": "cas:ParentNetProfit yahoo:NetIncomeCommonStockholders",
    "diluted earnings per share": "cas:DilutedEps cas:BasicEps yahoo:DilutedEPS",
    "operating cash flow": "cas:OperatingCashFlow yahoo:OperatingCashFlow",
    "capital spending": "cas:Capex yahoo:CapitalExpenditure",
    "depreciation and amortization": "yahoo:DepreciationAndAmortization",
    "depreciation": "cas:Depreciation",
    "amortization": "cas:Amortization",
    "share buybacks": "yahoo:RepurchaseOfCapitalStock",
    "dividend payments": "yahoo:CashDividendsPaid",  # mainland reports add interest to theirs
    "cash": "cas:Cash yahoo:CashAndCashEquivalents",
    "short-term investments": "cas:TradingAssets yahoo:OtherShortTermInvestments",
    "current assets": "cas:CurrentAssets yahoo:CurrentAssets",
    "current liabilities": "cas:CurrentLiabilities yahoo:CurrentLiabilities",
    "shareholders' equity": "cas:ParentEquity yahoo:StockholdersEquity",
    "deposits": "cas:Deposits",
    "non-current debt": "cas:LongLoansAndBonds yahoo:LongTermDebt",
    "current debt": "yahoo:CurrentDebt",
    "the current part of long-term debt": "cas:MaturingDebt",
    "short-term borrowings": "cas:ShortLoans",
    "shares outstanding": f"{BALANCE_SHEET_COUNT} yahoo:OrdinarySharesNumber",
    "diluted shares": "yahoo:DilutedAverageShares",
}


def _concept(name: str, us_gaap: str = "", ifrs: str = "", dei: str = "") -> Concept:
    lists = {"us-gaap": us_gaap, "ifrs-full": ifrs, "dei": dei}
    tags = tuple(f"{prefix}:{tag}" for prefix, names in lists.items() for tag in names.split())
    _DEFINED.append(Concept(name, tags + tuple(_VENDOR_TAGS.get(name, "").split())))
    return _DEFINED[-1]


REVENUE = _concept(
    "revenue",
    """Revenues RevenuesNetOfInterestExpense RevenueFromContractWithCustomerExcludingAssessedTax
    SalesRevenueNet RevenueFromContractWithCustomerIncludingAssessedTax
    RegulatedAndUnregulatedOperatingRevenue""",
    "Revenue RevenueFromContractsWithCustomers",
)
NET_INTEREST = _concept("net interest income")
GROSS_PROFIT = _concept("gross profit", "GrossProfit", "GrossProfit")
COST_OF_REVENUE = _concept(
    "cost of revenue", "CostOfRevenue CostOfGoodsAndServicesSold", "CostOfSales"
)
RESEARCH = _concept(
    "research spending",
    "ResearchAndDevelopmentExpense ResearchAndDevelopmentExpenseExcludingAcquiredInProcessCost",
    "ResearchAndDevelopmentExpense",
)
OPERATING_INCOME = _concept(
    "operating income", "OperatingIncomeLoss", "ProfitLossFromOperatingActivities"
)
NET_INCOME = _concept(
    "net income",
    "NetIncomeLoss NetIncomeLossAvailableToCommonStockholdersBasic ProfitLoss",
    "ProfitLossAttributableToOwnersOfParent ProfitLoss",
)
COMMON_INCOME = _concept(
    "net income for common shareholders", "NetIncomeLossAvailableToCommonStockholdersBasic"
)
EPS = _concept(
    "diluted earnings per share",
    "EarningsPerShareDiluted EarningsPerShareBasicAndDiluted",
    "DilutedEarningsLossPerShare BasicAndDilutedEarningsLossPerShare",
)

OPERATING_CASH_FLOW = _concept(
    "operating cash flow",
    """NetCashProvidedByUsedInOperatingActivities
    NetCashProvidedByUsedInOperatingActivitiesContinuingOperations""",
    "CashFlowsFromUsedInOperatingActivities CashFlowsFromUsedInOperations",
)
CAPEX = _concept(
    "capital spending",
    "PaymentsToAcquirePropertyPlantAndEquipment PaymentsToAcquireProductiveAssets",
    "PurchaseOfPropertyPlantAndEquipmentClassifiedAsInvestingActivities",
)
DEPRECIATION_AND_AMORTIZATION = _concept(
    "depreciation and amortization",
    """DepreciationDepletionAndAmortization DepreciationAmortizationAndAccretionNet
    DepreciationAndAmortization""",
    "DepreciationAndAmortisationExpense AdjustmentsForDepreciationAndAmortisationExpense",
)
DEPRECIATION = _concept("depreciation", "Depreciation", "DepreciationExpense")
AMORTIZATION = _concept("amortization", "AmortizationOfIntangibleAssets", "AmortisationExpense")
BUYBACKS = _concept(
    "share buybacks", "PaymentsForRepurchaseOfCommonStock", "PaymentsToAcquireOrRedeemEntitysShares"
)
DIVIDENDS = _concept(
    "dividend payments",
    "PaymentsOfDividendsCommonStock PaymentsOfDividends",
    """DividendsPaidToEquityHoldersOfParentClassifiedAsFinancingActivities
    DividendsPaidClassifiedAsFinancingActivities""",
)

CASH = _concept(
    "cash",
    """CashAndCashEquivalentsAtCarryingValue
    CashCashEquivalentsRestrictedCashAndRestrictedCashEquivalents""",
    "CashAndCashEquivalents",
)
SHORT_TERM_INVESTMENTS = _concept(
    "short-term investments",
    """ShortTermInvestments MarketableSecuritiesCurrent AvailableForSaleSecuritiesCurrent
    AvailableForSaleSecuritiesDebtSecuritiesCurrent DebtSecuritiesCurrent""",
)
CURRENT_ASSETS = _concept("current assets", "AssetsCurrent", "CurrentAssets")
CURRENT_LIABILITIES = _concept("current liabilities", "LiabilitiesCurrent", "CurrentLiabilities")
EQUITY = _concept(
    "shareholders' equity",
    "StockholdersEquity StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest",
    "EquityAttributableToOwnersOfParent Equity",
)
INVESTMENT_PROPERTY = _concept(
    "investment property", "RealEstateInvestmentPropertyNet", "InvestmentProperty"
)
DEPOSITS = _concept("deposits", "Deposits", "DepositsFromCustomers")

ALL_DEBT = _concept("borrowings", "DebtLongtermAndShorttermCombinedAmount", "Borrowings")
LONG_TERM_DEBT = _concept(
    "long-term debt",
    "LongTermDebt LongTermDebtAndCapitalLeaseObligationsIncludingCurrentMaturities",
)
NONCURRENT_DEBT = _concept(
    "non-current debt",
    "LongTermDebtNoncurrent LongTermDebtAndCapitalLeaseObligations LongTermNotesPayable",
    "LongtermBorrowings",
)
CURRENT_DEBT = _concept(
    "current debt", "DebtCurrent", "CurrentBorrowingsAndCurrentPortionOfNoncurrentBorrowings"
)
MATURING_DEBT = _concept(
    "the current part of long-term debt",
    "LongTermDebtCurrent LongTermDebtAndCapitalLeaseObligationsCurrent",
    "CurrentPortionOfLongtermBorrowings",
)
CONVERTIBLES = _concept("non-current convertible debt", "ConvertibleDebtNoncurrent")
CURRENT_CONVERTIBLES = _concept("current convertible debt", "ConvertibleDebtCurrent")
SHORT_TERM_DEBT = _concept("short-term borrowings", "ShortTermBorrowings", "ShorttermBorrowings")
COMMERCIAL_PAPER = _concept("commercial paper", "CommercialPaper")
OTHER_SHORT_TERM_DEBT = _concept("other short-term borrowings", "OtherShortTermBorrowings")

COVER_SHARES = _concept("shares on the cover", dei="EntityCommonStockSharesOutstanding")
BALANCE_SHARES = _concept(
    "shares outstanding", "CommonStockSharesOutstanding", "NumberOfSharesOutstanding"
)
DILUTED_SHARES = _concept(
    "diluted shares",
    """WeightedAverageNumberOfDilutedSharesOutstanding
    WeightedAverageNumberOfShareOutstandingBasicAndDiluted""",
    "AdjustedWeightedAverageShares WeightedAverageShares",
)
PUBLIC_FLOAT = _concept("public float", dei="EntityPublicFloat")

TAGS = frozenset(tag for concept in _DEFINED for tag in concept.tags)
