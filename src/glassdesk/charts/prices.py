"""A price chart and a comparison, as PNG."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.text import Text

from glassdesk.charts import style
from glassdesk.charts.fonts import fonts_for
from glassdesk.charts.series import AVERAGE_BARS, Series
from glassdesk.core.facts import SHARES, per_share
from glassdesk.core.formatting import format_value
from glassdesk.core.instruments import Instrument
from glassdesk.core.markets import CN
from glassdesk.core.text import one_line
from glassdesk.market.history import Floats

_WIDTH, _DPI = 9.0, 170
_LEFT, _RIGHT = 0.07, 0.85
_MOST_CANDLES = 190
# Not green and red, which mean a rise and a fall: the stop of a sale lies above the price.
_LEVELS = {"entry": style.BLUE, "stop": style.ORANGE, "target": style.PURPLE}
_WORDS = {
    "en": {
        "span": "{start} to {end}",
        "source": "Source: {sources}",
        "splits": "adjusted for splits",
        "dividends": "adjusted for splits and dividends",
        "mixed": "adjusted for splits, and {symbols} for dividends too",
        "currencies": "each in its own currency",
        "fictional": "FICTIONAL DEMO DATA",
        "average": f"Grey line: {AVERAGE_BARS}-day average",
        "volume": "Columns: volume, up to {most}",
        "comparison": "Price change since {start}",
        "close": "Close",
        "entry": "Entry",
        "stop": "Stop",
        "target": "Target",
    },
    "zh": {
        "span": "{start} 至 {end}",
        "source": "来源：{sources}",
        "splits": "已按拆股调整",
        "dividends": "已按拆股和分红调整",
        "mixed": "已按拆股调整，{symbols} 另按分红调整",
        "currencies": "各按本币计",
        "fictional": "虚构的演示数据",
        "average": f"灰线：{AVERAGE_BARS} 日均线",
        "volume": "柱：成交量，最高 {most}",
        "comparison": "自 {start} 起的涨跌幅",
        "close": "收盘",
        "entry": "入场",
        "stop": "止损",
        "target": "目标",
    },
}
Label = tuple[float, str, str]  # a height on the axes, the words and their colour


def is_red_up(instrument: Instrument, lang: str) -> bool:
    """The custom of the mainland's exchanges, for those who read in their language."""
    return lang == "zh" and instrument.market is CN


def price_chart(
    series: Series,
    lang: str = "en",
    *,
    red_up: bool = False,
    levels: Mapping[str, float] | None = None,
    height: float = 5.0,
    title: str = "",
) -> bytes:
    """`levels` may hold an entry, a stop and a target. `height` is in inches, of nine across."""
    words, count = _WORDS[lang], len(series.days)
    up, down = (style.RED, style.GREEN) if red_up else (style.GREEN, style.RED)
    unit, last = per_share(series.instrument.currency or ""), float(series.close[-1])
    opens, _, _, closes, volume, average = series.bars
    before = np.where(np.isnan(opens), np.append(closes[0], closes[:-1]), opens)
    colours = np.where(closes >= before, up, down).tolist()
    with style.DRAWING:
        figure, axes = _frame(height, series, "{:,.8g}")
        if count <= _MOST_CANDLES and not np.isnan(series.bars[:3]).any():
            axes.vlines(range(count), series.bars[2], series.bars[1], colours, linewidth=0.7)
            _columns(axes, opens, closes, colours, 0.4)
        else:
            axes.plot(closes, color=up if series.change_pct >= 0 else down, linewidth=1.3)
        keys = []
        if not np.isnan(average).all():
            axes.plot(average, color=style.GREY, linewidth=1.1, zorder=1)
            keys.append(words["average"])
        labels = [(last, f"{words['close']} {format_value(last, unit)}", style.INK)]
        for name, level in (levels or {}).items():
            colour = _LEVELS[name]
            axes.axhline(level, color=colour, linewidth=0.9, linestyle=(0, (4, 3)))
            labels.append((level, f"{words[name]} {format_value(level, unit)}", colour))
        axes.autoscale_view(scalex=False)
        if (most := float(np.nan_to_num(volume).max())) > 0:
            _volume(axes, np.nan_to_num(volume) / most, colours)
            keys.append(words["volume"].format(most=format_value(most, SHARES, lang)))
        _label_ends(axes, labels, height)
        title = title or f"{one_line(series.instrument.label, 48)}   {series.change_pct:+,.2f}%"
        return _finished(figure, title, " · ".join(keys), [series], words)


