"""Numbers as they are written in English and Chinese: size, precision, sign and unit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from glassdesk.agents.figures.spelled import spelled_numbers

PERCENT, MONEY, MULTIPLE, SHARES, PLAIN = "percent", "money", "multiple", "shares", "plain"
MAX_DIGITS = 30

_FOLDED = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_FOLDED |= str.maketrans("−‐‑﹣￥\u00a0\u2009\u202f\u3000’〜×億萬【】", "----¥    '~x亿万[]")
_FOLDED |= str.maketrans("*_`\\\t\r", "      ")  # Markdown's emphasis and escapes
_FOLDED[ord("，")] = ord("，")  # it parts clauses, except inside a full-width number
_WIDE_COMMA = re.compile("，(?<=[０-９]，)(?=[０-９]{3})")
_UNFOLDED = re.compile(f"[{re.escape(''.join(chr(a) for a, b in _FOLDED.items() if a != b))}]+")

_DOLLAR = "USD HKD CAD AUD SGD TWD NZD"
_PREFIXES = {"$": _DOLLAR, "US$": "USD", "HK$": "HKD", "C$": "CAD", "A$": "AUD", "S$": "SGD"}
_PREFIXES |= {"NT$": "TWD", "¥": "CNY JPY", "CN¥": "CNY", "€": "EUR", "£": "GBP", "₹": "INR"}
_ISO = "USD HKD CNY JPY EUR GBP CAD AUD NZD SGD TWD CHF KRW INR SEK NOK DKK BRL MXN ZAR USDT"
_CODES = {code: code for code in _ISO.split()} | {"RMB": "CNY", "人民币": "CNY"}
_SUFFIXES = {"dollars": _DOLLAR, "dollar": _DOLLAR, "yuan": "CNY", "euros": "EUR", "yen": "JPY"}
_SUFFIXES |= {"美元": "USD", "美金": "USD", "港元": "HKD", "港币": "HKD", "欧元": "EUR"}
_SUFFIXES |= {"日元": "JPY", "英镑": "GBP", "元人民币": "CNY", "元": "CNY"}
_CURRENCIES = {k: frozenset(v.split()) for k, v in (_PREFIXES | _CODES | _SUFFIXES).items()}
_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "mn": 1e6, "mln": 1e6, "b": 1e9, "bn": 1e9, "bln": 1e9}
_SCALES |= {"t": 1e12, "tn": 1e12, "trn": 1e12, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "千": 1e3, "万": 1e4, "百万": 1e6, "千万": 1e7, "亿": 1e8}
_SCALES |= {"十亿": 1e9, "百亿": 1e10, "千亿": 1e11, "万亿": 1e12}


def either(phrases: Iterable[str]) -> str:
    """A pattern for the longest of `phrases`, nested by prefix: `re` tries branches in turn."""
    rests: dict[str, list[str]] = {}
    for phrase in sorted(phrases):
        rests.setdefault(phrase[:1], []).append(phrase[1:])
    optional = rests.pop("", None)
    branches = "|".join(re.escape(first) + either(rest) for first, rest in rests.items())
    if optional and branches:
        return f"(?:{branches})?"
    return f"(?:{branches})" if len(rests) > 1 else branches


_DIGITS = re.compile(
    r"[0-9](?:(?<=\[E.)([0-9]*+\])"  # a citation, the commonest number, is dropped early
    r"|(?:[0-9]{0,2}(?:,[0-9]{3}(?![0-9]))++|[0-9]*+)(?:\.[0-9]++)?(?:e[-+][0-9]{2}\b)?)"
)
# Matched on the reversed text, so that it is anchored at the digits.
_PREFIX_BACKWARDS = either(prefix[::-1] for prefix in [*_PREFIXES, *_CODES, "百分之"])
_HEAD = re.compile(
    rf"(?:(?P<inner>[-+负])? ?(?P<unit>{_PREFIX_BACKWARDS}))?"
    r"(?P<sign>[+负]|[-–](?![0-9A-Za-z%)-]))?"
)
_TAIL = re.compile(
    rf"(?:(?: {{0,3}}|[-多余])(?P<scale>(?i:{either(_SCALES)}))(?![A-Za-z&]|-[A-Za-z]{{4}}))?"
    r"(?: {0,3}(?:(?P<percent>%|个?百分点|(?i:per ?cent(?:age[ -]points?)?|pct|ppts?|pp)\b)"
    r"|(?P<bps>个?基点|(?i:bps?|basis[ -]points?)(?![A-Za-z]))"
    r"|(?P<multiple>倍|(?i:x|times)(?![A-Za-z]))|(?P<shares>股(?![价东息票份权])|shares\b)"
    rf"|(?P<cents>cents\b|美分)|(?P<currency>{either(_SUFFIXES | _CODES)})(?![a-z])))?"
)
_RANGE = re.compile(r" ?[-–—~至到] ?| to ")


@dataclass(slots=True)
class Number:
    start: int
    end: int
    digits: str  # "400.4" for $400.4B
    scale: float  # 1e9 for $400.4B, 0.01 for a percentage
    sign: int = 0  # 0 when none is written
    kind: str = PLAIN
    currencies: frozenset[str] = frozenset()  # those that its symbol can stand for
    ends_range: bool = False

    @property
    def size(self) -> float:
        return float(self.digits) * self.scale

    @property
    def step(self) -> float:
        """What the last written digit is worth."""
        return self.scale * 0.1 ** len(self.digits.partition(".")[2])

    @property
    def significant(self) -> int:
        digits = self.digits.replace(".", "") if "." in self.digits else self.digits.rstrip("0")
        return len(digits.lstrip("0"))

    @property
    def bare(self) -> bool:
        return self.kind == PLAIN and self.scale == 1

    @property
    def like_a_year(self) -> bool:
        four_digits = self.end - self.start == len(self.digits) == 4 and self.digits.isdigit()
        return four_digits and self.bare and "1900" <= self.digits <= "2100"


def fold(text: str) -> str:
    """Full-width forms as ASCII and Markdown's marks as spaces. No character moves."""
    return _UNFOLDED.sub(lambda run: run[0].translate(_FOLDED), _WIDE_COMMA.sub(",", text))


