"""AKShare: what Tushare gives, without a key, and Hong Kong prices. It reads public websites."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from glassdesk.core.clock import utc_now
from glassdesk.core.markets import CN, SHARES_A_LOT
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS, Batch, FilingFact
from glassdesk.core.sourcing import Need, Request
from glassdesk.sources import china
from glassdesk.sources import china_reports as reports
from glassdesk.sources.akshare_calls import NAME, table
from glassdesk.sources.china import dated, day, number
from glassdesk.sources.china_source import ChinaSource

INTRADAY_REACH = timedelta(days=45)
_CHINESE_OHLCV = ("开盘", "最高", "最低", "收盘", "成交量")
_INDEX_COLUMNS = ("date", "open", "high", "low", "close", "volume")
_HONG_KONG_CASH = re.compile(r"(?:每股派|相当于)港[币元]([0-9]+(?:\.[0-9]+)?)元")
_INCOME = {
    "Revenue": "OPERATE_INCOME",
    "TotalRevenue": "TOTAL_OPERATE_INCOME",
    "CostOfRevenue": "OPERATE_COST",
    "Research": "RESEARCH_EXPENSE",
    "OperatingProfit": "OPERATE_PROFIT",
    "ParentNetProfit": "PARENT_NETPROFIT",
    "DilutedEps": "DILUTED_EPS",
    "BasicEps": "BASIC_EPS",
}
_CASH_FLOW = {
    "OperatingCashFlow": "NETCASH_OPERATE",
    "Capex": "CONSTRUCT_LONG_ASSET",
    "Depreciation": "FA_IR_DEPR",
    "Amortization": "IA_AMORTIZE LPE_AMORTIZE",
}
_BALANCE = {
    "Shares": "SHARE_CAPITAL",
    "Cash": "MONETARYFUNDS",
    "TradingAssets": "TRADE_FINASSET_NOTFVTPL",
    "CurrentAssets": "TOTAL_CURRENT_ASSETS",
    "CurrentLiabilities": "TOTAL_CURRENT_LIAB",
    "ParentEquity": "TOTAL_PARENT_EQUITY",
    "Deposits": "ACCEPT_DEPOSIT",
    "ShortLoans": "SHORT_LOAN",
    "MaturingDebt": "NONCURRENT_LIAB_1YEAR",
    "LongLoansAndBonds": "LONG_LOAN BOND_PAYABLE",
}


class Akshare(ChinaSource):
    name = NAME

    def offers(self, request: Request) -> bool:
        if request.need is not Need.PRICES:
            return super().offers(request)
        in_reach = request.timeframe == DAILY or utc_now() - request.clock.now() < INTRADAY_REACH
        if china.is_hong_kong_stock(request.key):  # an hour does not divide its morning
            return in_reach and request.timeframe != "1h"
        return in_reach and super().offers(request)

    def _listings(self, batch: Batch, market: str) -> None:
        if market == CN.code:
            for row in table("stock_info_a_code_name"):
                batch.listings += china.listing(row["code"], row["name"])
        else:
            for row in table("stock_hk_spot"):
                code = f"{row['代码']}.HK"
                batch.listings += china.listing(code, row["中文名称"], row["英文名称"])

    def _board_lot(self, batch: Batch, symbol: str) -> None:
        for row in table("stock_hk_security_profile_em", symbol=china.hong_kong_code(symbol))[:1]:
            batch.snapshots += china.board_lot(symbol, row["每手股数"])

    def _prices(self, batch: Batch, request: Request) -> None:
        symbol, timeframe = request.key, request.timeframe
        columns: tuple[str, ...] = ("日期" if timeframe == DAILY else "时间", *_CHINESE_OHLCV)
        lot = SHARES_A_LOT if symbol.endswith((".SH", ".SZ", ".BJ")) else 1
        if symbol == china.HANG_SENG:
            rows, columns = table("stock_hk_index_daily_sina", symbol="HSI"), _INDEX_COLUMNS
        elif china.is_mainland_index(symbol):
            rows = table("stock_zh_index_daily_em", symbol=_prefixed(symbol).lower())
            columns = _INDEX_COLUMNS
        else:
            rows = _stock_bars(symbol, timeframe)
            payouts = _mainland_payouts if china.is_a_share(symbol) else _hong_kong_payouts
            china.add_payouts(batch, symbol, payouts(symbol) if rows else ())
        batch.prices.append(china.price_series(symbol, timeframe, rows, columns, lot))

    def _financials(self, batch: Batch, symbol: str) -> None:
        income = _statement("profit", symbol, _INCOME)
        balances = _statement("balance", symbol, _BALANCE)
        batch.filing_facts += income + _statement("cash_flow", symbol, _CASH_FLOW)
        batch.filing_facts += [
            fact for fact in balances if fact.unit != "shares" or _counts_shares(fact, income)
        ]

    def _holders(self, batch: Batch, symbol: str) -> None:
        holdings = [
            reports.Holding(end, announced, name, number(row["持股数量"]), number(row["持股比例"]))
            for row in table("stock_main_stock_holder", stock=symbol[:6])
            if (name := china.text(row["股东名称"]))
            and (end := day(row["截至日期"]))
            and (announced := day(row["公告日期"]))
        ]
        counts = [
            reports.HolderCount(dated(row["股东户数统计截止日"]), announced, count)
            for row in table("stock_zh_a_gdhs_detail_em", symbol=symbol[:6])
            if (announced := day(row["股东户数公告日期"]))
            and (count := number(row["股东户数-本次"]))
        ]
        batch.snapshots += reports.holders(symbol, holdings, counts)

    def _products(self, batch: Batch, symbol: str) -> None:
        sales = [
            (dated(row["报告日期"]), row["主营构成"], number(row["主营收入"]))
            for row in table("stock_zygc_em", symbol=_prefixed(symbol))
            if row["分类类型"] == "按产品分类"
        ]
        revenues = _statement("profit", symbol, {"Revenue": _INCOME["Revenue"]})
        batch.snapshots += reports.segments(symbol, sales, revenues)


def _prefixed(symbol: str) -> str:
    return symbol[-2:] + symbol[:6]


def _stock_bars(symbol: str, timeframe: str) -> list[china.Row]:
    """Never adjusted: AKShare's adjustment subtracts dividends, and can go below zero."""
    mainland = china.is_a_share(symbol)
    function = "stock_zh_a_hist" if mainland else "stock_hk_hist"
    code = symbol[:6] if mainland else china.hong_kong_code(symbol)
    if timeframe == DAILY:
        return table(function, symbol=code, period="daily", adjust="")
    minutes = str(TIMEFRAME_SECONDS[timeframe] // 60)
    return table(f"{function}_min_em", symbol=code, period=minutes, adjust="")


def _mainland_payouts(symbol: str) -> Iterator[tuple[date, float, float]]:
    for row in table("stock_fhps_detail_em", symbol=symbol[:6]):  # for every ten shares
        if ex_date := day(row["除权除息日"]):
            bonus, cash = row["送转股份-送转总比例"], row["现金分红-现金分红比例"]
            yield ex_date, (number(bonus) or 0) / 10, (number(cash) or 0) / 10


def _hong_kong_payouts(symbol: str) -> Iterator[tuple[date, float, float]]:
    """Only cash that is stated in Hong Kong dollars. The table has no splits."""
    for row in table("stock_hk_dividend_payout_em", symbol=china.hong_kong_code(symbol)):
        cash = _HONG_KONG_CASH.search(china.text(row["分红方案"]) or "")
        if cash and (ex_date := day(row["除净日"])):
            yield ex_date, 0, float(cash[1])


def _statement(sheet: str, symbol: str, lines: dict[str, str]) -> list[FilingFact]:
    """The site keeps only each report's last edition, so that edition's date is the one to use."""
    found = [
        reports.Report(dated(row["REPORT_DATE"]), max(day(row["UPDATE_DATE"]) or first, first), row)
        for row in table(f"stock_{sheet}_sheet_by_report_em", symbol=_prefixed(symbol))
        if (first := day(row["NOTICE_DATE"]))
    ]
    return list(reports.facts(symbol, found, lines, balances=lines is _BALANCE))


def _counts_shares(capital: FilingFact, income: list[FilingFact]) -> bool:
    """Share capital is in yuan. It is the count only at a par value of one, as EPS then shows."""
    same_report = {fact.tag: fact.value for fact in income if fact.end == capital.end}
    profit, eps = same_report.get("cas:ParentNetProfit"), same_report.get("cas:BasicEps")
    if not (profit and eps and capital.value):
        return False
    return abs(profit / capital.value - eps) <= 0.3 * abs(eps) + 0.005
