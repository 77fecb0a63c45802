"""Numbers as they are written in English and Chinese: size, precision, sign and unit."""

import re
from dataclasses import dataclass

PERCENT, MONEY, MULTIPLE, SHARES, PLAIN = "percent", "money", "multiple", "shares", "plain"

_FOLDED = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，"}
_FOLDED |= {ord(a): ord(b) for a, b in zip("−‐‑﹣￥\u00a0\u2009\u202f\u3000’〜×億萬圆",
                                           "----¥    '~x亿万元", strict=True)}  # fmt: skip

_DOLLAR, _YUAN = "USD HKD CAD AUD SGD TWD NZD", "CNY JPY"
_BEFORE = {"$": _DOLLAR, "US$": "USD", "HK$": "HKD", "C$": "CAD", "A$": "AUD", "S$": "SGD"}
_BEFORE |= {"NT$": "TWD", "¥": _YUAN, "CN¥": "CNY", "€": "EUR", "£": "GBP", "₹": "INR"}
_CODES = {code: code for code in "USD HKD CNY JPY EUR GBP CAD AUD SGD TWD CHF KRW INR".split()}
_CODES |= {"RMB": "CNY", "人民币": "CNY"}
_AFTER = {"dollars": _DOLLAR, "dollar": _DOLLAR, "yuan": "CNY", "euros": "EUR", "yen": "JPY"}
_AFTER |= {"美元": "USD", "美金": "USD", "港元": "HKD", "港币": "HKD", "欧元": "EUR", "日元": "JPY"}
_AFTER |= {"英镑": "GBP", "元人民币": "CNY", "元": "CNY"}
_CURRENCIES = {k: frozenset(v.split()) for k, v in (_BEFORE | _CODES | _AFTER).items()}
_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "mn": 1e6, "mln": 1e6, "b": 1e9, "bn": 1e9, "bln": 1e9}
_SCALES |= {"t": 1e12, "tn": 1e12, "trn": 1e12, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "千": 1e3, "万": 1e4, "百万": 1e6, "千万": 1e7, "亿": 1e8}
_SCALES |= {"十亿": 1e9, "百亿": 1e10, "千亿": 1e11, "万亿": 1e12}


def _either(words: "dict[str, str] | dict[str, float]") -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_DIGITS = re.compile(r"\d{1,3}(?:,\d{3}(?!\d))++(?:\.\d++)?|\d++(?:\.\d++)?|(?<![\w.])\.\d++")
_HEAD = re.compile(
    rf"(?P<sign>[-+负])?(?:(?P<currency>{_either(_BEFORE | _CODES)}) ?(?P<inner>[-+])?"
    r"|(?P<percent>百分之)(?P<minus>负)?)?\Z"
)
_TAIL = re.compile(
    rf"(?: ?(?P<scale>(?i:{_either(_SCALES)}))(?![A-Za-z&]))?"
    r"(?: ?(?:(?P<percent>%|个?百分点|(?i:per ?cent(?:age[ -]points?)?|pct|ppts?|pp)\b)"
    r"|(?P<bps>个?基点|(?i:bps?|basis[ -]points?)(?![A-Za-z]))"
    r"|(?P<multiple>倍|(?i:x|times)(?![A-Za-z]))|(?P<shares>股|shares\b)"
    rf"|(?P<currency>{_either(_AFTER | _CODES)})(?![a-z])))?"
)


@dataclass(slots=True)
class Number:
    start: int
    end: int
    size: float  # never negative; a percentage is a fraction
    step: float  # what its last digit is worth
    sign: int
    kind: str
    currencies: frozenset[str]


def scan(text: str) -> list[Number]:
    text = text.translate(_FOLDED)
    found = []
    for digits in _DIGITS.finditer(text):
        head = _HEAD.search(text, max(0, digits.start() - 6), digits.start())
        tail = _TAIL.match(text, digits.end())
        if not head or not tail or len(digits[0]) > 30:
            continue
        scale = _SCALES.get((tail["scale"] or "").lower(), 1.0)
        currency = head["currency"] or tail["currency"]
        kind = MONEY if currency else MULTIPLE if tail["multiple"] else PLAIN
        if head["percent"] or tail["percent"] or tail["bps"]:
            kind, scale = PERCENT, 1e-4 if tail["bps"] else 1e-2
        size = float(digits[0].replace(",", "")) * scale
        step = scale / 10 ** len(digits[0].partition(".")[2])
        sign = -1 if "-" in head[0] else 0
        currencies = _CURRENCIES.get(currency or "", frozenset())
        found.append(Number(head.start(), tail.end(), size, step, sign, kind, currencies))
    return found
