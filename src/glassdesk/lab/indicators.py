"""The indicators that a strategy may declare. Each value rests on its own bar and earlier ones."""

import keyword
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import talib

from glassdesk.lab.bars import FIELDS, Bars
from glassdesk.lab.strategy import BacktestError
from glassdesk.market.history import Floats

MOST_INDICATORS, LONGEST_PERIOD = 20, 5000
Declared = dict[str, tuple[Any, ...]]  # a name, then the kind and its arguments
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}", re.I | re.A)
_TAKEN = (*FIELDS, "index", "date", "get", "Bar")
_FORM = "Write it like INDICATORS = {'fast': ('sma', 20)}."


def _rsi(close: Floats, period: int) -> Floats:
    """TA-Lib answers 0 for a price that has never moved, which would read as oversold."""
    values = talib.RSI(close, period)
    moved = int(np.argmax(close != close[0])) or len(close)
    values[period:moved] = 50
    return values


def _band(side: int) -> Callable[[Floats, int, float], Floats]:
    return lambda close, n, width: talib.SMA(close, n) + side * width * talib.STDDEV(close, n)


def _macd(part: int) -> Callable[..., Floats]:
    return lambda close, *periods: talib.MACD(close, *periods)[part]


def _prior(extreme: Callable[[Floats, int], Floats]) -> Callable[[Floats, int], Floats]:
    return lambda values, n: np.concatenate(([np.nan], extreme(values, n)[:-1]))


_CLOSE, _RANGE = ("close",), ("high", "low", "close")
# The function, the columns that it reads, and its default arguments. A float is not a period.
KINDS: dict[str, tuple[Callable[..., Floats], tuple[str, ...], tuple[float, ...]]] = {
    "sma": (talib.SMA, _CLOSE, (20,)),
    "ema": (talib.EMA, _CLOSE, (20,)),
    "rsi": (_rsi, _CLOSE, (14,)),
    "roc": (talib.ROCP, _CLOSE, (10,)),
    "stddev": (talib.STDDEV, _CLOSE, (20,)),
    "bb_upper": (_band(1), _CLOSE, (20, 2.0)),
    "bb_lower": (_band(-1), _CLOSE, (20, 2.0)),
    "macd": (_macd(0), _CLOSE, (12, 26, 9)),
    "macd_signal": (_macd(1), _CLOSE, (12, 26, 9)),
    "atr": (talib.ATR, _RANGE, (14,)),
    "adx": (talib.ADX, _RANGE, (14,)),
    "prior_high": (_prior(talib.MAX), ("high",), (20,)),
    "prior_low": (_prior(talib.MIN), ("low",), (20,)),
    "volume_sma": (talib.SMA, ("volume",), (20,)),
}


def declared(given: object) -> Declared:
    if not isinstance(given, dict) or len(given) > MOST_INDICATORS:
        raise BacktestError(f"INDICATORS must be a dict of at most {MOST_INDICATORS}. {_FORM}")
    return {name: _checked(name, spec) for name, spec in given.items()}


def columns(bars: Bars, entry: str, wanted: Declared) -> tuple[int, dict[str, Floats]]:
    """What the strategy is given, and the first bar on which every indicator has a value."""
    found = {name: bars.seen(name) for name in (FIELDS if entry == "on_bar" else _CLOSE)}
    first = 0
    for name, (kind, *arguments) in wanted.items():
        function, reads, _ = KINDS[kind]
        found[name] = _over_gaps(function, [found[column] for column in reads], arguments)
        known = np.isfinite(found[name])
        first = max(first, int(known.argmax()) if known.any() else len(bars))
    return first, found


def _over_gaps(
    function: Callable[..., Floats], reads: list[Floats], arguments: list[Any]
) -> Floats:
    """A bar that lacks an input has no value. In TA-Lib it would spoil every later one too."""
    whole = np.isfinite(sum(reads))
    if whole.all():
        return function(*reads, *arguments)
    values = np.full(len(reads[0]), np.nan)
    if whole.any():
        values[whole] = function(*(column[whole] for column in reads), *arguments)
    return values


def _checked(name: str, spec: Any) -> tuple[Any, ...]:
    label = f"INDICATORS[{name[:40]!r}]"
    if not _NAME.fullmatch(name) or keyword.iskeyword(name) or name in _TAKEN:
        raise BacktestError(f"{label} needs another name: a word that a bar does not have yet.")
    kind, *given = spec if isinstance(spec, list) and spec else [spec]
    if not isinstance(kind, str) or kind not in KINDS:
        raise BacktestError(f"{label} must be one of {', '.join(KINDS)}. {_FORM}")
    defaults = KINDS[kind][2]
    if len(given) > len(defaults):
        raise BacktestError(f"{label} has too many values. Write it like {(kind, *defaults)}.")
    for value, default in zip(given, defaults, strict=False):
        is_period = isinstance(default, int)
        fits = type(value) in (int, float) and 0 < value <= LONGEST_PERIOD
        if not fits or (is_period and (value < 2 or value % 1)):
            raise BacktestError(
                f"{label} needs whole periods from 2 to {LONGEST_PERIOD:,} and a width above 0, "
                f"like {(kind, *defaults)}."
            )
    values = [*given, *defaults[len(given) :]]
    return (kind, *(type(default)(value) for value, default in zip(values, defaults, strict=True)))
