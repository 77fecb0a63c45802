"""Quantities that claim no fact: a role's own plan, its conditions, and textbook thresholds."""

import re

from glassdesk.agents.figures.context import Mention
from glassdesk.agents.figures.numbers import MONEY, PERCENT, PLAIN

_WORD_START = r"(?=\b[a-z]|[^ -~])"  # spares `re` trying every branch at every character
_PLAN = re.compile(
    rf"{_WORD_START}(?:"
    r"\b(?:entry|enter|objective|stop(?:[ -]loss)?|targets?|targeting|take[ -]profits?|exit"
    r"|limit (?:order|price)"
    r"|position(?: size)?|(?<!market )siz(?:e|ing)|allocat(?:e|ion)|(?:portfolio"
    r"|target) weight|tranche|upside"
    r"|(?<!consumer )(?<!business )confidence|conviction|probability|odds|downside|fair value"
    r"|(?:risk|reward)[ /-]+(?:to[ -])?(?:reward|risk)|(?:bull|bear|base)[ -]case"
    r"|buy|sell|add|accumulate|trim|reduce|scale in|risking|risk (?=no more|at most|only))\b"
    r"|入场|进场|建仓|止损|止盈|目标|仓位|置信度|(?<!消费者)信心|把握|概率|买入|卖出|加仓|减仓|配置"
    r"|盈亏比|风险[收回][益报]比|[上下][行涨跌]空间|离场|低吸|介入)"
)
# Only such words may stand between a word of the plan and its number.
_PLAN_LINK = re.compile(
    r"(?:[\W\d]|\b(?:at|of|to|is|be|a|an|the|it|in|on|by|up|no|more|than|most|only|near"
    r"|around|about"
    r"|roughly|just|below|above|under|between|price|level|zone|range|point|loss|order"
    r"|ratio|set|dips?"
    r"|pullbacks?|toward|towards|would|should|stays|remains|capped|limited|max|maximum|half|another"
    r"|this|shares|stock|position|exposure|close|break|tight|weakness|value|month|implies|pct|if)\b"
    r"|[价位点区间为设在于定看至到约的不超过控制以内建议可上下限是调提高降低格比例度]"
    r"|参考|个月|维持)*+"
)
# After "Buy:" a sentence about the market can be made of those words alone.
_STATES_PRICE = re.compile(r"\bthe (?:(?:stock )?price|stock|close) is\b")
_PLAN_AFTER = re.compile(
    r" *(?:(?:price |profit )?target|stop|entry|(?:starter |initial )?position|allocation|confiden"
    r"|conviction|probability|chance|odds|upside|downside|(?:reward|risk)[ /-]+(?:to|r)"
    r"|of (?:the |our |your |a )?(?:portfolio|position|capital\b(?! [es])|account|nav)"
    r"|(?:below|above|from|under) (?:the |our |my )?entry"
    r"|(?:附近|左右|以下|以上|下方|上方|一线)?的?可?(?:分.?批)?"
    r"(?:仓位|概率|置信度|把握|目标|止损|止盈|建仓|介入|买入|加仓|减仓|入场|[上下][行涨跌]空间))"
)
_DESK = re.compile(
    r"(?:aggressive|safe|neutral|conservative|risk|bull|bear|market|fundamentals) analyst"
    r"|(?:激进|保守|中性|稳健|风险)派?分析师"
)
_WE = re.compile(r"\b(?:we|i|our|my|trader|bull|bear|manager)\b|我|建议|交易员")
_OTHERS = re.compile(
    r"\b(?:analysts?|consensus|street|brokers?|management|guidance|company|fed|futures"
    r"|markets? pric"
    r"\w+|implied|options|insiders?|institution\w*|funds?|ceo|cfo|board|average target|mean|median"
    r"|goldman|morgan|jpmorgan|ubs|citi|barclays|wedbush|berkshire|vanguard|blackrock)\b"
    r"|分析师|机构|券商|投行|一致|华尔街|管理层|公司|美联储|期货|高管|股东|基金|高盛"
    r"|摩根|大摩|瑞银|花旗"
    r"|中金|证券|伯克希尔|市场预[期计]|平均目标|资金"
)
_DONE_BY_OTHERS = re.compile(
    r"\b(?:its|their|his|her|has|had|sets|raise[sd]|lift(?:s|ed)|cuts?|lower(?:s|ed)"
    r"|maintain(?:s|ed)"
    r"|reiterate[sd]|holds|held|sees|carries|announced|plans|will|could|may|agreed)\b|\w's "
    r"|上调|下调|给出|给予|重申|宣布|累计"
)
_SET_BY = re.compile(r" (?:from|by|set by|at) [A-Z][a-z]|consensus|analysts")
_COMPARISON = re.compile(
    r"(?=\b[a-z]|[<>]|[^ -~])(?:below|above|under|over|beyond|past|through|exceeds?"
    r"|exceeding|than|breaks?|reach(?:es)?|hits"
    r"|tops|(?:falls?|drops?|rises?|slows?|slips?) (?:to|by)|[<>≤≥]=?|破|低于|高于|大于"
    r"|小于|超过|至"
    r"|站上|站稳|不足|达到)[ ~]*\Z"
)
_CONDITION = re.compile(
    r"\b(?:if|unless|should|until|overturn\w*|invalidat\w+|reconsider|triggers?|watch for|wait for"
    r"|change (?:our|my|the|this))\b|若|如果|一旦|除非|倘|假如|推翻|失效|触发|改变"
)
_ASSERTED = re.compile(
    r"\b(?:is|are|was|were|has|have|had|already|currently|now|since|because|given|with"
    r"|fell|rose|grew"
    r"|despite|remains?)\b|已|目前|当前|鉴于"
)
_CONSEQUENCE = re.compile(r"[^,，]{0,30}?(?:\bwould\b|则|将)")
_THRESHOLDS = (
    (re.compile(r"rsi|stoch|kdj|over(?:bought|sold)|超[买卖]"), {20, 30, 50, 70, 80}),
    (re.compile("adx|vix"), {20, 25, 30}),
    (re.compile("pmi"), {50}),
    (re.compile("beta|peg|ratio|贝塔|比率|macd"), {0, 1}),
)
_THRESHOLD_VALUES = frozenset().union(*(values for _, values in _THRESHOLDS))
_THRESHOLD_WORD = re.compile(
    r"over(?:bought|sold)|threshold|\b(?:line|mark|level|midpoint|neutral|between)\b|超[买卖]|阈值"
    r"|中轴|分界|荣枯|以[上下]|之间|[上下]方"
)
_READING = re.compile(r"(?:rsi|adx|vix)[^a-z]*(?:is |of |at |is at |reads )? *\Z")
_PRICES = frozenset({"target", "price", "return", "drawdown"})
_METRICS = frozenset("revenue income eps gross_margin operating_margin pe holders short".split())
_METRIC_AFTER = re.compile(r" *(?:growth|margin|in (?:revenue|sales)|的?增[长速])")
_DISTANCE = re.compile(r" *[(，] *(?:about|roughly|or|~|约|即)? *")
_SCENARIO = re.compile(r"(?:bull|base|bear|乐观|基准|中性|悲观)(?:情景)?[ :]*\Z")
_WEIGHTS = re.compile("weight|probabilit|odds|概率|权重")
_TO_LEVEL = re.compile(r"(?:\b(?:at|near|under|below|above|between|and)|[在至]) *\Z")
_REASON = re.compile(r"\b(?:is|are|was|were|since|because|given|as)\b|因为|鉴于|目前|当前")
_PROPOSAL = re.compile(
    r"\b(?:i|we)(?: would|'d| recommend| suggest)|^\W*(?:buy|sell|add|trim|scale|enter|exit)\b|建议"
)
_FED = re.compile(r"fed|central bank|inflation|联储|央行|通胀")


