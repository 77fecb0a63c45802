"""Bars and indicator lines as plain data, for a chart that a browser draws."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glassdesk.core.records import Basis
from glassdesk.market.history import Floats, day_from_number
from glassdesk.market.indicators import unbroken
from glassdesk.market.view import MarketView

SHOWN_BARS = 260
_PRICES = ("open", "high", "low", "close")


def candles(view: MarketView, symbol: str) -> dict[str, Any]:
    """About a year up to the view's clock. The lines are named as the evidence names them."""
    history = unbroken(view.history(symbol))
    close = history.close
    middle, spread = _rolling(np.mean, close, 20), 2 * _rolling(np.std, close, 20)
    lines = {
        "sma_50": _rolling(np.mean, close, 50),
        "sma_200": _rolling(np.mean, close, 200),
        "bollinger_upper": middle + spread,
        "bollinger_lower": middle - spread,
    }
    days = [day_from_number(number).isoformat() for number in history.day_numbers[-SHOWN_BARS:]]
    rows = zip(days, *(_shown(getattr(history, name)) for name in _PRICES), strict=True)
    return {
        "source": history.source,
        "with_dividends": history.basis is Basis.ADJUSTED,
        "bars": [dict(zip(("date", *_PRICES), row, strict=True)) for row in rows],
        "lines": {name: _shown(line) for name, line in lines.items() if np.isfinite(line).any()},
    }


def _rolling(measure: Callable[..., Any], close: Floats, bars: int) -> Floats:
    line = np.full(len(close), np.nan)
    if len(close) >= bars:
        line[bars - 1 :] = measure(sliding_window_view(close, bars), axis=1)
    return line


def _shown(values: Floats) -> list[float | None]:
    return [float(f"{v:.8g}") if np.isfinite(v) else None for v in values[-SHOWN_BARS:]]
