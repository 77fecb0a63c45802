"""Tushare Pro: A-share prices, statements, holders and segments, and both markets' listings."""

from collections.abc import Mapping

from glassdesk.core.markets import CN, SHARES_A_LOT
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS, Batch, FilingFact
from glassdesk.core.sourcing import Request
from glassdesk.sources import china
from glassdesk.sources import china_reports as reports
from glassdesk.sources.china import dated, day, number
from glassdesk.sources.china_source import ChinaSource
from glassdesk.sources.http import Limits
from glassdesk.sources.network import Network
from glassdesk.sources.tushare_api import LIMITS, NAME, TushareApi

_OHLCV = ("open", "high", "low", "close", "vol")
_INCOME = {
    "Revenue": "revenue",
    "TotalRevenue": "total_revenue",
    "CostOfRevenue": "oper_cost",
    "Research": "rd_exp",
    "OperatingProfit": "operate_profit",
    "ParentNetProfit": "n_income_attr_p",
    "DilutedEps": "diluted_eps",
    "BasicEps": "basic_eps",
}
_CASH_FLOW = {
    "OperatingCashFlow": "n_cashflow_act",
    "Capex": "c_pay_acq_const_fiolta",
    "Depreciation": "depr_fa_coga_dpba",
    "Amortization": "amort_intang_assets lt_amort_deferred_exp",
}
_BALANCE = {
    "Shares": "total_share",
    "Cash": "money_cap",
    "TradingAssets": "trad_asset",
    "CurrentAssets": "total_cur_assets",
    "CurrentLiabilities": "total_cur_liab",
    "ParentEquity": "total_hldr_eqy_exc_min_int",
    "Deposits": "depos",
    "ShortLoans": "st_borr",
    "MaturingDebt": "non_cur_liab_due_1y",
    "LongLoansAndBonds": "lt_borr bond_payable",
}


class Tushare(ChinaSource):
    name = NAME

    def __init__(
        self, network: Network, base_url: str | None, token: str | None, limits: Limits = LIMITS
    ) -> None:
        self._table = TushareApi(network, base_url, token, limits).table

    def window(self, request: Request) -> str:
        return "" if request.timeframe == DAILY else str(request.clock.today(CN).year)

    def _listings(self, batch: Batch, market: str) -> None:
        names = "ts_code name fullname enname"
        if market == CN.code:
            rows = self._table("stock_basic", f"{names} industry", list_status="L")
        else:
            rows = self._table("hk_basic", names, list_status="L")
        for row in rows:
            named = (row[field] for field in names.split())
            batch.listings += china.listing(*named, industry=row.get("industry"))

    def _board_lot(self, batch: Batch, symbol: str) -> None:
        code = f"{china.hong_kong_code(symbol)}.HK"
        for row in self._table("hk_basic", "ts_code trade_unit", ts_code=code):
            if row["ts_code"] == code:
                batch.snapshots += china.board_lot(symbol, row["trade_unit"])

    def _prices(self, batch: Batch, request: Request) -> None:
        symbol, timeframe = request.key, request.timeframe
        params, stamp, lot = {"ts_code": symbol}, "trade_date", SHARES_A_LOT
        if symbol == china.HANG_SENG:
            api, params, lot = "index_global", {"ts_code": "HSI"}, 1
        elif china.is_mainland_index(symbol):
            api = "index_daily"
        elif timeframe == DAILY:
            api = "daily"
        else:  # unlike the daily tables, it counts single shares
            api, stamp, lot = "stk_mins", "trade_time", 1
            year = request.clock.today(CN).year
            params["freq"] = f"{TIMEFRAME_SECONDS[timeframe] // 60}min"
            params["start_date"] = f"{year - (timeframe != '1m')}-01-01 09:00:00"
        columns = (stamp, *_OHLCV)
        rows = self._table(api, " ".join(columns), **params)
        batch.prices.append(china.price_series(symbol, timeframe, rows, columns, lot))
        if rows and china.is_a_share(symbol):
            self._payouts(batch, symbol)

    def _payouts(self, batch: Batch, symbol: str) -> None:
        """If this is refused the prices fail too: a bonus issue would look like a crash."""
        rows = self._table(
            "dividend", "end_date div_proc ex_date stk_div cash_div_tax", ts_code=symbol
        )
        paid = {  # a plan is listed once for each announcement of it
            (row["end_date"], ex_date): (number(row["stk_div"]), number(row["cash_div_tax"]))
            for row in rows
            if row["div_proc"] == "实施" and (ex_date := day(row["ex_date"]))
        }
        payouts = ((key[1], bonus or 0, cash or 0) for key, (bonus, cash) in paid.items())
        china.add_payouts(batch, symbol, payouts)

    def _financials(self, batch: Batch, symbol: str) -> None:
        for api, lines in (
            ("income", _INCOME),
            ("cashflow", _CASH_FLOW),
            ("balancesheet", _BALANCE),
        ):
            batch.filing_facts += self._statement(api, symbol, lines)

    def _statement(self, api: str, symbol: str, lines: Mapping[str, str]) -> list[FilingFact]:
        fields = " ".join(("end_date ann_date f_ann_date update_flag", *lines.values()))
        rows = self._table(api, fields, ts_code=symbol, report_type="1")
        # A correction may carry the original's date. The original then stands for that date.
        editions = {
            (dated(row["end_date"]), announced): row
            for row in sorted(rows, key=lambda row: str(row["update_flag"]), reverse=True)
            if (announced := day(row["f_ann_date"]) or day(row["ann_date"]))
        }
        found = (reports.Report(*dates, row) for dates, row in editions.items())
        return list(reports.facts(symbol, found, lines, balances=lines is _BALANCE))

    def _holders(self, batch: Batch, symbol: str) -> None:
        fields = "end_date ann_date holder_name hold_amount hold_ratio"
        holdings = [
            reports.Holding(
                dated(row["end_date"]),
                announced,
                row["holder_name"],
                number(row["hold_amount"]),
                number(row["hold_ratio"]),
            )
            for row in self._table("top10_holders", fields, ts_code=symbol)
            if (announced := day(row["ann_date"]))
        ]
        rows = self._table("stk_holdernumber", "end_date ann_date holder_num", ts_code=symbol)
        counts = [
            reports.HolderCount(dated(row["end_date"]), announced, count)
            for row in rows
            if (announced := day(row["ann_date"])) and (count := number(row["holder_num"]))
        ]
        batch.snapshots += reports.holders(symbol, holdings, counts)

    def _products(self, batch: Batch, symbol: str) -> None:
        rows = self._table("fina_mainbz", "end_date bz_item bz_sales", ts_code=symbol, type="P")
        sales = [(dated(row["end_date"]), row["bz_item"], number(row["bz_sales"])) for row in rows]
        revenues = self._statement("income", symbol, {"Revenue": _INCOME["Revenue"]})
        batch.snapshots += reports.segments(symbol, sales, revenues)
