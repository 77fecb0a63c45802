"""Reads a `.env` file as people type it. No line about a safety setting is lost in silence."""

import io
import logging
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from glassdesk.core.errors import SettingsError
from glassdesk.core.text import decode_text

MAX_ENV_BYTES = 1_000_000
MAX_ENV_LINES = 10_000
MAX_BLANKS = 200  # in a row; the parser takes quadratic time over them
SAFETY = tuple(
    "PAPER_MODE LIVE_TRADING_ENABLED TRADING_HALTED EXECUTION_APPROVAL_MODE MAX_ORDER_AMOUNT "
    "ALLOW_TICKERS ALLOW_BROKERAGES RISK_PROFILE RATE_LIMIT_DEFAULT_PER_MIN APPROVAL_TTL_SECONDS "
    "RISK_MAX_ORDER_PCT RISK_MAX_POSITION_PCT RISK_MAX_DAILY_LOSS_PCT RISK_MAX_DRAWDOWN_PCT "
    "RISK_FALLING_KNIFE_PCT RISK_MIN_SENTIMENT RISK_MAX_ORDERS_PER_DAY RISK_MAX_PRICE_AGE_SECONDS "
    "RISK_WAIVE_RULES ALPACA_PAPER TRADIER_SANDBOX ETRADE_SANDBOX "
    "API_OPERATOR_TOKEN API_AGENT_TOKEN GLASSDESK_OFFLINE GLASSDESK_CLOCK".split()
)
_ANY_OF_THEM = "|".join(SAFETY).replace("_", "[_ .-]")
# As a word, or stuck to a value by appending to a file that had no final line break.
_SAFETY_NAME = re.compile(rf"\b(?:{_ANY_OF_THEM})\b|(?<!_)(?:{_ANY_OF_THEM})(?==)")
_INVISIBLE = re.compile("[\x00\x1a\u200b-\u200f\u2060\ufeff]")
_ASSIGNMENT = re.compile(
    r"\s*+(?:(?:export|set)\s++|\$env:)?[\"'“‘]?(\w++)[\"'”’]?\s*+(?:[=＝]|[:：]=?)(.*)", re.I
)
_CURLY = re.compile(r"[“”„‘’＂]([^“”„‘’＂]*)[“”‘’＂](\s+#.*)?")
_LONG_GAP = re.compile(rf"(?<=\S)\s{{{MAX_BLANKS + 1},}}+\S")
_WINDOWS_PATH = re.compile(r'"([A-Za-z]:\\(?!\\)[^"]*)"(\s+#.*)?')
_COMMENT = re.compile(r"(?:^|\s)#.*|^\s*+(?:;|//|＃|rem\s).*", re.I)

_log = logging.getLogger(__name__)


def read_env_file(path: Path) -> dict[str, str | None]:
    """Names are in capitals. Of two lines with one name, the later counts."""
    return env_values(env_text(path), path)


def env_values(text: str, path: Path) -> dict[str, str | None]:
    values: dict[str, str | None] = {}
    for binding in env_bindings(text):
        _account_for(binding, path)
        if binding.key and binding.value is not None:
            values[binding.key.upper()] = binding.value
    return values


def env_bindings(text: str) -> Iterator[Binding]:
    """Their text is tidied, but has as many lines as what was typed."""
    typed = re.split(r"\r\n?|\n", _INVISIBLE.sub("", text))
    if len(typed) > MAX_ENV_LINES:
        raise SettingsError(f".env has over {MAX_ENV_LINES:,} lines, too many for settings.")
    lines = list(map(_tidied, typed))
    for number, line in enumerate(lines, 1):
        if _LONG_GAP.search(line):
            raise SettingsError(
                f"Line {number} of .env has over {MAX_BLANKS} blanks in a row. Remove them."
            )
    return parse_stream(io.StringIO("\n".join(lines)))


def single_quoted(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def env_text(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        if path.stat().st_size > MAX_ENV_BYTES:
            raise SettingsError(f"{path} is over {MAX_ENV_BYTES:,} bytes, too large for settings.")
        return decode_text(path.read_bytes())
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from error


def _tidied(line: str) -> str:
    assignment = _ASSIGNMENT.fullmatch(line)
    if _COMMENT.fullmatch(line):
        return "#"
    if assignment is None:
        return line
    name, value = unicodedata.normalize("NFKC", assignment[1]), assignment[2].strip()
    if value.startswith("#") and assignment[2][0].isspace():
        value = ""
    elif quoted := _CURLY.fullmatch(value) or _WINDOWS_PATH.fullmatch(value):
        value = single_quoted(quoted[1])
    return f"{name}={value}"


def _account_for(binding: Binding, path: Path) -> None:
    """A safety setting may hide in a broken line, or in the value of another setting."""
    understood = not binding.error and (binding.key is None or binding.value is not None)
    own = binding.key.upper() if binding.key and understood else ""
    for number, line in enumerate(binding.original.string.split("\n"), binding.original.line):
        text = unicodedata.normalize("NFKC", _COMMENT.sub("", line)).upper()
        last_equals = text.rfind("=")
        for found in _SAFETY_NAME.finditer(text):
            in_prose = understood and 0 <= last_equals < found.start()
            if not (in_prose or (found[0] in SAFETY and own.endswith(found[0]))):
                name = re.sub("[ .-]", "_", found[0])
                raise SettingsError(
                    f"Line {number} of {path} names {name} but does not set it. Write it as "
                    f"{name}=value on a line of its own, and close any quote there or above.",
                    {"setting": name, "line": number},
                )
        if text.strip() and not understood:
            _log.warning("Line %d of %s is not NAME=value, so it is ignored.", number, path)
