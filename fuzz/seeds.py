"""Where fuzzing starts: a small good input of each form, and the shapes that hurt parsers."""

import gzip
import json

_DAYS = ("2025-06-02", "2025-06-03", "2025-06-04")
_BAR = {"1. open": "10", "2. high": "12", "3. low": "9", "4. close": "11", "5. volume": "100"}
_FACT = {"start": "2024-01-01", "end": "2024-12-31", "val": 5, "accn": "1", "form": "10-K"}
_FILING = {"accessionNumber": ["1"], "form": ["4"], "filingDate": [_DAYS[1]], "items": ["2.02"]}
_PROFILE = {
    "assetProfile": {"sector": "Anvils", "fullTimeEmployees": 5, "longBusinessSummary": "Iron."},
    "majorHoldersBreakdown": {"institutionsPercentHeld": {"raw": 0.5}},
}
TICKERS = json.dumps({"0": {"cik_str": 7, "ticker": "ACME", "title": "Acme Inc"}})
_ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
_XML_BOMB = f'<!DOCTYPE a [<!ENTITY e0 "ha">{_ENTITIES}]>'


def _json(*documents: object) -> list[str]:
    return [json.dumps(document) for document in documents]


def _daily(header: str, cells: str) -> str:
    return "\n".join([header, *(f"{day},{cells}" for day in _DAYS), ""])


def _xml(**elements: str) -> str:
    return "".join(f"<{name}>{content}</{name}>" for name, content in elements.items())


def gzip_bomb(start: str) -> bytes:
    return gzip.compress(start.encode()) + gzip.compress(b"[]," * 1_000_000) * 300


