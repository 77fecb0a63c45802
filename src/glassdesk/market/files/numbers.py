"""Numbers with signs of currency, grouped digits, decimal commas and scale letters."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import repeat

from glassdesk.market.files.reading import BadFile, BadRow, DecimalMark

MISSING = frozenset(("", *". - -- — – n/a na nan null none #n/a nd".split()))
_SCALES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "t": 10**12, "万": 10**4, "亿": 10**8}
_ORNAMENT = re.compile(r"(?:us|hk)?\$|usd|eur|gbp|cny|hkd|rmb|[€£¥元%\s'’]|^=|\"")
# Digits that only look joined once marks are dropped: 12€50, 4 1, or 12.5¹ with its footnote.
_TWO_NUMBERS = re.compile(r"\d[\s'’$€£¥元%]+(?!\d{3}(?!\d))\d|[²³¹⁰⁴-⁹₀-₉①-⒛]")
_NUMBER = re.compile(r"([+-]?)([\d.,]*\d[.,]?)(e[+-]?\d{1,3})?([kmbt万亿]?)")
_GROUPED = r"(?:\d*|[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}})(?:{1}\d*)?"
_SHAPES = {
    DecimalMark.POINT: re.compile(_GROUPED.format(",", r"\.")),
    DecimalMark.COMMA: re.compile(_GROUPED.format(r"\.", ",")),
}
_SAYS_NOTHING = re.compile(r"[1-9]\d{0,2}\.\d{3}|")
_PLAINLY_POINT = re.compile(r"\d+\.(?:\d\d?|\d{4,})")
_ENOUGH_EVIDENCE = 200


def parse_number(text: str, mark: DecimalMark) -> float | None:
    """None for a cell that says it has no value."""
    if mark is DecimalMark.POINT and "_" not in text:
        try:
            if math.isfinite(value := float(text)):
                return value
        except ValueError:
            pass
    if text.casefold() in MISSING:
        return None
    match = _match(text)
    if match and _SHAPES[mark].fullmatch(match[2]):
        group, point = ",." if mark is DecimalMark.POINT else ".,"
        digits = match[2].replace(group, "").replace(point, ".")
        value = float(Decimal(f"{match[1]}{digits}{match[3] or ''}") * _SCALES[match[4]])
        if math.isfinite(value):
            return value
    raise BadRow("a number cannot be read", text)


def parse_numbers(cells: Sequence[str], mark: DecimalMark) -> list[float]:
    """NaN for a cell that says it has no value, and infinity for one that cannot be read."""
    joined = "".join(cells)
    if "_" not in joined and (mark is DecimalMark.POINT or "." not in joined):
        plain = cells if mark is DecimalMark.POINT else [c.replace(",", ".") for c in cells]
        try:
            return list(map(float, plain))
        except ValueError:
            pass
    return list(map(_number_or_sign, map(str.strip, cells), repeat(mark)))


@lru_cache(maxsize=2**14)
def _number_or_sign(text: str, mark: DecimalMark) -> float:
    try:
        value = parse_number(text, mark)
    except BadRow:
        return math.inf
    return math.nan if value is None else value


def is_number(text: str) -> bool:
    return _match(text) is not None


def settle_decimal_mark(cells: Iterable[str], separator: str) -> DecimalMark:
    """By the numbers that can be read only one way. 1,234 alone could be either."""
    votes: Counter[DecimalMark] = Counter()
    doubtful = ""
    for cell in cells:
        if cell.isdigit() or (separator != ";" and _SAYS_NOTHING.fullmatch(cell)):
            continue
        fitting = _marks_that_fit(cell)
        if len(fitting) == 1:
            votes[fitting[0]] += 1
        elif fitting and (separator == ";" or ("," in cell and separator != ",")):
            doubtful = doubtful or cell
        if votes.total() >= _ENOUGH_EVIDENCE:
            break
    if doubtful and not votes:
        raise BadFile(
            f"The mark in {doubtful} could start the decimals or group the thousands. Name the "
            "file's decimal mark with --decimal point or --decimal comma.",
            {"flag": "--decimal"},
        )
    return max(DecimalMark, key=lambda mark: votes[mark])


def _marks_that_fit(cell: str) -> list[DecimalMark]:
    if _PLAINLY_POINT.fullmatch(cell):
        return [DecimalMark.POINT]
    match = _match(cell)
    if match is None or match[2].isdigit():
        return []
    return [mark for mark, shape in _SHAPES.items() if shape.fullmatch(match[2])]


def _match(text: str) -> re.Match[str] | None:
    if len(text) > 60 or _TWO_NUMBERS.search(text):
        return None
    bare = _ORNAMENT.sub("", unicodedata.normalize("NFKC", text).casefold()).replace("−", "-")
    if bare.startswith("(") and bare.endswith(")"):
        bare = f"-{bare[1:-1]}"
    elif bare.endswith("-"):
        bare = f"-{bare[:-1]}"
    return _NUMBER.fullmatch(bare)
