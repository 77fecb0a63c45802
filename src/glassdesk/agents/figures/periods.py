"""The day or the stretch of time that a text names, to tell sibling values apart."""

import re

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_DAY = re.compile(
    r"[0-9]{4}[-/](?P<m1>[0-9]{1,2})[-/](?P<d1>[0-9]{1,2})"
    r"|(?P<m2>[0-9]{1,2}) ?月 ?(?P<d2>[0-9]{1,2})"
    rf"|(?P<m3>{MONTH})\.? (?P<d3>[0-9]{{1,2}})(?![0-9])|\b(?P<d4>[0-9]{{1,2}}) (?P<m4>{MONTH})"
)
_COUNTS = {"one": 1, "two": 2, "three": 3, "six": 6, "ten": 10, "twelve": 12, "past": 1, "last": 1}
_COUNTS |= {"一": 1, "两": 2, "三": 3, "六": 6, "十": 10, "十二": 12, "半": 0}
_TRADING_DAYS = {"d": 1, "日": 1, "天": 1, "w": 5, "周": 5, "m": 21, "月": 21, "y": 252, "年": 252}
_PERIOD = re.compile(
    rf"(?<![0-9月])([0-9]{{1,3}}|{'|'.join(_COUNTS)})[ -]?个?"
    r"((?:d(?:ay|ma)?|w(?:eek)?|m(?:o|onth)?|y(?:r|ear)?)s?(?![a-z])|[日天周年]|(?<=个)月)"
    r"|ma[ (]?([0-9]{1,3})(?![0-9.])"
)


def days_in(lowered: str) -> set[tuple[int, int]]:
    """Month and day of each date."""
    days = set()
    for match in _DAY.finditer(lowered):
        parts = {name[0]: part for name, part in match.groupdict().items() if part}
        month = int(parts["m"]) if parts["m"].isdigit() else MONTHS.index(parts["m"][:3]) + 1
        days.add((month, int(parts["d"])))
    return days


def periods_in(lowered: str) -> list[float]:
    """In trading days: `50-day` and `sma 50` are 50, `3m` and `三个月` are 63."""
    periods = []
    for count, unit, average in _PERIOD.findall(lowered):
        length = int(average) if average else (_COUNTS[count] if count in _COUNTS else int(count))
        periods.append((length or 0.5) * _TRADING_DAYS[unit[:1] or "d"])
    return periods


def same_period(one: float, other: float) -> bool:
    """Loose enough that 30 calendar days are a month."""
    return max(one, other) <= 1.5 * min(one, other)