_TRADE = _xml(
    transactionDate=_xml(value=_DAYS[0]),
    transactionCoding=_xml(transactionCode="S"),
    transactionAmounts=_xml(transactionShares=_xml(value="10")),
)
_FORM_4 = _xml(
    documentType="4",
    periodOfReport=_DAYS[0],
    issuer=_xml(issuerCik="7", issuerName="Acme", issuerTradingSymbol="ACME"),
    nonDerivativeTransaction=_TRADE,
    signatureDate=_DAYS[1],
)
_POSITION = _xml(
    nameOfIssuer="ACME INC",
    titleOfClass="COM",
    cusip="000000001",
    value="1000",
    shrsOrPrnAmt=_xml(sshPrnamt="10", sshPrnamtType="SH"),
)
_MEMBERS = ",".join(f"A{n}" for n in range(12_000))
_CHANGES = "".join(f" {2025 + n}-06-02: *c\n" for n in range(5000))
COMPANIES = """Symbol,Name,Exchange
AAPL,Apple Inc.,NASDAQ
BRK.B,Berkshire Hathaway Inc /DE/,NYSE
TGT,Target Corp,NYSE
JPM,JPMorgan Chase & Co,NYSE
600519.SH,贵州茅台,SSE
0700.HK,腾讯控股,HKEX
"""
MARKET_FILES = [
    _daily("Date,Open,High,Low,Close,Adj Close,Volume", "10,12,9,11,10.5,100"),
    _daily("Date,Symbol,Close,Dividends,Stock Splits", "ACME,11,0.1,2"),
    _daily("Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,", "11,12,10,11"),
    'Datum;Close;Volume\n13.06.2025;"1.234,5";1,2M\n16.06.2025;€1.240,0;3K\n',
    "Date,Time,Open,Close\n6/13/25,930,10,11\n6/13/25,9:35 AM,11,12\n6/13/25,094000,12,11\n",
    "timestamp,close\n2025-06-02T10:00:00-04:00,11\n2025-06-02T11:00:00-04:00,12\n1748880000,9\n",
    "日期,股票代码,开盘,收盘,成交量,成交额\n2025年6月3日,600519,10,11,1万,2亿\n20250604,600519,11,12,5,9\n",
    "20250602 00:00,100000,120000,90000,110000,5\n20250603 00:00,100000,120000,90000,110000,5\n",
    "20250602,0.99,0.5,100\n20250603,1,0.5,100\n20501231,1,1,0\n",
    "Ex-Date,Symbol,Split,Dividend,Currency\n2025-06-02,ACME,4-for-1,,\n2025-06-03,ACME,,0.2,USD\n",
    'Date,Title,Source,URL\n"Mon, 2 Jun 2025 10:00:00 GMT",Acme soars,Wire,https://a.example/1\n',
    _daily("observation_date,UNRATE,GDP_20250701", "4.1,."),
    "date,series,value,vintage\n2025-01-01,GDP,1,2025-04-30\n2025-01-01,GDP,2,2025-05-30\n",
    "index_code,con_code,trade_date,stock_name\n000016.SH,600519.SH,20250603,贵州茅台\n",
    "code,name,board lot,industry\n00700,腾讯控股,100,Internet\n",
    COMPANIES,
    TICKERS,
    "year: 2025\ntickers_on_Jan_1: [A, ON]\nchanges:\n 2025-06-02: {difference: [ON], union: [B]}",
    _xml(ownershipDocument=_FORM_4),
    _xml(informationTable=_xml(infoTable=_POSITION)),
    "<html><p>EXCHANGE COMMISSION</p><p>FORM 10-K</p><p>For the fiscal year ended June 30, 2025</p>"
    f"<p>Item 1. Business</p><p>{'Acme makes anvils. ' * 40}</p><p>Item 1A. Risk Factors</p>"
    "<p><b>Anvils may fall.</b></p><p>Item 2. Properties</p><p>Date: August 1, 2025</p></html>",
    *_json(
        {
            "Meta Data": {
                "2. Symbol": "ACME",
                "3. Last Refreshed": _DAYS[2],
                "5. Time Zone": "UTC",
            },
            "Time Series (Daily)": dict.fromkeys(_DAYS, _BAR),
        },
        {
            "Meta Data": {"2. Symbol": "ACME", "2.1. Name": "Acme", "6. Time Zone": "US/Eastern"},
            "Time Series (60min)": {f"{_DAYS[0]} {hour}:00:00": _BAR for hour in (10, 11)},
        },
        {
            "cik": 7,
            "entityName": "Acme",
            "facts": {"us-gaap": {"Revenues": {"units": {"USD": [_FACT | {"filed": _DAYS[0]}]}}}},
        },
        {"cik": 7, "name": "Acme", "tickers": ["ACME"], "filings": {"recent": _FILING}},
        {"observations": [{"date": day, "value": "1", "realtime_start": day} for day in _DAYS]},
        {"feed": [{"title": "Acme soars", "time_published": "20250602T100000", "url": "u"}]},
        {"news": [{"headline": "Acme", "datetime": 1748880000, "source": {"name": "Wire"}}]},
        {
            "quoteSummary": {
                "result": [{"price": {"symbol": "ACME", "longName": "Acme"}, **_PROFILE}]
            }
        },
        [{"date": day, "close": 11, "volume": 5} for day in _DAYS],
    ),
    _XML_BOMB + _xml(ownershipDocument="&e9;"),
    f"year: 2025\ntickers_on_Jan_1: [A]\nc: &c {{union: [{_MEMBERS}]}}\nchanges:\n{_CHANGES}",
    f"Date,Split\n2025-06-02,4{' ' * 100_000}1\n",
    f"Symbol,Name\nACME,Acme{' ' * 100_000}Inc\n",
    "Date," + ",".join(f"S{n}" for n in range(12_000)) + "\n2025-06-02" + ",1" * 12_000,
    gzip_bomb("["),
]


def _sheet(rows: str) -> str:
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    return f'<worksheet xmlns="{space}"><sheetData>{rows}</sheetData></worksheet>'