def is_claim(mention: Mention) -> bool:
    return not (_is_plan(mention) or _is_condition(mention) or _is_threshold(mention))


def _is_plan(mention: Mention) -> bool:
    if mention.number.scale > 1e3:
        return False  # "could add $5B" and "a $500B revenue target" are no one's trade
    cue = _PLAN_AFTER.match(mention.after) or _plan_word_before(mention) or _in_plan(mention)
    if not cue:
        return False
    if mention.in_table and _OTHERS.search(mention.heading):
        return False
    if _is_metric_goal(mention) or _SET_BY.search(mention.written_rest, 0, 32):
        return False
    clause = _DESK.sub("trader", mention.clause)
    if _OTHERS.search(clause):
        return False
    if _WE.search(clause):
        return True
    return not (_DONE_BY_OTHERS.search(clause) or _OTHERS.search(_DESK.sub("", mention.lead)))


def _plan_word_before(mention: Mention) -> bool:
    before = mention.before
    cues = list(_PLAN.finditer(before))
    if cues:
        link = before[cues[-1].end() :]
        return bool(_PLAN_LINK.fullmatch(link)) and not _STATES_PRICE.search(link)
    previous = mention.previous  # "targets of $220 and $235", "trim 25% at $230"
    continues = before.strip() in ("and", "or", "/", "at", "then", "、", "和", "或")
    if previous and mention.number.kind == PERCENT and _DISTANCE.fullmatch(before):
        is_a_level = previous.number.kind == MONEY and not previous.naming[0] - _PRICES
        return is_a_level and _is_plan(previous)  # "target $230 (+14%)"
    if not (previous and continues and mention.number.kind in (MONEY, previous.number.kind)):
        return False
    return not mention.naming[0] and _PLAN.search(previous.clause) is not None


