"""What a question asks for, by keywords: the route for `rules`, and a model's evidence."""

import re
from dataclasses import dataclass, field, replace

from glassdesk.core.errors import GlassdeskError
from glassdesk.market.mentions import HAN
from glassdesk.market.resolve import find_companies, resolve, without_companies
from glassdesk.market.subjects import unexplained_words
from glassdesk.market.view import MarketView
from glassdesk.research.ask.spans import Span, find_span

MOST_COMPANIES = 8


def _words(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b|{chinese}", re.IGNORECASE | re.ASCII)


# Each takes its words out of the text, so "price to earnings" is neither a price nor earnings.
_TOPICS = {
    "trade": _words(
        r"^(?:please )?(?:buy|sell|short)(?! or\b)|place an? \w* ?order",
        r"下单|(?:帮我|^)(?:买|卖)(?![入出]?(?:还是|或))",
    ),
    "forecast": _words(
        r"will|forecasts?|predict\w*|price targets?|target price|tomorrow|next (?:week|month|year)",
        r"预测|目标价|会涨|会跌|明天|下周|明年|未来",
    ),
    "indicators": _words(
        r"rsi|macd|moving averages?|indicators?|technicals?|(?<!day's )(?:high|low)(?:s|est)?|peak",
        r"均线|技术(?:指标|面)|(?:最|新)[高低]",
    ),
    "advice": _words(
        r"should i \w+|(?:good|better|a) (?:buy|sell|investment)|worth buying|buy or sell",
        r"值得(?:买入?|投资)|[能该]不[能该][买卖]|可以[买卖]|能买|投资价值",
    ),
    "valuation": _words(
        r"valuation|(?:over|under)valued|expensive|cheap(?:er)?|p ?/?[ebs](?: ratio)?|peg"
        r"|price[ -]to[ -]\w+|market (?:cap\w*|value)|ev ?/ ?ebitda|dividends?(?: yield)?",
        r"估值|市盈率|市净率|市销率|市值|贵不贵|高估|低估|股息率?|分红",
    ),
    "products": _words(
        r"products?|segments?|(?:revenue|sales) (?:by \w+|breakdown)", r"产品|业务构成|收入构成"
    ),
    "financials": _words(
        r"(?:financials?|earnings|annual|quarterly)(?: reports?| statements?)|financials?|earnings"
        r"|fundamentals?|revenues?|sales|profit\w*|income|eps|margins?|debt|cash(?: ?flow)?"
        r"|balance sheet|roe|(?:did|does) +_ +report",
        r"财务(?:报告|报表|数据|状况)?|财报|[年季]报|基本面|营收|收入|净?利润率?|[毛净]利率|盈利|业绩"
        r"|负债|现金流|每股收益",
    ),
    "volatility": _words(r"volatil\w+|beta|drawdown|risky", r"波动[率性]?|贝塔|回撤"),
    "holders": _words(r"(?:share)?holders?|who owns|ownership|insiders?", r"股东|持股"),
    "macro": _words(
        r"macro\w*|economy|gdp|inflation|cpi|unemployment|(?:interest|fed(?:eral)? funds) rates?",
        r"宏观|经济|通胀率?|失业率|利率",
    ),
    "news": _words(
        r"news|headlines?|sentiment|happen(?:ed|ing)|going on|why",
        r"新闻|消息|资讯|情绪|舆情|为什么",
    ),
    "report": _words(r"reports?|write-?up|memo", r"报告|研报"),
    "compare": _words(
        r"compar\w+|versus|vs|against|better|outperform\w*",
        r"比较|对比|相比|比一比|哪个|谁(?=更|涨|表现)",
    ),
    "chart": _words(
        r"charts?|graphs?|plot|draw|candles(?:ticks?)?|visuali[sz]e", r"(?:走势|k线)?图表?|k线|画"
    ),
    "history": _words(
        r"histor\w+|perform\w*|returns?|trend|gain(?:ed)?|risen?|rose|fall(?:en)?|fell|drop(?:ped)?"
        r"|mov(?:ed?|ing)|changed?",
        r"走势|历史|表现|涨跌幅?|[涨跌][幅了]?|收益率?|回报",
    ),
    "price": _words(
        r"prices?|quotes?|trading at|worth|how much|clos(?:e|ed|ing)|volume",
        r"股价|价格|报价|行情|多少钱|收盘价?|现价|成交量",
    ),
    "profile": _words(
        r"profile|info(?:rmation)?|sector|industry|employees|what does +_ +do",
        r"简介|介绍|做什么|行业|员工|信息",
    ),
    "overview": _words(
        r"analy[sz]e|analysis|research|overview|evaluate|review|summary|summari[sz]e"
        r"|tell me about|doing",
        r"分析|研究|评估|怎么样|如何|看看",
    ),
}
UNANSWERABLE = ("trade", "forecast", "indicators")
_VAGUE = {"overview", "advice"}
_ABOUT_THE_FORM = {"compare", "chart", "report"}
_REFERS_BACK = _words(r"its?|they|them|their|that|this|those|both|same", r"它们?|他们|该股|这|两者")
_DECLINED = _words(
    r"(?:no|without)(?: an?| any)? (?:chart|graph|report)s?", r"(?:不要|不用|无需)画?(?:图表?|报告)"
)
_ORDERS_REPORT = _words(
    r"(?:create|make|write|save|generate|prepare|produce|put|give me|i (?:want|need))\b.*"
    r"(?<!annual )(?<!quarterly )(?<!earnings )\b(?:report|memo)",
    r"(?:生成|写|做|出|保存|创建|制作).*(?<!财务)(?:报告|研报)",
)
_LISTED = re.compile(r",| (?:and|or|vs|versus)\b")
# All that a question without a topic may hold: "and how about AMD over the last year?"
_CONNECTIVES = _words(
    r"and|also|too|then|now|ok|please|what|whats|how|hows|about|is|was|has|did|do|go|up|down|show"
    r"|me|get|check|the|a|of|for|over|in|on|since|from|to|between|last|past|stocks?|shares?|today",
    r"[起间内]|期间",
)
_FILLER = _words(
    r"create|make|generate|save|put|display|fetch|done|been|including|include|instead|plus|s",
    r"请问?|帮我|给我|告诉我|我想|知道|一下|一[个份张]|查询?|显示|生成|创建|制作|保存|写|做|出|带有?"
    r"|包含|并且?|最[近新]|过去|近期?|现在|目前|当前|今天|以来|至今|股票|公司|多少|什么|哪些|情况|怎样"
    r"|那么?|以及|还有|[的呢吗吧了是有和与跟及再也把成在从到个张只]",
)


@dataclass(frozen=True)
class Reading:
    symbols: list[str] = field(default_factory=list)
    topics: list[str] = field(default_factory=list)
    span: Span = field(default_factory=dict)
    strangers: list[str] = field(default_factory=list)  # capitalised words that name no company
    problem: dict[str, str] | None = None  # why a company that seems to be named was not found

    def wants(self, *topics: str) -> bool:
        return any(topic in self.topics for topic in topics)


def read_question(view: MarketView, text: str, before: Reading | None = None) -> Reading:
    """`before` is the last answered question, which fills in what "and AMD?" leaves out."""
    symbols = [company.symbol for company in find_companies(view, text)]
    span, rest = find_span(without_companies(view, text), view.now().date())
    rest, topics = _DECLINED.sub(" ", rest), []
    for topic, pattern in _TOPICS.items():
        rest, found = pattern.subn(" ", rest)
        topics += [topic] * bool(found)
    rest, refers_back = _REFERS_BACK.subn(" ", rest)
    rest = _FILLER.sub(" ", rest)
    unknown = [word for word in unexplained_words(rest, []) if word[0] != "&"]
    strangers = [word[0] for word in unknown if _is_a_name(word)]
    leftovers = [word[0] for word in unknown] + re.findall(f"[{HAN}]{{2,}}", rest)
    reading = Reading(symbols, topics, span, strangers)
    if not symbols and topics != ["macro"] and (strangers or (leftovers and not refers_back)):
        reading = _with_searched(view, reading, text)
    elif len(symbols) == 1 and strangers and reading.wants("compare"):
        reading = _with_searched(view, reading, " ".join(strangers))
    elif not topics and re.search(r"[^\W_]", _CONNECTIVES.sub(" ", rest)):
        return reading  # "Who founded Apple?" is not a request for its price
    if reading.problem:
        return reading
    return _with_implied_topics(_following(reading, before) if before else reading)


def orders_a_report(text: str) -> bool:
    """Stricter than the topic, which "any news reports on Apple?" has too."""
    return _ORDERS_REPORT.search(text) is not None


def orders_a_chart(text: str) -> bool:
    """In its own words, where the topic may come from an earlier question."""
    return _TOPICS["chart"].search(_DECLINED.sub(" ", text)) is not None


def _is_a_name(word: re.Match[str]) -> bool:
    """The first word has a capital anyway."""
    return not word[0].islower() and bool(word.start() or _LISTED.match(word.string, word.end()))


def _with_searched(view: MarketView, reading: Reading, text: str) -> Reading:
    """A name that is not found must never fall back on the last question's company."""
    try:
        found = resolve(view, text).symbol
    except GlassdeskError as error:
        return replace(reading, problem={"code": error.code, "message": error.message})
    return replace(reading, symbols=[*dict.fromkeys([*reading.symbols, found])], strangers=[])


def _following(reading: Reading, before: Reading) -> Reading:
    symbols, topics = reading.symbols, reading.topics
    if not (symbols or topics or reading.span) or topics == ["macro"]:
        return reading
    if not topics or (set(topics) <= _VAGUE - {"advice"} and not symbols):
        topics = [topic for topic in before.topics if topic != "report"]
    elif topics == ["report"] and not symbols:
        topics = [*dict.fromkeys([*before.topics, "report"])]
    if not symbols or ("compare" in topics and len(symbols) == 1):
        symbols = [*dict.fromkeys([*before.symbols, *symbols])]
    starts_afresh = reading.symbols == symbols and reading.topics
    keeps_span = not starts_afresh and not reading.wants("price")
    span = reading.span or (before.span if keeps_span else {})
    return replace(reading, symbols=symbols, topics=topics, span=span)


def _with_implied_topics(reading: Reading) -> Reading:
    topics = set(reading.topics)
    subjects = topics - _VAGUE - _ABOUT_THE_FORM
    if reading.span and (not subjects or "price" in topics) and not topics & {"report", "chart"}:
        topics = topics - {"price", "overview"} | {"history"}
    elif subjects and "report" not in topics:
        topics.discard("overview")  # "Analyze Apple's revenue" is about the revenue
    elif not subjects and topics & {"report", "advice"}:
        topics.add("overview")
    if not topics and reading.symbols:
        topics = {"price"}
    return replace(reading, topics=[topic for topic in _TOPICS if topic in topics])
