"""Reads what people type for roles, language, horizon and cost."""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable

from glassdesk.core.errors import UsageError
from glassdesk.research.roster import OVERVIEW, ROLE_NAMES, TEAMS

LANGUAGES = {
    "en": "English",
    "zh": "Chinese (简体中文)",
    "de": "German",
    "es": "Spanish",
    "fr": "French",
    "it": "Italian",
    "ja": "Japanese",
    "ko": "Korean",
    "pt": "Portuguese",
    "ru": "Russian",
}
_LANGUAGE_CODES = {
    **{name.split()[0].lower(): code for code, name in LANGUAGES.items()},
    **dict.fromkeys(("cn", "中文", "简体中文"), "zh"),
}
# Japanese comes before Chinese because it uses Chinese characters too.
_SCRIPTS = (
    ("ja", "[\u3040-\u30ff]"),
    ("ko", "[\uac00-\ud7af]"),
    ("zh", "[\u4e00-\u9fff]"),
    ("ru", "[\u0400-\u04ff]"),
)

DEFAULT_HORIZON = "3 months"
MAX_HORIZON_DAYS = 30 * 365
_NAMED_HORIZONS = {
    "swing": 14,
    "short": 30,
    "medium": 182,
    "mid": 182,
    "long": 730,
    "短期": 30,
    "短线": 14,
    "中期": 182,
    "长期": 730,
    "半年": 182,
}
_UNIT_DAYS = {
    **dict.fromkeys(("", "d", "day", "天", "日"), 1.0),
    **dict.fromkeys(("w", "wk", "week", "周"), 7.0),
    **dict.fromkeys(("m", "mo", "month", "个月", "月"), 365 / 12),
    **dict.fromkeys(("q", "quarter", "季度"), 365 / 4),
    **dict.fromkeys(("y", "yr", "year", "年"), 365.0),
}
_NUMBER_WORDS = {
    word: number
    for words in (
        "one two three four five six seven eight nine ten eleven twelve".split(),
        "一二三四五六七八九十",
        ("a", "两"),
    )
    for number, word in enumerate(words, 1)
}
_COUNT = rf"\d{{1,5}}(?:\.\d)?|{'|'.join(_NUMBER_WORDS)}"
_HORIZON = re.compile(rf"({_COUNT})?[ -]?({'|'.join(_UNIT_DAYS)})s?")
_RANGE_START = re.compile(rf"^(?:{_COUNT}) ?(?:[-–~到至]|to) ?(?={_COUNT})")
_SPAN = rf"(?:{_COUNT})[ -](?:day|week|month|quarter|year)s?"
_HORIZON_IN_QUERY = re.compile(
    rf"\b(?:for|over|in) the (?:next|coming) ({_SPAN}|week|month|quarter|year)\b(?!'|’)"
    rf"|\b({_SPAN}) (?:horizon|outlook|view)\b"
    rf"|未来((?:{_COUNT})(?:天|周|个月|年)|半年)",
    re.IGNORECASE,
)

_ROLE_ALIASES = {
    **{re.sub("(_risk)?_analyst|_researcher", "", name): (name,) for name in ROLE_NAMES},
    **{name: (name,) for name in ROLE_NAMES},
    **TEAMS,
    "overview": (OVERVIEW,),
    "all": ROLE_NAMES,
}


def parse_roles(names: Iterable[str]) -> tuple[str, ...]:
    """Full names, short ones (`market`, `bull`) or teams (`analysts`), in speaking order."""
    chosen: set[str] = set()
    for typed in filter(None, (name.strip().lower().replace("-", "_") for name in names)):
        if typed not in _ROLE_ALIASES:
            close = difflib.get_close_matches(typed[:60], _ROLE_ALIASES, n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise UsageError(
                f"There is no role {typed[:60]!r}.{hint} The roles are {', '.join(ROLE_NAMES)}; "
                f"the teams are {', '.join(TEAMS)}."
            )
        chosen.update(_ROLE_ALIASES[typed])
    if not chosen:
        raise UsageError("--agents names no role. Try --agents analysts,bull or leave it out.")
    return tuple(name for name in ROLE_NAMES if name in chosen)


def parse_language(typed: str | None, query: str) -> str:
    if not typed:
        return next((code for code, script in _SCRIPTS if re.search(script, query)), "en")
    word = re.split("[-_]", typed.strip().lower())[0]
    code = _LANGUAGE_CODES.get(word, word)
    if code not in LANGUAGES:
        raise UsageError(f"--lang {typed[:40]!r} is not one of {', '.join(LANGUAGES)}.")
    return code


def horizon_in(query: str) -> str | None:
    """A span that the question plainly looks ahead to, as in "for the next two years"."""
    match = _HORIZON_IN_QUERY.search(query)
    if match is None:
        return None
    span = next(filter(None, match.groups()))
    try:
        horizon_days(span)
    except UsageError:  # the person gave no --horizon, so must not be told that it is wrong
        return None
    return span


def horizon_days(typed: str) -> int:
    text = re.sub("[ _-]?term$", "", unicodedata.normalize("NFKC", typed[:60]).strip().lower())
    text = _RANGE_START.sub("", text)  # of "3-6 months", the far end counts
    days = _NAMED_HORIZONS.get(text, 0)
    if not days and (match := _HORIZON.fullmatch(text)) and (match[1] or match[2]):
        count = _NUMBER_WORDS.get(match[1]) or float(match[1] or 1)
        days = round(count * _UNIT_DAYS[match[2]])
    if not 1 <= days <= MAX_HORIZON_DAYS:
        raise UsageError(
            f"--horizon {typed[:40]!r} is not a span from a day to 30 years. Write it like 10d, "
            '2w, "6 months", 1y, or short, medium or long.'
        )
    return days


def check_max_cost(max_cost: float | None) -> None:
    if max_cost is not None and not (math.isfinite(max_cost) and max_cost >= 0):
        raise UsageError("--max-cost takes an amount in US dollars, such as 0.50.")
