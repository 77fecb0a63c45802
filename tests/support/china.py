"""A stand-in for Tushare Pro, and an invented company's reports in its tables."""

import csv
import json

from tests.support.shared import shared

TOKEN = "tushare-token-0123456789"
MAKER, BANK = "600519.SH", "600036.SH"
# Period, announcement, and revenue since 1 January in billions. Every line is a share of it.
REPORTS = [
    ("20230930", "20231021", 60),
    ("20231231", "20240403", 80),
    ("20240331", "20240427", 24),
    ("20240630", "20240809", 48),
    ("20240930", "20241026", 72),
    ("20241231", "20250403", 100),
    ("20250331", "20250430", 30),
    ("20250630", "20250813", 60),
    ("20250930", "20251030", 93),
]


def statement_rows(symbol):
    return [
        {
            "ts_code": symbol,
            "end_date": end,
            "ann_date": announced,
            "update_flag": "0",
            "revenue": billions * 1e9,
            "oper_cost": billions * 0.1e9,
            "operate_profit": billions * 0.7e9,
            "n_income_attr_p": billions * 0.5e9,
            "basic_eps": billions * 0.5,
            "n_cashflow_act": billions * 0.6e9,
            "c_pay_acq_const_fiolta": billions * 0.1e9,
            "total_share": 1e9,
            "money_cap": 50e9,
            "total_hldr_eqy_exc_min_int": 200e9,
            "st_borr": 1e9,
            "lt_borr": 2e9,
            "bond_payable": 3e9,
            "depos": 2000e9 if symbol == BANK else None,
        }
        for end, announced, billions in REPORTS
    ]


def real_daily_rows():
    with shared("data/prices/exports/tushare_sse50.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["ts_code"] in (MAKER, BANK)]
    texts = ("ts_code", "trade_date")
    return [{k: v if k in texts else float(v) for k, v in row.items()} for row in reversed(rows)]


class TushareTables:
    """Answers as the service does: the fields asked for, a page at a time, refusals as HTTP 200."""

    def __init__(self, vendors, page=20):
        statements = statement_rows(MAKER) + statement_rows(BANK)
        self.tables = {name: list(statements) for name in ("income", "cashflow", "balancesheet")}
        self.tables["daily"] = real_daily_rows()
        self.refusals = {}
        self.asked = []
        self._page = page
        vendors.answer("/", self._answer)

    def _answer(self, call):
        if not call.body:
            return b""
        body = json.loads(call.body)
        api, params = body["api_name"], body["params"]
        self.asked.append((api, params))
        if body["token"] != TOKEN:
            return {"code": 40101, "msg": f"您的token不对，请确认。{body['token']}", "data": None}
        if api in self.refusals:
            return {"code": 40203, "msg": self.refusals[api], "data": None}
        code = params.get("ts_code")
        rows = [r for r in self.tables.get(api, ()) if code in (None, r.get("ts_code", code))]
        rest, fields = rows[params.get("offset", 0) :], body["fields"].split(",")
        items = [[row.get(name) for name in fields] for row in rest[: self._page]]
        data = {"fields": fields, "items": items, "has_more": len(rest) > self._page}
        return {"code": 0, "msg": "", "data": data}
