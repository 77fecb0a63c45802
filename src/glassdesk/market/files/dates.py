"""Dates and times in the spellings that exports and spreadsheets use."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from glassdesk.core.clock import from_micros, utc_now
from glassdesk.core.markets import US
from glassdesk.market.files.reading import BadFile, DateOrder, Reading

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, len(name))
}
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_TIME = re.compile(
    r"(?:t|,?\s+(?:at\s+)?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?"
    r"\s*([a-z]{1,4})?\s*(?:([+-])(\d\d?):?(\d\d)?)?$"
)
_CLOCK = re.compile(r" \d\d?:.*")
_ZONES: dict[str, tzinfo] = {
    **dict.fromkeys(("z", "utc", "gmt"), UTC),
    **dict.fromkeys(("et", "est", "edt"), US.zone),
}
_PARTS = re.compile(r"(\d+)(?:st|nd|rd|th)?|([a-z]+)")
_DAY_SHAPE = re.compile(r"[a-z\d\s,./年月日-]+")
_YEAR_LAST = re.compile(r"\D{0,11}?(\d\d?)[./ -]+(\d\d?)[./ -]+(\d{4}|\d\d)(?![\d:])")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_ORDER_WORDS = {
    DateOrder.DMY: "day, month, year",
    DateOrder.MDY: "month, day, year",
    DateOrder.YMD: "year, month, day",
}


class OrderNeeded(Exception):
    pass


class DateColumn:
    """Reads one column. The whole of it settles whether the day or the month comes first."""

    def __init__(self, cells: Callable[[], Iterable[str]], reading: Reading) -> None:
        self._cells = cells
        self._reading = reading
        self.order = reading.options.date_order

    def parse(self, text: str) -> date | datetime | None:
        try:
            return parse_moment(text, self.order)
        except OrderNeeded:
            self.settle_order()
            return parse_moment(text, self.order)

    def settle_order(self) -> None:
        self.order = _settle_order(self._cells())
        self._reading.note(f"Dates are read as {_ORDER_WORDS[self.order]}.")


def looks_like_date(text: str) -> bool:
    return any(parse_moment(text, order) for order in DateOrder)


def _settle_order(cells: Iterable[str]) -> DateOrder:
    written = dict.fromkeys(_CLOCK.sub("", cell) if ":" in cell else cell for cell in cells)
    found = [match for day in written if (match := _YEAR_LAST.match(_plain(day)))]
    texts = list(dict.fromkeys("/".join(match.groups()) for match in found))
    short_years = all(len(match[3]) == 2 for match in found)
    orders = list(DateOrder) if short_years else [DateOrder.DMY, DateOrder.MDY]
    read = {
        order: [day for text in texts if (day := parse_moment(text, order))] for order in orders
    }
    most = max(map(len, read.values()))
    fitting = {order: days for order, days in read.items() if len(days) == most}
    if DateOrder.YMD in fitting:  # 25/03/24 fits two orders, but a long table runs in only one
        fitting = _preferring(fitting, lambda days: sorted(days) in (days, days[::-1]))
    fitting = _preferring(fitting, lambda days: len(days) > 12 and all(d.day == 1 for d in days))
    (order, days), *others = fitting.items()
    for text in texts:
        readings = {other: parse_moment(text, other) for other in orders}
        for other, other_days in others:
            if other_days != days and readings[other] != readings[order]:
                raise BadFile(
                    f"The date {text} could be {readings[order]} or {readings[other]}. Say which "
                    f"with --date-order {order} or --date-order {other}.",
                    {"flag": "--date-order"},
                )
        if not readings[order] and (readings[DateOrder.DMY] or readings[DateOrder.MDY]):
            raise BadFile(
                f"Most dates are {_ORDER_WORDS[order]}, but {text} is not. Write them all one "
                "way, or skip those that do not fit with --date-order.",
                {"flag": "--date-order"},
            )
    return order


def _preferring(
    fitting: dict[DateOrder, list[date]], test: Callable[[list[date]], bool]
) -> dict[DateOrder, list[date]]:
    return {order: days for order, days in fitting.items() if test(days)} or fitting


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip(" '").casefold()


def parse_moment(text: str, order: DateOrder | None) -> date | datetime | None:
    if not 4 < len(text) < 60:
        return None
    try:
        moment = _iso(text) or _spelled(_plain(text), order)
    except (ValueError, OverflowError):
        return None
    return moment if 1800 <= moment.year <= 2200 else None


def _iso(text: str) -> date | datetime | None:
    if text[4] != "-" and text[8:9] != "T":
        return None
    try:
        return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    except ValueError:
        return None


def _spelled(text: str, order: DateOrder | None) -> date | datetime:
    if re.fullmatch(r"\d{5,13}(\.\d+)?", text):
        return _from_number(text.partition(".")[0])
    text = _WEEKDAY.sub("", text)
    clock = _TIME.search(text)
    if clock is None:
        return _day(text, order)
    hour, minute, second, half, zone_name, sign, zone_hours, zone_minutes = clock.groups()
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    if zone_name and zone_name not in _ZONES:
        raise ValueError(zone_name)
    zone = _ZONES.get(zone_name)
    if sign:
        offset = timedelta(hours=int(zone_hours), minutes=int(zone_minutes or 0))
        zone = timezone(offset if sign == "+" else -offset)
    wall = time(hours, int(minute), int(second or 0))
    return datetime.combine(_day(text[: clock.start()], order), wall, zone)


def _from_number(digits: str) -> date | datetime:
    if len(digits) == 5:
        return _SPREADSHEET_EPOCH + timedelta(days=int(digits))
    if len(digits) in (9, 10):
        return from_micros(int(digits) * 1_000_000)
    if len(digits) == 13 or (len(digits) == 12 and not digits.startswith(("19", "20"))):
        return from_micros(int(digits) * 1_000)
    return date.fromisoformat(digits)


def _day(text: str, order: DateOrder | None) -> date:
    if not _DAY_SHAPE.fullmatch(text):
        raise ValueError(text)
    parts = _PARTS.findall(text)
    numbers = [number for number, _ in parts if number]
    words = [word for _, word in parts if word]
    if not words and [len(number) for number in numbers] == [8]:
        return date.fromisoformat(numbers[0])
    if len(words) == 1 and words[0] in _MONTH_NUMBERS and len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
        return date(_year(year), _MONTH_NUMBERS[words[0]], int(day))
    if words or len(numbers) != 3:
        raise ValueError(text)
    if len(numbers[0]) == 4 or "年" in text:
        order = DateOrder.YMD
    elif not _YEAR_LAST.match(text):
        raise ValueError(text)
    elif order is None:
        raise OrderNeeded
    year, month, day = (numbers[order.value.index(letter)] for letter in "ymd")
    return date(_year(year), int(month), int(day))


def _year(digits: str) -> int:
    if len(digits) != 2:
        return int(digits)
    year = 2000 + int(digits)
    return year if year <= utc_now().year + 1 else year - 100