def _in_plan(mention: Mention) -> bool:
    """A price or a weight of no metric, in a clause that proposes: `I would start at $196`."""
    number = mention.number
    if number.kind == PERCENT:
        return bool(_SCENARIO.search(mention.before) and _WEIGHTS.search(mention.lead))
    if number.kind != MONEY or not _TO_LEVEL.search(mention.before):
        return False
    proposes = _PROPOSAL.search(mention.clause) and not _REASON.search(mention.before)
    return bool(proposes) and not mention.naming[0] and not mention.naming[1]


def _is_metric_goal(mention: Mention) -> bool:
    """`a gross margin target of 50%` is the company's."""
    if _METRIC_AFTER.match(mention.after):
        return True
    if mention.number.kind == MONEY or _WE.search(mention.clause):
        return False
    return bool(_METRICS & mention.naming[0])


def _is_condition(mention: Mention) -> bool:
    if not _COMPARISON.search(mention.before, max(0, len(mention.before) - 16)):
        return False
    if _CONDITION.search(mention.clause):
        return not re.search("current|already|since|because|目前|已", mention.clause)
    if _ASSERTED.search(mention.clause):
        return False
    return bool(
        _CONDITION.search(mention.lead)
        or _CONDITION.search(mention.heading)
        or _CONSEQUENCE.match(mention.rest)
    )


def _is_threshold(mention: Mention) -> bool:
    number = mention.number
    if number.kind == PERCENT and number.digits == "2":
        aim = re.search("target|goal|目标", mention.before[-12:] + mention.after[:18])
        return bool(aim and _FED.search(mention.lead + mention.rest))
    if number.kind != PLAIN or number.size not in _THRESHOLD_VALUES:
        return False
    if _READING.search(mention.before) and not _COMPARISON.search(mention.before):
        return False
    sentence = mention.lead + mention.rest
    if not any(number.size in values and name.search(sentence) for name, values in _THRESHOLDS):
        return False
    nearby = mention.clause[-24:] + mention.rest[:20]
    return bool(_COMPARISON.search(mention.before) or _THRESHOLD_WORD.search(nearby))
