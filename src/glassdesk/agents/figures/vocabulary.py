"""What reports call each metric. Evidence names are read with the same phrases."""

import re
from functools import cache, lru_cache

Topics = frozenset[str]

# "topics: phrases". A phrase with several topics is ambiguous. Plurals need no entry.
# A topic that no evidence has still earns its line: it shows that a figure is about something else.
_NAMES = """
revenue: revenue, sales, top line, turnover, 营收, 收入, 销售额, 营业额
income: net income, net profit, net loss, bottom line, net earnings, 净利润, 净利, 净收入, 净亏损
income eps pe net_margin: earnings, earned, earns, 盈利, 收益
income net_margin operating gross: profit, income, 利润
eps: eps, earnings per share, earnings per diluted share, 每股收益, 每股赚, 每股盈利, 每股盈余
gross: gross profit, 毛利, 毛利润
operating: operating income, operating profit, ebit, 营业利润, 经营利润
gross_margin: gross margin, gross profit margin, 毛利率
gross gross_margin: gross
operating_margin: operating margin, operating profit margin, ebit margin, 营业利润率, 经营利润率
operating_margin: 运营利润率, 营运利润率
operating operating_margin ocf: operating
net_margin: net margin, net profit margin, net income margin, 净利率, 净利润率, 销售净利率
margin gross_margin operating_margin net_margin: margin, profitability, 利润率, 盈利能力
fcf: free cash flow, fcf, free cash, 自由现金流
ocf: operating cash flow, cash from operations, cash flow from operations, ocf, 经营现金流
ocf: from operations, 经营活动, 经营性现金流, 经营活动现金流
fcf ocf: cash flow, cash generation, 现金流
cash: cash, 现金
capex: capex, capital expenditure, capital spending, 资本开支, 资本支出
research: r&d, research spend, research and development, research development, rd, 研发
debt leverage: debt, borrowing, owes, 债务, 负债, 借款
leverage: debt to equity, debt/equity, d/e, leverage, gearing, 负债权益比, 产权比率, 杠杆
liabilities: liabilities, 总负债
assets: assets, 资产
equity: equity, book value, 股东权益, 净资产, 所有者权益
roe: roe, return on equity, 净资产收益率, 股本回报率
roa: roa, return on assets, 资产收益率, 资产回报率
roic: roic, return on invested capital, return on capital, 资本回报率
liquidity: current ratio, quick ratio, 流动比率, 速动比率
ebitda ev_ebitda: ebitda
ev_ebitda: ev/ebitda, ev ebitda, ev to ebitda, 企业价值倍数
ev ev_ebitda: enterprise value, ev, 企业价值
market_cap: market cap, market capitalization, market capitalisation, market value, 市值
pe: p/e, pe, price to earnings, price/earnings, earnings multiple, 市盈率
forward: forward p/e, forward pe, forward earnings, forward eps, 预期市盈率, 远期市盈率
pb: p/b, pb, price to book, price/book, 市净率
pb equity: book
ps: p/s, ps, price to sales, price/sales, 市销率
peg: peg
dividend: dividend, stock yields, shares yield, payout, 股息, 分红, 派息
buyback: buyback, repurchase, repurchased, bought back, 回购
price: price, last trade, close, closed, closing, 股价, 价格, 收盘, 收于, 收报, 现价, 最新价
return: return, returned, performance, 回报, 收益率, 涨幅, 跌幅, 涨跌幅
high: high, peak, 高点, 最高, 新高
low: low, trough, 低点, 最低, 新低
high low: week range, 周区间
average: sma, ema, ma, dma, moving average, day average, day line, 均线, 移动平均, 日线
rsi: rsi, relative strength index, 相对强弱
macd: macd
adx: adx
atr: atr, true range, 真实波幅
band: bollinger, band, bb, 布林, 上轨, 下轨, 中轨
stochastic: stochastic, kdj, 随机指标
volume: volume, 成交量, 成交额
outstanding: shares outstanding, outstanding, share count, 股本, 流通股
beta: beta, 贝塔
volatility vix: volatility, vol, 波动率
vix: vix, 恐慌指数
drawdown: drawdown, peak to trough, 回撤
gdp: gdp, economy, economic growth, 经济, 国内生产总值
inflation: inflation, cpi, pce, consumer price, 通胀, 通货膨胀
rate: interest rate, fed funds, federal funds, policy rate, funds rate, 利率
curve: yield curve, 收益率曲线, 利差
treasury: treasury, treasuries, year yield, bond yield, 国债, 美债, 国债收益率, 美债收益率
unemployment: unemployment, jobless, 失业
sentiment: sentiment, tone, 情绪, 情感, 舆情
headline: headline, article, stories, 新闻, 报道, 标题
employees: employee, staff, headcount, workforce, 员工, 雇员
holders: institution, institutional, ownership, stake, holder, owns, 持股, 持有
holders: share change, portfolio weight, 持仓变动, 组合权重
insider: insider, 内部人, 高管
short: short interest, short ratio, 空头头寸, 卖空, 做空
share: market share, product share, 市场份额, 市占率, 份额
segment: services, segment, division, 服务, 分部
users: user, subscriber, subscription, installed base, customer, 用户, 客户
shipments: shipment, deliveries, 出货, 销量, 交付
backlog: backlog, inventory, 订单, 库存, 存货
tariff: tariff, 关税
fine: fine, fined, penalty, settlement, 罚款, 处罚
invest: invest, investment, investing, 投资, 斥资
deal: acquisition, acquire, deal, 收购
target: price target, target price, target, 目标价
peers: peer, sector average, industry average, sector median, 同行, 同业, 行业平均
tax: tax, 税率
"""
# These can support a match, but are too loose to rule one out.
_HINTS = """
growth: growth, grew, grow, growing, yoy, year on year, year over year, 增长, 增速, 同比
price return: stock, share, trade, trading, traded, 该股, 股票
return: change, up, down, rose, fell, gained, lost, rallied, dropped, 上涨, 下跌, 涨, 跌
pe pb ps ev_ebitda market_cap: valuation, valued, multiple, worth, 估值
average high low band level: support, resistance, 支撑, 阻力, 压力位
average: day
rate treasury: rate, fed, 美联储
score sentiment: score, composite, 得分, 评分
eps dividend price: per share, a share, 每股
"""
# A claim about the key can also be a claim about these: "the price is down 5%", "8x sales".
_ALSO = {"price": ("return", "drawdown"), "revenue": ("ps",), "high": ("drawdown",)}

