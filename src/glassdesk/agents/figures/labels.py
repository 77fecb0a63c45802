"""Numbers that only name something: dates, list numbers, periods, forms, codes and products."""

import re
from collections.abc import Iterator

from glassdesk.agents.figures.numbers import PLAIN, Number
from glassdesk.agents.figures.periods import MONTH
from glassdesk.agents.figures.vocabulary import labels_in

_LINK = re.compile(r"(?:https?://|www\.)[!#-'*-;=?-Z^-{~]+")
_TIME_UNIT = (
    r"(?:(?:trading|business|calendar|fiscal|more) )?"
    r"(?:(?:day|week|month|quarter|year|hour|minute|session|period|bar|yr|mo|wk|hr|min|dma)s?"
    r"|[dwyhq])(?![a-z])|个?(?:交易日|工作日|[日天周月年号时]|季度?|星期|小时|分钟|财年)"
)
# Matched where the digits start. Any number inside the match goes with it.
_NAMING = re.compile(
    "|".join(
        (
            r"\d{4}([-/.])\d\d?\1\d\d?(?:t\d\d:[\d:.+z-]{2,22})?|\d\d?([-/.])\d\d?\2\d{2,4}(?!\d)",
            r"(?:19|20)\d\d[-–/]\d\d(?![\d.%])|(?:19|20)\d\d[01]\d[0-3]\d(?!\d)",
            r"\d\d?:\d\d(?::\d\d)?(?![\d.]\d)|\d\d? ?[ap]\.?m(?![a-z])|24/7|401 ?\(?k"
            r"|\d\d?(?:st|nd|rd|th)",
            rf"\d\d? {MONTH}|0\d[-/]\d\d(?![\d.%])",
            rf"(?:\d{{1,3}}-? ?(?:[-–~/至到和与及、]|to|and|or|,) ?){{0,3}}"
            rf"\d{{1,4}}(?:\.\d)?[ -]?(?:{_TIME_UNIT})",
            r"(?:10|8|6|20|40|11)-[kqf](?![a-z])|(?:10|8)k (?:fil|rep)|10b5-1|13[dfg]"
            r"|[2-6]g(?![a-z])",
            r"(?:1|3|6|12)m(?= {0,3}(?:return|change|perf|price|horizon|target|[:/)]))|\d+ ?nm\b",
            r"\d{4,6}\.(?:hk|sh|sz|ss|bj|t|tw|ks)(?![a-z])|0\d{3,5}(?![\d.])|[36]\d{5}(?=[)，])",
            r"\d\d?(?:\.\d)? ?(?:/|out of) ?(?:5|10|100)(?![\d.]\d|\d)|\d(?:\.\d\d?)? ?: ?\d(?!\d)",
            r"\d\d? (?:(?:key|main|major|big|equal|core) )?(?:reason|risk|thing"
            r"|scenario|factor|step"
            r"|tranche|argument|round|report|question|condition|catalyst|concern|takeaway)s?\b",
            r"\d\d? ?[个条点大项]?(?:理由|原因|风险|因素|方面|情景|条件|批|轮|份报告)",
        )
    ),
    re.ASCII,
)
_SETTINGS = re.compile(r"\(\d{1,3}(?:[,，/] ?\d{1,3}){0,3}\)")
_INDICATORS = frozenset("rsi macd sma ema ma atr adx kdj cci bands bollinger boll 布林带".split())
_PERIODS = frozenset("5 6 7 9 10 12 14 20 21 26 50 60 100 120 200 250".split())
_SCALE_ENDS = re.compile(r"-1(?:\.0)? ?(?:to|and|[到至~,，]) ?\+?1(?:\.0)?(?![\d%]|\.\d)")
_LIST_MARK = re.compile(r"[ >#(+-]*")
_LIST_END = re.compile(r"[.)、:](?!\d)|(?:\.\d+)+ | +\|")
_LAST_WORD = re.compile(r" {0,2}[-.:]?([A-Za-z&]*)")  # on reversed text
_MONTH = re.compile(MONTH)
_READS = re.compile(r" *(?:[:=<>为]|is |of |at )")  # "adx_14: 16.3"
_DAY_RANGE = re.compile(rf"{MONTH}\.? \d\d? ?[-–] ?\Z")
_NAMERS = frozenset(
    """form item section rule note page figure table chart exhibit part step phase round stage tier
    level wave option scenario case point reason risk no version series model class schedule chapter
    fy cy fiscal cik sic s&p nasdaq russell ftse csi sse nikkei dow dax stoxx fortune top windows
    covid gen magnificent mag big sma ema ma tranche""".split()
)
_CHINESE_NAMERS = tuple("第 # 标普 沪深 中证 上证 科创 纳斯达克 纳指 罗素 日经 代码 代码:".split())
_COUNTED = re.compile(r" ?(?:employees|people|staff|stores|units|patents|points|[名家人台辆项点])")


