"""ECharts in the page's own colours. They are drawn as SVG, so CSS variables reach them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nicegui import ui

from glassdesk.web.wording import COMMON, Phrases

t = Phrases(COMMON)
Options = dict[str, Any]
Values = Sequence[float | None]
SERIES_COLOURS = [f"var(--series-{n})" for n in range(1, 9)]
UP, DOWN, MUTED = "var(--up)", "var(--down)", "var(--muted)"
_LINE = "var(--line)"
_LABEL = {"color": MUTED, "fontSize": 11, "hideOverlap": True}
_NO_HOVER = {"emphasis": {"disabled": True}}  # ECharts cannot lighten a CSS variable


@dataclass(frozen=True)
class Line:
    name: str
    values: Values  # None leaves a gap
    dashed: bool = False
    colour: str | None = None


@dataclass(frozen=True)
class Level:
    """A price to draw across the chart, such as a stop."""

    name: str
    price: float
    colour: str = MUTED


@dataclass(frozen=True)
class Trade:
    date: str  # as in the bars
    price: float
    side: str


def line_chart(
    label: str,
    dates: Sequence[str],
    lines: Sequence[Line],
    *,
    percent: bool = False,
    height: int = 280,
) -> ui.echart:
    """`label` is for screen readers. With `percent`, the values are fractions."""
    series = [_line(line) for line in lines]
    if len(series) == 1:
        series[0]["areaStyle"] = {"opacity": 0.08, "origin": "auto" if percent else "start"}
    options = _frame(dates, [line.name for line in lines] if len(lines) > 1 else [], percent)
    options["xAxis"]["boundaryGap"] = False
    options["xAxis"]["axisLabel"] = _LABEL | {"alignMinLabel": "left"}
    return chart(label, options | {"series": series}, height)


def candle_chart(
    label: str,
    bars: Sequence[Mapping[str, Any]],
    *,
    lines: Sequence[Line] = (),
    levels: Sequence[Level] = (),
    trades: Sequence[Trade] = (),
    visible: int = 130,
    height: int = 380,
) -> ui.echart:
    """`bars` have date, open, high, low and close. The newest `visible` show, and the rest pan."""
    candles = {
        "type": "candlestick",
        "name": t("Price"),
        "dimensions": ["date", t("Open"), t("Close price"), t("Low"), t("High")],
        "data": [[bar["open"], bar["close"], bar["low"], bar["high"]] for bar in bars],
        "itemStyle": {"color": UP, "borderColor": UP, "color0": DOWN, "borderColor0": DOWN},
        "markLine": {"symbol": "none", "silent": True, "data": [*map(_level, levels)]},
        "markPoint": {"silent": True, "data": [*map(_trade, trades)]},
        **_NO_HOVER,
    }
    options = _frame([bar["date"] for bar in bars], [line.name for line in lines], False)
    if prices := [float(level.price) for level in levels]:  # an axis ignores marks by itself
        options["yAxis"] |= {
            ":min": f"v => Math.min(v.min, {min(prices)}) * 0.98",
            ":max": f"v => Math.max(v.max, {max(prices)}) * 1.02",
        }
        options["yAxis"]["axisLabel"] |= {"showMinLabel": False, "showMaxLabel": False}
    if len(bars) > visible:
        options["grid"]["bottom"] = 56
        options["dataZoom"] = [_slider(len(bars) - visible)]
    overlays = [_line(line, width=1.25) for line in lines]
    return chart(label, options | {"series": [candles, *overlays]}, height)


def chart(label: str, options: Options, height: int = 280) -> ui.echart:
    """Any other chart. Colours may be CSS variables, in series whose emphasis is disabled."""
    themed = {
        "animation": False,
        "color": SERIES_COLOURS,
        "textStyle": {"fontFamily": "Roboto, system-ui, sans-serif"},
    }
    made = ui.echart(themed | options, renderer="svg").classes("gd-chart")
    made.props.update({"role": "img", "aria-label": label})
    return made.style(f"height: {height}px")


def _frame(dates: Sequence[str], legend: Sequence[str], percent: bool) -> Options:
    style = "style: 'percent', " if percent else ""
    tick = f"v => v.toLocaleString('en-US', {{{style}maximumFractionDigits: 2}})"
    exact = f"{{{style}minimumFractionDigits: 2, maximumFractionDigits: Math.abs(v) < 1 ? 4 : 2}}"
    return {
        "grid": {"left": 2, "right": 2, "top": 36 if legend else 10, "bottom": 2},
        "legend": {
            "show": bool(legend),
            "data": list(legend),
            "type": "scroll",
            "top": 0,
            "left": 0,
            "icon": "roundRect",
            "itemGap": 16,
            "itemWidth": 12,
            "itemHeight": 3,
            "textStyle": {"color": MUTED},
            "pageTextStyle": {"color": MUTED},
        },
        "tooltip": {
            "trigger": "axis",
            "confine": True,
            "backgroundColor": "var(--surface)",
            "borderColor": _LINE,
            "textStyle": {"color": "var(--text)", "fontSize": 12},
            "axisPointer": {"lineStyle": {"color": MUTED}},
            ":valueFormatter": f"v => v == null ? '—' : v.toLocaleString('en-US', {exact})",
        },
        "xAxis": {
            "type": "category",
            "data": list(dates),
            "axisLabel": _LABEL,
            "axisTick": {"show": False},
            "axisLine": {"onZero": False, "lineStyle": {"color": _LINE}},
        },
        "yAxis": {
            "scale": True,
            "position": "right",
            "splitNumber": 4,
            "axisLabel": _LABEL | {":formatter": tick},
            "splitLine": {"lineStyle": {"color": _LINE}},
        },
    }


def _line(line: Line, width: float = 1.75) -> Options:
    return {
        "type": "line",
        "name": line.name,
        "data": list(line.values),
        "symbol": "circle",
        "showSymbol": len(line.values) == 1,
        "lineStyle": {"width": width, "type": "dashed" if line.dashed else "solid"},
        **({"color": line.colour} if line.colour else {}),
        **_NO_HOVER,
    }


def _level(level: Level) -> Options:
    label = {"position": "insideStartTop", "formatter": "{b}", "color": level.colour}
    return {
        "name": f"{level.name} {level.price:,.2f}",
        "yAxis": level.price,
        "lineStyle": {"color": level.colour, "type": "dashed"},
        "label": label | {"fontSize": 11, "backgroundColor": "var(--surface)", "padding": [1, 3]},
    }


def _trade(trade: Trade) -> Options:
    buys = trade.side == "buy"
    return {
        "coord": [trade.date, trade.price],
        "symbol": "triangle",
        "symbolSize": 11,
        "symbolRotate": 0 if buys else 180,
        "symbolOffset": [0, 12 if buys else -12],
        "itemStyle": {"color": UP if buys else DOWN, "borderColor": "var(--text)"},
    }


def _slider(start: int) -> Options:
    return {
        "type": "slider",
        "startValue": start,
        "height": 16,
        "bottom": 8,
        "brushSelect": False,
        "showDetail": False,
        "showDataShadow": False,
        "borderColor": _LINE,
        "fillerColor": "rgba(110, 130, 170, 0.2)",
    }
