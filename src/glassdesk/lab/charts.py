"""PNG charts. Importing this loads Matplotlib, so it is done only to draw."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from glassdesk.charts.style import (
    BLUE,
    DRAWING,
    GREY,
    GRID,
    INK,
    LABEL,
    ORANGE,
    PERCENT,
    png,
    style_axes,
)
from glassdesk.lab.bars import Bars
from glassdesk.lab.fills import Account
from glassdesk.market.history import Floats
from glassdesk.trading.performance import drawdowns

_DPI = 110
_MOST_MARKERS, _FAN_POINTS = 400, 125


def backtest_chart(bars: Bars, account: Account, held: Account) -> bytes:
    with DRAWING:
        figure = Figure(figsize=(10, 7), dpi=_DPI)
        margins = {"left": 0.09, "right": 0.97, "top": 0.89, "bottom": 0.07, "hspace": 0.3}
        equity, price, fall = figure.subplots(
            3, sharex=True, height_ratios=(5, 4, 2), gridspec_kw=margins
        )
        start, end = bars.labels([0, -1])
        _title(figure, f"{bars.symbol}{' (fictional)' * bars.fictional}, {start} to {end}")
        for each, name, colour in ((held, "Buy and hold", GREY), (account, "Strategy", BLUE)):
            label = f"{name} {each.equity[-1] / each.equity[0] - 1:+.1%}"
            equity.plot(bars.times, each.equity, color=colour, linewidth=1.5, label=label)
            fall.plot(bars.times, -100 * drawdowns(each.equity), color=colour, linewidth=1)
        _prices(price, bars, account)
        splits = ", adjusted for splits" if bars.shares_per_first[-1] != 1 else ""
        _style(equity, "Equity", "{:,.10g}", 5)
        _style(price, f"Close{splits}", "{:,.8g}", 5)
        _style(fall, "Drawdown", PERCENT, 3)
        dates = AutoDateLocator()  # type: ignore[no-untyped-call]
        fall.xaxis.set_major_locator(dates)
        fall.xaxis.set_major_formatter(ConciseDateFormatter(dates))  # type: ignore[no-untyped-call]
        return png(figure)


def fan_chart(equity: Floats, worst: Floats, worst_seed: int) -> bytes:
    """`equity` has a row for each scenario."""
    count, length = equity.shape
    bars = np.unique(np.linspace(0, length - 1, _FAN_POINTS).round().astype(int))
    levels = np.percentile(100 * (equity[:, bars] / worst[0] - 1), [5, 25, 50, 75, 95], axis=0)
    with DRAWING:
        figure = Figure(figsize=(8, 4.4), dpi=100)
        axes = figure.add_axes((0.085, 0.11, 0.69, 0.77))
        axes.set_title("", y=1)  # a fixed place, which spares measuring the ticks
        _title(figure, f"Return by bar, in {count:,} synthetic scenario{'s' * (count > 1)}", 0.085)
        for edge, colour in ((0, "#d9e6f6"), (1, "#a5c3e8")):
            axes.fill_between(bars, levels[edge], levels[-1 - edge], color=colour, linewidth=0)
        axes.plot(bars, levels[2], color=BLUE, linewidth=1.8)
        lowest = 100 * (worst / worst[0] - 1)
        axes.plot(lowest, color=ORANGE, linewidth=1.1)
        _plain_scales(axes, length - 1)
        ends = [(lowest[-1], f"Worst {lowest[-1]:+.1f}%\nseed {worst_seed}", ORANGE)]
        for row, name in ((0, "5th pct."), (2, "Median"), (4, "95th pct.")) if count > 1 else ():
            ends.append((levels[row, -1], f"{name} {levels[row, -1]:+.1f}%", BLUE))
        _label_ends(figure, axes, ends)
        return png(figure)


def _plain_scales(axes: Axes, last_bar: int) -> None:
    """Lines and text. Matplotlib's own ticks would be a sixth of a stress test's time."""
    axes.set_axis_off()
    axes.set_xlim(0, last_bar)
    low, high = axes.get_ylim()
    spaced = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values
    levels = [level for level in spaced(low, high) if low <= level <= high]
    axes.hlines(levels, 0, last_bar, GRID, linewidth=0.8, zorder=0)
    for level in levels:
        text = PERCENT.format(level) if level else "0"
        axes.text(-last_bar / 100, level, text, size=9, color=LABEL, ha="right", va="center")
    for bar in spaced(0, last_bar):
        if bar <= last_bar:
            below = low - (high - low) / 16
            axes.text(bar, below, f"{bar:,.0f}", size=9, color=LABEL, ha="center")


def _label_ends(figure: Figure, axes: Axes, ends: list[tuple[float, str, str]]) -> None:
    """Beside each line's end, lowest first, and moved up where two would touch."""
    (low, high), box, floor = axes.get_ylim(), axes.get_position(), 0.0
    for place, (value, text, colour) in enumerate(ends):
        wanted = box.y0 + box.height * (value - low) / (high - low)
        height = min(max(wanted, floor), 0.93 - 0.06 * (len(ends) - 1 - place))
        figure.text(box.x1 + 0.012, height, text, color=colour, size=9.5, va="center")
        floor = height + 0.065


def _prices(axes: Axes, bars: Bars, account: Account) -> None:
    scale = bars.shares_per_first / bars.shares_per_first[-1]
    axes.plot(bars.times, bars.close * scale, color=INK, linewidth=0.9)
    if len(account.fills) > _MOST_MARKERS:
        return
    for side, marker, colour in (("buy", "^", BLUE), ("sell", "v", ORANGE)):
        if at := [fill.bar for fill in account.fills if fill.side == side]:
            prices = (bars.open * scale)[at]
            axes.plot(bars.times[at], prices, marker, color=colour, ms=7, label=side.title())


def _title(figure: Figure, text: str, left: float = 0.09) -> None:
    figure.text(left, 0.97, text, size=13, color=INK, va="top", parse_math=False)


def _style(axes: Axes, heading: str, form: str, ticks: int) -> None:
    axes.set_title(heading, loc="left", size=10, color=INK, y=1)
    style_axes(axes, form, ticks)
    if axes.get_legend_handles_labels()[1]:
        axes.legend(
            loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0
        )