def comparison_chart(several: Sequence[Series], lang: str = "en") -> bytes:
    """The series share their days."""
    words, labels = _WORDS[lang], []
    with style.DRAWING:
        figure, axes = _frame(5.0, several[0], style.PERCENT)
        axes.axhline(0, color=style.GREY, linewidth=0.8)
        for series, colour in zip(several, cycle(style.SERIES)):
            axes.plot(100 * (series.close / series.close[0] - 1), color=colour, linewidth=1.5)
            text = f"{one_line(series.instrument.symbol, 10)} {series.change_pct:+,.2f}%"
            labels.append((series.change_pct, text, colour))
        _label_ends(axes, labels, 5.0)
        names = " · ".join(series.instrument.label for series in several)
        title = words["comparison"].format(start=several[0].day(0))
        return _finished(figure, title, names, several, words)


def _frame(height: float, series: Series, form: str) -> tuple[Figure, Axes]:
    """Bars stand side by side, so that weekends leave no gaps."""
    figure, count = Figure(figsize=(_WIDTH, height), dpi=_DPI), len(series.days)
    axes = figure.add_axes((_LEFT, 0.55 / height, _RIGHT - _LEFT, 1 - 1.2 / height))
    style.style_axes(axes, form, 6)
    axes.set_xlim(-0.7, count - 0.3)
    places = sorted({round(share * (count - 1)) for share in np.linspace(0, 1, 6)})
    axes.set_xticks(places, [series.day(place).isoformat() for place in places])
    return figure, axes


def _columns(axes: Axes, lows: Floats, highs: Floats, colours: list[str], edge: float) -> None:
    boxes = [
        [(at - 0.33, low), (at + 0.33, low), (at + 0.33, high), (at - 0.33, high)]
        for at, (low, high) in enumerate(zip(lows, highs, strict=True))
    ]
    axes.add_collection(PolyCollection(boxes, color=colours, linewidth=edge, zorder=2))


def _volume(axes: Axes, shares: Floats, colours: list[str]) -> None:
    """In a strip of its own under the prices, where the price scale has no ticks."""
    low, high = axes.get_ylim()
    axes.set_yticks([tick for tick in axes.get_yticks() if low <= tick <= high])
    strip = (high - low) * 0.16
    pale = [f"{colour}66" for colour in colours]
    _columns(axes, np.full(len(shares), low - strip), low - strip * (1 - shares), pale, 0)
    axes.set_ylim(low - strip, high)


def _label_ends(axes: Axes, labels: list[Label], height: float) -> None:
    """Beside the plot, and moved apart where two would touch."""
    (low, high), gap, floor = axes.get_ylim(), 0.19 / (height - 1.2), 0.0
    for place, (value, text, colour) in enumerate(sorted(labels)):
        at = min(max((value - low) / (high - low), floor), 1 - gap * (len(labels) - 1 - place))
        size = min(9.5, 145 / len(text))
        axes.text(1.01, at, text, color=colour, size=size, va="center", transform=axes.transAxes)
        floor = at + gap


def _finished(
    figure: Figure, title: str, keys: str, several: Sequence[Series], words: Mapping[str, str]
) -> bytes:
    height, first = figure.get_figheight(), several[0]
    figure.text(0.012, 1 - 0.26 / height, title, size=13, color=style.INK)
    figure.text(0.012, 1 - 0.5 / height, one_line(keys, 120), size=8.5, color=style.LABEL)
    figure.text(0.012, 0.08 / height, _provenance(several, words), size=8, color=style.LABEL)
    if first.instrument.fictional:
        figure.text(
            0.988, 1 - 0.26 / height, words["fictional"], size=9, color=style.ORANGE, ha="right"
        )
    texts = figure.findobj(Text)
    fonts = fonts_for("".join(text.get_text() for text in texts))
    for text in texts:
        text.set_text(text.get_text().translate(fonts.stand_ins))
        text.set_fontfamily(list(fonts.families))
        text.set_parse_math(False)
    return style.png(figure, small=True)


def _provenance(several: Sequence[Series], words: Mapping[str, str]) -> str:
    folded = [series.instrument.symbol for series in several if series.with_dividends]
    basis = "dividends" if len(folded) == len(several) else "mixed" if folded else "splits"
    sources = ", ".join(dict.fromkeys(series.source for series in several))
    parts = [
        words["span"].format(start=several[0].day(0), end=several[0].day(-1)),
        words[basis].format(symbols=", ".join(folded)),
        *[words["currencies"]] * (len({s.instrument.currency for s in several}) > 1),
        words["source"].format(sources=sources),
    ]
    return one_line(" · ".join(parts), 150)
