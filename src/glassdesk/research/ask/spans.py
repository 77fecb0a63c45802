"""The stretch of time that a question names, as the arguments of the price tools."""

import calendar
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta

from glassdesk.agents.figures.periods import MONTH, MONTHS

Span = dict[str, str]  # `period`, or `start` and perhaps `end`; a lone `end` is a single day

_COUNTS = {
    word: number
    for number, words in enumerate(
        "one,a,an,一 two,两,二 three,三 four,四 five,五 six,六 seven,七 eight,八 nine,九 ten,十 "
        "eleven,十一 twelve,十二".split(),
        1,
    )
    for word in words.split(",")
} | {"eighteen": 18, "十八": 18, "twenty": 20, "二十": 20, "thirty": 30, "三十": 30, "ninety": 90}
_YEAR = r"(?:19|20)\d\d"
_DATES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"(?<!\d)(?P<y>{_YEAR})[-/](?P<m>\d\d?)[-/](?P<d>\d\d?)(?!\d)",
        rf"(?:(?P<y>{_YEAR})年)?(?<!\d)(?P<m>\d\d?)月份?(?:(?P<d>\d\d?)[日号])?",
        rf"\b(?P<d>\d\d?)(?:st|nd|rd|th)? (?:of )?(?P<m>{MONTH})\b(?:,? (?P<y>{_YEAR}))?",
        rf"\b(?P<m>{MONTH})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?\b(?:,? (?P<y>{_YEAR}))?",
        rf"\b(?P<m>{MONTH}),? (?P<y>{_YEAR})\b",
        rf"(?:(?<=\bin )|(?<=since )|(?<=from )|(?<=\bto )|(?<=and ))(?P<m>{MONTH})\b",
        rf"(?<![\d$.,])(?P<y>{_YEAR})(?!\d)年?",
    )
]
_ONWARDS = re.compile(r"\b(?:since|from)\b|以来|至今|到现在|开始|起", re.IGNORECASE)
_UNIT_MONTHS = {"m": 1, "月": 1, "q": 3, "季": 3, "y": 12, "年": 12, "decade": 120}
_UNIT_DAYS = {"d": 1, "天": 1, "日": 1, "交": 1.4, "w": 7, "周": 7, "星": 7}
_PERIODS = {1: "1mo", 3: "3mo", 6: "6mo", 12: "1y", 24: "2y", 60: "5y"}
_COUNT = "|".join(sorted(_COUNTS, key=len, reverse=True))
_LENGTH = re.compile(
    rf"(?:(?<![\w.])(?P<count>\d{{1,3}}|{_COUNT})|\b(?:past|last|this))[ -]?"
    r"(?P<unit>(?:day|week|month|quarter|year|decade|yr|wk|mo)s?|(?<=\d)[dwmy])\b"
    rf"|(?:(?<!\d)(?P<zh>\d{{1,3}}|{_COUNT})|[本上这])个?(?P<zh_unit>交易日|天|日|周|星期|月|季度|年)",
    re.IGNORECASE | re.ASCII,
)
_NAMED: dict[str, Callable[[date], Span]] = {
    r"\b(?:ytd|year[ -]to[ -]date|this year)\b|今年|年初": lambda _: {"period": "ytd"},
    r"\bhalf (?:a )?year\b|半年": lambda _: {"period": "6mo"},
    r"\b(?:all[ -]time|since (?:its |the )?(?:ipo|listing))\b|上市以来": lambda _: {
        "period": "max"
    },
    r"\byesterday\b|昨[天日]": lambda today: {"end": str(today - timedelta(1))},
    "去年": lambda today: {"start": f"{today.year - 1}-01-01", "end": f"{today.year - 1}-12-31"},
}


def find_span(text: str, today: date) -> tuple[Span, str]:
    """The span, empty if none is named, and the text without its words."""
    dates, rest = _dates(text, today)
    if dates:
        first, last = min(dates)[0], max(dates)[1]
        if len(dates) == 1 and _ONWARDS.search(rest):
            return {"start": str(first)}, rest
        return ({} if first == last else {"start": str(first)}) | {"end": str(last)}, rest
    for pattern, span in _NAMED.items():
        rest, found = re.subn(pattern, " ", text, flags=re.IGNORECASE | re.ASCII)
        if found:
            return span(today), rest
    if length := _LENGTH.search(text):
        written = (length["count"] or length["zh"] or "1").lower()
        count = _COUNTS.get(written) or int(written)
        span_back = _back(today, count, (length["unit"] or length["zh_unit"]).lower())
        return span_back, _LENGTH.sub(" ", text)
    return {}, text


def _dates(text: str, today: date) -> tuple[list[tuple[date, date]], str]:
    """The first and last day of each date, month or year in the text."""
    found: list[tuple[date, date]] = []

    def take(match: re.Match[str]) -> str:
        with suppress(ValueError):
            found.append(_days(match.groupdict(), today))
            return " "
        return " ? "

    for pattern in _DATES:
        text = pattern.sub(take, text)
    return found, text


def _days(parts: dict[str, str | None], today: date) -> tuple[date, date]:
    named = parts.get("m")
    if not named:
        year = int(parts["y"] or 0)
        return date(year, 1, 1), date(year, 12, 31)
    month = int(named) if named.isdigit() else MONTHS.index(named[:3].lower()) + 1
    day = int(parts.get("d") or 0)
    year = int(parts.get("y") or today.year - ((month, day) > (today.month, today.day)))
    first = date(year, month, day or 1)
    return first, first if day else first.replace(day=calendar.monthrange(year, month)[1])


def _back(today: date, count: int, unit: str) -> Span:
    months = count * _UNIT_MONTHS.get(unit.removesuffix("s"), _UNIT_MONTHS.get(unit[0], 0))
    if months in _PERIODS:
        return {"period": _PERIODS[months]}
    days = months * 365.25 / 12 or count * _UNIT_DAYS.get(unit[0], 0)
    return {"start": str(today - timedelta(min(round(days), 36_525)))}
