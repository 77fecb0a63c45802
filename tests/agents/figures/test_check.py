import pytest

from glassdesk.agents.figures.check import FigureChecker
from glassdesk.core.evidence import Evidence

ROWS = [
    ("financials.revenue_ttm", 400_366e6, "USD"),
    ("financials.net_margin", 0.24301, "ratio"),
    ("financials.gross_margin", 0.46632, "ratio"),
    ("financials.revenue_growth", 0.04911, "ratio"),
    ("valuation.market_cap", 3.0126e12, "USD"),
    ("valuation.pe", 31.417, "multiple"),
    ("valuation.price", 201.70, "USD/share"),
    ("technicals.return_3m", -0.052, "ratio"),
    ("technicals.sma_50", 205.83, "USD/share"),
    ("technicals.sma_200", 225.41, "USD/share"),
    ("technicals.rsi_14", 45.24, "points"),
    ("macro.inflation", 0.0231, "ratio"),
    ("macro.yield_spread", 0.0033, "ratio"),
    ("news.headline", "Apple pledges $500 billion for US plants as iPhone 16 sells", "text"),
    ("financials.eps_ttm", 6.42, "USD/share"),
    ("volatility.max_drawdown", -0.334, "ratio"),
    ("valuation.dividend_yield", None, "ratio"),
    ("macro.interest_rate", 0.0433, "ratio"),
    ("technicals.close", 201.70, "USD/share"),
    ("financials.net_income_ttm", 97_294e6, "USD"),
]
EVIDENCE = [Evidence(f"E{n}", *row) for n, row in enumerate(ROWS, 1)]
EVIDENCE.append(
    Evidence("E21", "volatility.beta", 1.21, "multiple", note="From 104 weekly returns")
)
EVIDENCE += [
    Evidence("E22", "technicals.price_vs_sma_200", -0.1052, "ratio"),
    Evidence("E23", "technicals.bollinger_lower", 191.23, "USD/share"),
    Evidence("E24", "technicals.adx_14", 16.32, "points"),
]
CHECKER = FigureChecker(EVIDENCE)


def links(text):
    return [(figure.text, figure.evidence_id) for figure in CHECKER.check(text)]


def marked(text):
    """`a <5%> b` is the text `a 5% b` with the one figure `5%`."""
    return text.replace("<", "").replace(">", ""), text.partition("<")[2].partition(">")[0]


@pytest.mark.parametrize(
    ("text", "id"),
    [
        ("<$400.4B>", "E1"),
        ("Revenue was <400,366 million>.", "E1"),
        ("Revenue of <$0.4 trillion>", "E1"),
        ("Revenue: **<USD 400.4bn>**", "E1"),
        ("Revenue of **<$400.4** billion>", "E1"),
        ("营收<4,003.7亿>", "E1"),
        ("营收<４，００３．７亿美元>", "E1"),
        ("营收约<四千亿美元>", "E1"),
        ("市值<3.01万亿美元>", "E5"),
        ("市值<30,100亿美元>", "E5"),
        ("a <$3 trillion> market cap", "E5"),
        ("It is a <$3 trillion> giant [E5].", "E5"),
        ("净利率为<百分之24.3>", "E2"),
        ("净利率为<百分之二十四点三>", "E2"),
        ("净利率<２４．３％>", "E2"),
        ("a net margin of <twenty-four percent>", "E2"),
        ("a net margin of <0.243>", "E2"),
        ("<31.4x> earnings", "E6"),
        ("市盈率<31倍>", "E6"),
        ("PE<31.4>", "E6"),
        ("a P/E above <30>", "E6"),
        ("net income of nearly <$100 billion>", "E20"),
        ("The spread is <33 bps>.", "E13"),
        ("The stock is down <5.2%>.", "E8"),
        ("a <5.2%> decline in the stock", "E8"),
        ("3-month return: <−5.2%>", "E8"),
        ("近三个月下跌<5.2%>", "E8"),
        ("a drawdown of <33.4%>", "E16"),
        ("Inflation fell to <2.3%>.", "E12"),
        ("Revenue grew <5%>.", "E4"),
        ("The stock is down about <5%> in three months.", "E8"),
        ("The bear says <31x> is too rich.", "E6"),
        ("RSI(14) is <45>.", "E11"),
        ("RSI <45>", "E11"),
        ("The price is <10.5%> [E22] below its 200-day average.", "E22"),
        ("technicals.bollinger_lower: <$191.23>", "E23"),
        ("technicals.adx_14: <16.32>", "E24"),
        ("It pledged <$500B> for plants.", "E14"),
        ("承诺<5000亿美元>[E14]", "E14"),
        ("Beta rests on <104> weekly returns.", "E21"),
        ("The price is <$201.70> [E19].", "E19"),
        ("The price is <$201.70> [E7].", "E7"),
        ("Net margin is <24.3%> [E1].", "E2"),
        ("| Metric | Value |\n|--|--|\n| Revenue ($B) | <400.4> |", "E1"),
        ("| Year | Net margin (%) |\n|--|--|\n| 2025 | <24.3> |", "E2"),
        ("İİ 😀 revenue <$400.4B>", "E1"),
    ],
)
def test_a_true_figure_links_to_its_evidence(text, id):
    text, figure = marked(text)
    assert links(text) == [(figure, id)]