_STOP = frozenset(
    """the and for with from that this its are was were has have had will would could not but over
    into than per about after before says said new more year years month months day days ttm total
    million billion trillion percent pct value data get last latest stock stocks share shares inc
    company quarter while which their our out all now also only still growth rate price""".split()
)
_WORD = re.compile("[a-z]{3,}|(?=([\u4e00-\u9fff]{2}))")
_OPENING = re.compile("[a-z]+|[^ -~]")
_CAMEL = re.compile("(?<=[a-z])(?=[A-Z0-9])")


@cache
def _phrases() -> dict[str, list[tuple[str, Topics, bool]]]:
    """By first word or Chinese character, longest first. One pattern of all compiles slowly."""
    table: dict[str, tuple[Topics, bool]] = {}
    for lines, firm in ((_NAMES, True), (_HINTS, False)):
        for line in lines.strip().splitlines():
            topics, _, phrases = line.partition(": ")
            table |= dict.fromkeys(phrases.split(", "), (frozenset(topics.split()), firm))
    table = {f"{phrase}s": said for phrase, said in table.items() if phrase.isascii()} | table
    by_opening: dict[str, list[tuple[str, Topics, bool]]] = {}
    for phrase in sorted(table, key=len, reverse=True):
        by_opening.setdefault(_OPENING.findall(phrase)[0], []).append((phrase, *table[phrase]))
    return by_opening


def labels_in(lowered: str) -> list[tuple[int, int, Topics, bool]]:
    """Start, end, topics and firmness (a name, not a hint) of each phrase."""
    text, phrases = lowered.replace("-", " "), _phrases()
    labels: list[tuple[int, int, Topics, bool]] = []
    for opening in _OPENING.finditer(text):
        if opening[0] not in phrases or (labels and opening.start() < labels[-1][1]):
            continue
        start = opening.start()
        for phrase, topics, firm in phrases[opening[0]]:
            end = start + len(phrase)
            inside_a_word = phrase.isascii() and "a" <= text[end : end + 1] <= "z"
            if text.startswith(phrase, start) and not inside_a_word:
                labels.append((start, end, topics, firm))
                break
    return labels


def topics_in(lowered: str, firm: bool = False) -> Topics:
    return frozenset().union(*(label[2] for label in labels_in(lowered) if label[3] >= firm))


@lru_cache(maxsize=512)
def widened(topics: Topics) -> Topics:
    return topics.union(*(also for topic, also in _ALSO.items() if topic in topics))


@lru_cache(maxsize=512)
def name_as_words(name: str) -> str:
    return re.sub("[_. ]+", " ", _CAMEL.sub(" ", name)).lower()


def topics_of_name(words: str) -> Topics:
    """In a name, an ambiguous phrase such as `margin` means the first topic on its line."""
    labels = labels_in(words)
    if any(firm for *_, firm in labels):
        labels = [label for label in labels if label[3] or "growth" in label[2]]
    return frozenset(_main_topic(topics) for _, _, topics, _ in labels)


@cache
def _main_topic(topics: Topics) -> str:
    lines = (line.partition(":")[0].split() for line in (_NAMES + _HINTS).splitlines())
    return next(listed[0] for listed in lines if frozenset(listed) == topics)


def words_in(lowered: str) -> frozenset[str]:
    """Stems of telling words, and pairs of Chinese characters: for what no phrase covers."""
    words = (m[1] or m[0] for m in _WORD.finditer(lowered))
    return frozenset(word.removesuffix("s")[:6] for word in words if word not in _STOP)