def without_labels(numbers: list[Number], folded: str, lowered: str) -> Iterator[Number]:
    links = [link.span() for link in _LINK.finditer(lowered)][::-1]
    skip_to = 0
    for number in numbers:
        while links and links[-1][0] <= number.start:
            skip_to = max(skip_to, links.pop()[1])
        if number.start < skip_to:
            continue
        if number.kind == PLAIN and (end := _label_end(number, folded, lowered)):
            skip_to = end
        else:
            yield number


def _label_end(number: Number, folded: str, lowered: str) -> int:
    """Where the label that `number` begins ends, or 0 if it is a quantity."""
    start, end = number.start, number.end
    previous = lowered[start - 1 : start]
    if "a" <= previous <= "z" and not _after_metric(number, lowered):  # E12, Q2, FY2025, H100
        return end
    if match := _NAMING.match(lowered, start) or _SCALE_ENDS.match(lowered, start):
        return match.end()
    if not number.bare or number.sign:
        return 0
    if number.like_a_year:
        return 0 if _COUNTED.match(lowered, end) else end
    if previous == "[" and lowered.startswith("]", end) and number.digits.isdigit():
        return end
    if _opens_an_item(number, lowered):
        return end
    if number.ends_range and _DAY_RANGE.search(lowered, max(0, start - 16), start):
        return end
    if previous == "(" and (settings := _SETTINGS.match(lowered, start - 1)):
        name = lowered[max(0, start - 12) : start - 1].rstrip()
        if any(map(name.endswith, _INDICATORS)) and (
            number.digits in _PERIODS or "," in settings[0]
        ):
            return settings.end()
    return end if _follows_a_name(number, folded) else 0


def _after_metric(number: Number, lowered: str) -> bool:
    """Chinese reports write `PE31.4` and `RSI45.2` with no space."""
    before = lowered[max(0, number.start - 8) : number.start]
    return "." in number.digits and any(end == len(before) for _, end, _, _ in labels_in(before))


def _opens_an_item(number: Number, lowered: str) -> bool:
    if number.size >= 100:
        return False
    head = lowered[max(0, number.start - 12) : number.start]
    _, newline, marks = head.rpartition("\n")
    if (newline or number.start <= 12) and _LIST_MARK.fullmatch(marks.replace("|", " ", 1)):
        whole = number.digits.isdigit()
        return "#" in marks or (whole and bool(_LIST_END.match(lowered, number.end)))
    in_line = number.size < 10 and number.digits.isdigit() and lowered.startswith(")", number.end)
    return in_line and head.rstrip("( ").endswith((":", ";", ",", "，", "。", ".", "and", "or"))


def _follows_a_name(number: Number, folded: str) -> bool:
    head = folded[max(0, number.start - 24) : number.start]
    if head.rstrip().endswith(_CHINESE_NAMERS) and number.digits.isdigit():
        return True
    match = _LAST_WORD.match(head[::-1])
    assert match is not None
    word, lead = match[1][::-1], head[: len(head) - match.end()].rstrip()
    name, joint = word.lower(), head[len(head) - match.start(1) :]
    if _MONTH.fullmatch(name) and word[0].isupper():
        return number.digits.isdigit() and number.size <= 31
    if "." in joint and name != "no":
        return False
    if not word or (":" in joint and name not in ("cik", "code", "ticker")):
        return False
    if name in ("item", "section", "version", "ios", "gpt") or name + number.digits == "rsi14":
        return True
    if name in _INDICATORS and number.digits in _PERIODS and _READS.match(folded, number.end):
        return True
    if not number.digits.isdigit() or "," in folded[number.start : number.end]:
        return False
    if name in _NAMERS or name in ("code", "ticker"):
        return True
    if word.islower() or any(firm for *_, firm in labels_in(name)):
        return False
    # A capital inside a word or a sentence marks a product: iPhone 16, the Galaxy 9.
    named = not word.istitle() or lead[-1:].isalpha()
    return named and not _COUNTED.match(folded, number.end)