_HEADINGS = "".join(f'<c t="str"><v>{name}</v></c>' for name in ("Date", "Close"))
_ROW = '<row r="2"><c r="A2" t="d"><v>2025-06-02</v></c><c r="B2" s="0"><v>11.5</v></c></row>'
SHEETS = [
    _sheet(f'<row r="1">{_HEADINGS}</row>{_ROW}'),
    _sheet(f'<row r="1">{_HEADINGS}</row>' + _ROW.replace('2"', '1048576"')),
    _sheet('<row><c r="XFD1"><v>1</v></c></row>' * 5000),
    _XML_BOMB + _sheet('<row><c t="str"><v>&e9;</v></c></row>'),
]
SYMBOLS = "brk-b BAC-PA MKC-V NYSE:BF.B sh600519 600519.SS 00700 HK.9988 BTC/USD ^GSPC GC=F".split()
QUESTIONS = [
    "Compare Apple's P/E with $TGT and JP Morgan since March 3rd, 2024",
    "chart Berkshire Hathaway Inc. (BRK-B) over the last eighteen months",
    "should I buy 500 shares of target from 2024-01-02 to 5 May? BTC-USD too",
    "帮我分析贵州茅台(600519)和腾讯控股 0700.HK 过去三个月的走势，2025年6月3日以来",
    "茅" * 1300,
    "a" * 4000,
]
REPORTS = [
    "Revenue was $400.4B [E1], up 5 to 7% in Q2 2025; forty percent. RSI(14) is above 70.",
    "**Plan:** entry $196, targets of $220 and $235 (+14%), stop −8.5e+01 bps, 3x, .5 shares",
    "| Metric | FY2024 (USD m) |\n|---|---|\n| Revenue | 400,366 |\n| 50-day SMA | (1.5) |",
    "# 结论\n营收４，００３.７亿美元，增长百分之三十五点五，6月3日收于5亿-6亿元，"
    "十二个月目标价230元",
    *_json(
        {"unit": "USD", "value": 4.5, "rows": [{"date": day, "close": "11.5"} for day in _DAYS]},
        {"2025-06-02": {"growth_pct": 5, "text": '{"sma_50": 3}', "note": "Up 4% on May 5"}},
    ),
]
SHORT_CONTEST = {
    "date_range": {"init_date": "2025-12-01", "end_date": "2025-12-03"},
    "symbols": ["QUILLON"],
    "baselines": ["equal_weight"],
    "models": [{"signature": "rules", "basemodel": "rules", "roles": ["market_analyst"]}],
}
CONTESTS = [
    *_json(
        SHORT_CONTEST,
        {
            "agent_type": "BaseAgentAStock_Hour",
            "date_range": {"init_date": "2025/10/9 9:30:00", "end_date": "2025-10-10 15:00"},
            "models": [{"name": "a", "training_cutoff": "2024-02", "api_key": "12345678", "x": 1}],
            "agent_config": {"max_steps": 3, "initial_cash": 1e5},
            "log_config": {"log_path": "logs"},
            "symbols": "600519, 000001",
            "benchmark": "000016.SH",
            "costs": {"commission": 0.001, "volume_cap": None},
            "repeats": 2,
            "guard": True,
            "max_cost": 1,
            "timeframe": "1h",
            "market": "cn",
        },
    ),
    "// a\n{date_range: {'init_date': “2025-10-01”, end_date: '2025-10-03',}, /* b */\n"
    'models: [{name: "a", enabled: True}], log_config: {log_path: "C:\\logs"}}',
]
_BOUGHT = {"action": "buy", "symbol": "QUILLON", "amount": 10, "fees": 1}
_AFTER = {"id": 1, "this_action": _BOUGHT, "positions": {"QUILLON": 10, "CASH": 9000.5}}
_LINES = _json(
    {"date": "2025-12-01", "id": 0, "positions": {"QUILLON": 0, "CASH": 10_000}},
    {"date": "2025-12-02", **_AFTER},
    {"date": "2025-12-04", **_AFTER, "this_action": _BOUGHT | {"action": "sell"}},
)
LEDGERS = ["\n".join(_LINES), _LINES[1], _LINES[1].replace("12-02", "12-02 10:00:00")]
ENV = [
    '# a\nexport PAPER_MODE=true # b\nA="c\nd"\nB: “e”\n$env:C = "C:\\f"\nrem g\nD=\'h\\\'\'\r\n',
    "A=a" + " " * 99_000 + "b",
    "A=" + "PAPER_MODE " * 90_000,
]
MCP_CONFIGS = _json(
    {
        "mcpServers": {
            "a": {"command": "a", "args": ["--key", "12345678"], "env": {"TOKEN": "abcdefgh"}},
            "b": {"url": "https://u:password@b.example/?key=1", "headers": {"A": "Bearer b"}},
            "c": {"type": "sse", "url": "http://c.example", "timeout": 5, "disabled": False},
        }
    },
    {"servers": {"a": {"command": "a", "env": {f"KEY{n}": f"{n:08}" for n in range(30_000)}}}},
)
STRESS_CONFIGS = _json(
    {"master_seed": 1, "scenarios": 2e1, "length": 50, "timeframe": "1d", "base_vol": 0.02},
    {"scenario_seed": 5, "recommend": False, "start_price": 1, "initial_capital": 1e4},
)
STRATEGIES = [
    """PARAMS = {"low": 30, "é": (-1.5), "name": "a" "b", "on": True, "list": [1]}
class A:
    def f(self, x):
        del x[0], x[1:2]; del (x["é"])
class B(A):
    def f(self, /, x):
        return f"{super().f(x)}", super().f(super().f(x))
def on_candle(close, rsi, state):
    return "buy" if rsi < PARAMS["low"] else "hold"
""",
    "PARAMS: dict = dict(a=1,\n  b='''c\nd''')\ndel a[1:2, 3], a[b][*c], a[(d := 1)]\n",
    "del a[" + "-" * 900 + "1]",
]
TIMES = ["2025-06-02", "2025-W23-1", "1900-01-01T00:00:00.5+14:00", "2025/6/2 8:30:00", "10d"]
TIMES += ["3-6 months", "long-term", "两个月", "for the next two years", "a six-month outlook"]
SUMS = ["floor(500 / 12.5) + 2^10 % 7", "round(log(8, 2) × -1e3, 2) // max(1, sqrt(2), exp(1))"]
SUMS += ["9**9**9**9", "-" * 1999 + "1", "(" * 900 + "1" + ")" * 900, "1" + "+1" * 999]
HOLDINGS = [
    'Positions\nSymbol,Quantity,Price\nAAPL,"1,200",5\nAAPL,1e3,5\nCash,,\nTotal,(3),\n',
    '证券代码;持仓数量;交易所\n="000001";1.200,5;SZ\n700;100;HK\n',
    "AAPL, MSFT\nBRK-B\n",
    "Symbol,Quantity\nAAPL,1e308\nAAPL,1e308\n",
]
PROMPTS = [
    '+++\nevidence = ["technicals", "macro.gdp"]\ntool_groups = []\n+++\nBe brief.\n',
    "+++\n" + "a." * 40_000 + "a = 1\n+++\nBe brief.",
]
MARKDOWN = [
    "# A\n**结论：**买入 *b* ~~c~~ `d` [E1, T2] <br> <script> ![e](f) [g](h) &amp; "
    "\ue0005\ue001\n\n---",
    "```markdown\n3. a\n   - b\n     > c\n\n| a | b |\n|--:|:-:|\n| 1 \\| 2 |\n\n~~~\nd\n~~~\n```",
    "> - " * 2000,
    "|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250,
    "|" + "a" * 9000 + "|a" * 2500 + "\n" + "|-" * 2501,
]
DAMAGE = [
    "UPDATE alembic_version SET version_num = '0003'",
    "UPDATE alembic_version SET version_num = '0000'",
    "DROP TABLE runs",
    "ALTER TABLE price_series DROP COLUMN source",
    "UPDATE price_series SET symbol = x'ff', source = CAST(x'ff' AS TEXT)",
    "INSERT INTO properties VALUES ('audit_head', '1:a')",
    "INSERT INTO properties VALUES ('audit_head', x'31')",
    "DROP TABLE properties; CREATE VIEW properties AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL "
    "SELECT i + 1 FROM n LIMIT 30000000) SELECT i AS name, i AS value FROM n",
]
_ASKED = {"skill": "analyze", "as_of": "2025-06-02", "lang": "zh", "horizon": "2w", "fast": True}
CALLS = _json(
    *(
        {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        for method, params in (
            ("message/send", {"message": {"parts": [{"text": "Research Quillonix Robotics"}]}}),
            ("message/send", {"message": {"parts": [{"data": {"ticker": "QUILLON", **_ASKED}}]}}),
            ("message/send", {"message": {"parts": [{"text": "QUILLON"}]}, "metadata": _ASKED}),
            ("tasks/get", {"taskId": "last"}),
            ("tasks/cancel", {"taskId": "a"}),
        )
    )
)
