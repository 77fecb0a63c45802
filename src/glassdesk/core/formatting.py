"""Figures as people read them."""

import math
from typing import Any

from glassdesk.core import facts

_SIGNS = {"USD": "$", "CNY": "¥", "HKD": "HK$", "EUR": "€", "GBP": "£"}
_SCALES = {
    "en": ((1e12, "T"), (1e9, "B"), (1e6, "M")),
    "zh": ((1e12, "万亿"), (1e8, "亿"), (1e4, "万")),
}


def format_value(value: Any, unit: str, lang: str = "en") -> str:
    """`400366000000, "USD"` → `$400.4B`, or `$4,003.7亿` in Chinese."""
    if value is None:
        return "缺失" if lang == "zh" else "missing"
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        return str(value)
    if unit == facts.RATIO:
        return f"{value * 100:,.{2 if abs(value) < 0.1 else 1}f}%"
    if unit == facts.COUNT:
        return f"{value:,.0f}"
    if unit == facts.SHARES:
        return _signed(value, _scaled(abs(value), lang, small_decimals=0))
    if unit in (facts.MULTIPLE, facts.POINTS, facts.SCORE):
        return f"{value:,.2f}"
    currency, _, per = unit.partition("/")
    if per:
        digits = f"{abs(value):,.{4 if 0 < abs(value) < 0.1 else 2}f}"
    else:
        digits = _scaled(abs(value), lang, small_decimals=2)
    sign = _SIGNS.get(currency)
    return _signed(value, f"{sign}{digits}" if sign else f"{digits} {currency}".rstrip())


def to_the_minute(moment: str) -> str:
    """`2025-06-02T16:00:00-04:00` → `2025-06-02 16:00`. A day stays as it is."""
    return moment[:16].replace("T", " ")


def _scaled(size: float, lang: str, small_decimals: int) -> str:
    for scale, word in _SCALES.get(lang, _SCALES["en"]):
        if size >= scale:
            return f"{size / scale:,.{2 if size / scale < 100 else 1}f}{word}"
    return f"{size:,.{small_decimals}f}"


def _signed(value: float, text: str) -> str:
    return f"-{text}" if value < 0 else text