@pytest.mark.parametrize(
    "text",
    [
        "Revenue was <$400.5B> [E1].",
        "Revenue was <$400.4M> [E1].",
        "Revenue was <€400.4B> [E1].",
        "Revenue was <HK$400.4B>.",
        "营收<4,003.7亿元>",
        "Revenue of over <$410B>",
        "Net income was <$400.4B> [E1].",
        "Gross margin is <24.3%> [E2].",
        "The dividend yield is <2.31%>.",
        "The P/E is <31.4%>.",
        "The stock is up <5.2%> [E8].",
        "The 3-month return is <5.2%>.",
        "The 1-year return is <-5.2%>.",
        "Revenue fell <4.9%>.",
        "营收同比下降<4.9%>",
        "The 200-day average is <$205.83>.",
        "Churn is <5%>.",
        "The price is <10.5%> [E22] above its 200-day average.",
        "That is a risk. <25> stores closed.",
        "Gross margin still holds at <24.3%> [E2].",
        "I would buy because it trades at <$150>.",
        "Revenue fell by about <5%>.",
        "The upside is <25%> growth in services.",
        "Churn is <forty percent>.",
        "A <$3 trillion> opportunity",
        "Net income was <$500 billion>.",
        "It runs <16> factories.",
        "It has <2000> stores.",
        "Analysts' consensus target of <$250> is high.",
        "Wedbush has a <$270> price target.",
        "A target of <$270> from Jefferies stands out.",
        "高盛给出目标价<250美元>",
        "Futures imply a <70%> probability of a cut.",
        "Consumer confidence is <98.3>.",
        "Berkshire holds a <2%> position.",
        "AI could add <$15B>.",
        "Stop at $190, as services grew <14%>.",
        "Stop below the 200-day average of <$180>.",
        "If you doubt it, gross margin is above <60%>.",
        "RSI is <70>, overbought.",
        "Revenue will hit <$450B> in 2026.",
        "In May <25%> of buyers left.",
        "| Metric | Value |\n|--|--|\n| Stores | <12> |",
        "It is a <3M> unit market.",
        "Upside surprise: <$1.65>",
    ],
)
def test_a_false_or_unsourced_figure_is_unverified(text):
    text, figure = marked(text)
    assert links(text) == [(figure, None)]


@pytest.mark.parametrize(
    "text",
    [
        "On 2025-06-02, June 2, 2025, 2 June, 6/2/2025 and 2025年6月2日 at 16:00 or 4 pm",
        "Q2 FY2025, 1H25, 2Q25, the 3rd quarter, 2024-25, 第2季度, fiscal 2024 to 2025",
        "## 2.1 Risks\n1. One\n  2) Two\n**3.** Three\n(4) Four\n5、五",
        "As [E12], [E3, E4] and [7] say, see https://example.com/a/45.6?b=12%20c",
        "RSI(14), MACD(12,26,9), SMA 50, MA200, the 50-day, 50/200-day, 52-week, 200日均线",
        "RSI above 70 is overbought and below 30 oversold; ADX over 25 marks a trend.",
        "over 6-12 months, 3 to 5 years, 20 trading days, 未来3至6个月",
        "the 10-K, 10-Q, 8-K, 13F, Form 4, Item 2.02 and a 10b5-1 plan",
        "600036.SH, 0700.HK, 招商银行(600036), 代码600036, 000001, S&P 500, Nasdaq-100, 沪深300",
        "iPhone 16, the Model 3, M4 chips, 5G, 3nm, Windows 11",
        "Round 2: I have 3 reasons. 第2轮",
        "Entry $198-202, stop-loss at $187.50, price target: **$235**, position size 5%.",
        "Confidence: 0.65. I see a 60% chance and 15% upside, a risk/reward of 2.5:1.",
        "The aggressive analyst's target of $260 is too high.",
        "| Entry | Stop | Target |\n|--|--|--|\n| $198 | $187 | $235 |",
        "建议198美元附近建仓，止损位185美元，目标价235美元，仓位5%，置信度70%。",
        "Sell if gross margin falls below 44%, or the price breaks $180.",
        "**Target:** $230 (+14%). **Stop:** $185 (about 8% below the current price)",
        "I would start with a third at $196 on Jul. 31, after the June 9-13 event.",
        "若毛利率跌破44%则减仓。",
        "Inflation is near the Fed's 2% target.",
    ],
)
def test_what_claims_nothing_is_not_returned(text):
    assert links(text) == []


def test_each_end_of_a_range_is_a_figure():
    assert links("The averages span $205.83-225.41.") == [("$205.83", "E9"), ("225.41", "E10")]
    assert links("Margins of 24.3–47.9%") == [("24.3", "E2"), ("47.9%", None)]


def test_swapped_figures_are_both_unverified():
    assert links("a 24.3% gross margin and a 46.6% net margin") == [
        ("24.3%", None),
        ("46.6%", None),
    ]


def test_names_may_come_before_all_their_figures():
    text = "Gross margin, growth in revenue and net margin were 46.6%, 4.9% and 24.3% respectively."
    assert [id for _, id in links(text)] == ["E3", "E4", "E2"]


def test_without_evidence_every_claim_is_unverified():
    (figure,) = FigureChecker([]).check("Revenue was $400.4B [E1].")
    assert (figure.start, figure.end, figure.verified) == (12, 19, False)