def scan(folded: str) -> list[Number]:
    """Every number in a folded text, in order."""
    backwards = folded[::-1]
    spans = [(*m.span(), m[0].replace(",", "")) for m in _DIGITS.finditer(folded) if not m[1]]
    if spelled := list(spelled_numbers(folded)):
        spans = sorted(spans + spelled)
    numbers: list[Number] = []
    for start, end, digits in spans:
        floor = numbers[-1].end if numbers else 0
        if start < floor:
            continue
        if folded.endswith((" .", "$.", "(."), floor, start) and digits.isdigit():
            start, digits = start - 1, f"0.{digits}"
        number = _read(folded, backwards, Number(start, end, digits, 1.0), floor)
        if numbers and number.start - floor <= 5:
            _join_range(folded, numbers[-1], number)
        numbers.append(number)
    return numbers


def _read(folded: str, backwards: str, number: Number, floor: int) -> Number:
    head = _HEAD.match(backwards, len(folded) - number.start, len(folded) - floor)
    tail = _TAIL.match(folded, number.end)
    assert head is not None  # both patterns can match nothing
    assert tail is not None
    number.start, number.end = number.start - len(head[0]), tail.end()
    if "e" in number.digits:
        number.digits, _, power = number.digits.partition("e")
        number.scale = 10.0 ** int(power)
    if len(number.digits) > MAX_DIGITS:
        number.digits = "9" * MAX_DIGITS  # matches nothing, and keeps the arithmetic finite
    if not head[0] and not tail[0]:
        return number
    sign = head["sign"] or head["inner"]
    if sign and not (floor and number.start == floor):  # "5亿-6亿" is a range
        number.sign = 1 if sign == "+" else -1
    elif head["sign"]:
        number.start += 1
    prefix = (head["unit"] or "")[::-1]
    if tail["scale"]:
        number.scale *= _SCALES.get(tail["scale"].lower(), 1.0)
    if prefix == "百分之" or tail["percent"] or tail["bps"]:
        number.kind, number.scale = PERCENT, number.scale * (1e-4 if tail["bps"] else 1e-2)
    elif tail["cents"]:
        number.kind, number.scale, number.currencies = MONEY, 0.01, _CURRENCIES["$"]
    elif currency := tail["currency"] or prefix:
        number.kind, number.currencies = MONEY, _CURRENCIES[currency]
    elif tail["multiple"] or tail["shares"]:
        number.kind = MULTIPLE if tail["multiple"] else SHARES
    return number


def _join_range(folded: str, low: Number, high: Number) -> None:
    """In `$390-410B` and `5 to 7%`, one unit serves both ends."""
    gap = folded[low.end : high.start]
    between = gap == " and " and folded.endswith("etween ", 0, low.start)
    if not (between or _RANGE.fullmatch(gap)) or low.like_a_year:
        return
    high.ends_range = True
    if low.kind == MONEY and high.kind == PLAIN:
        high.kind, high.currencies = MONEY, low.currencies
    if low.scale == 1 and low.kind in (PLAIN, high.kind):
        if float(low.digits) < 10 * float(high.digits):  # not "$900 to $1.2K"
            low.scale = high.scale
        low.kind, low.currencies = high.kind, low.currencies or high.currencies
