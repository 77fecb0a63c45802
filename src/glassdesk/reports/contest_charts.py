"""A contest's charts, as inline SVG. Colours come from the page's style sheet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from glassdesk.reports.contest_tables import name_of, percent

Row = dict[str, Any]
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 880, 52, 72, 12, 28
_MOST_POINTS = 2000
_LABEL_HEIGHT = 14


@dataclass(frozen=True)
class Line:
    name: str
    style: str  # CSS classes
    points: list[tuple[int, float]]  # a place among the labels, and a percentage
    seen: int = 0  # how many periods precede the training cutoff
    failed: frozenset[int] = frozenset()


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)


def line_chart(
    title: str, labels: Sequence[str], lines: Sequence[Line], height: int, *, ends: bool = False
) -> str:
    """Place 0 is the opening, and place n the close of the nth label."""
    ticks = _ticks([value for line in lines for _, value in line.points])
    x = _Scale(0, len(labels), _LEFT, _WIDTH - _RIGHT)
    y = _Scale(ticks[0], ticks[-1], height - _BOTTOM, _TOP)
    parts = []
    for tick in ticks:
        parts.append(_rule(_LEFT, y(tick), _WIDTH - _RIGHT, y(tick), "grid" if tick else "zero"))
        parts.append(_text(_LEFT - 8, y(tick) + 4, f"{tick:z,g}%", "end"))
    for place in range(1, len(labels) + 1, math.ceil(len(labels) / 6)):
        parts.append(_rule(x(place), y.start, x(place), y.start + 4, "zero"))
        parts.append(_text(x(place), height - 8, labels[place - 1][:16]))
    parts += [_drawn(line, x, y) for line in reversed(lines)]
    if ends:
        parts += _end_labels(lines, y)
    return _svg(title, height, parts)


def luck_chart(rows: Sequence[Row], styles: dict[str, str]) -> str:
    """Each contestant's return against the range of its random traders."""
    spreads = [row["luck"]["random_return_pct"] for row in rows]
    ticks = _ticks([r["return_pct"] or 0 for r in rows] + [v for s in spreads for v in s.values()])
    x, height = _Scale(ticks[0], ticks[-1], 210, _WIDTH - 30), 34 * len(rows) + 34
    parts = []
    for tick in ticks:
        parts.append(_rule(x(tick), 0, x(tick), height - _BOTTOM, "grid" if tick else "zero"))
        parts.append(_text(x(tick), height - 8, f"{tick:z,g}%"))
    for place, (row, spread) in enumerate(zip(rows, spreads, strict=True)):
        y, name = 34 * place + 20, name_of(row)
        parts += [
            _text(196, y + 4, name if len(name) <= 26 else f"{name[:25]}…", "end", "name"),
            _rule(x(spread["p5"]), y, x(spread["p95"]), y, "range"),
            _rule(x(spread["p25"]), y, x(spread["p75"]), y, "range middle"),
            _rule(x(spread["p50"]), y - 8, x(spread["p50"]), y + 8, "median"),
            f'<circle class="dot {styles[row["name"]]}" cx="{x(row["return_pct"] or 0)}" '
            f'cy="{y}" r="6"/>',
        ]
    return _svg("Each return against its random traders", height, parts)


def _drawn(line: Line, x: _Scale, y: _Scale) -> str:
    stretches = (("seen", line.points[: line.seen + 1]), ("", line.points[line.seen :]))
    parts = [f"<title>{escape(line.name)}</title>"]
    for style, points in stretches:
        if len(points) > 1:
            path = " ".join(f"{x(place)},{y(value)}" for place, value in _thinned(points))
            parts.append(f'<polyline class="{style}" points="{path}"/>')
    failed = [point for point in line.points if point[0] in line.failed]
    parts += [f'<circle cx="{x(at)}" cy="{y(value)}" r="3"/>' for at, value in _thinned(failed)]
    return f'<g class="line {line.style}">{"".join(parts)}</g>'


def _thinned(points: list[tuple[int, float]]) -> list[tuple[int, float]]:
    """Keeps each stretch's peak and trough, so that no drawdown is smoothed away."""
    if len(points) <= _MOST_POINTS:
        return points
    step = math.ceil(2 * len(points) / _MOST_POINTS)
    stretches = (points[start : start + step] for start in range(0, len(points), step))
    kept = {pick(part, key=lambda point: point[1]) for part in stretches for pick in (min, max)}
    return sorted(kept | {points[0], points[-1]})


def _end_labels(lines: Sequence[Line], y: _Scale) -> list[str]:
    if len(lines) * _LABEL_HEIGHT > y.start - y.end:
        return []
    parts, above = [], -math.inf
    ranked = sorted(lines, key=lambda line: -line.points[-1][1])
    for place, line in enumerate(ranked):
        value, lowest = line.points[-1][1], y.start - (len(ranked) - place - 1) * _LABEL_HEIGHT
        above = min(max(y(value), above + _LABEL_HEIGHT), lowest)
        style = f"end {line.style}"
        parts.append(_text(_WIDTH - _RIGHT + 8, above + 4, percent(value), "start", style))
    return parts


def _ticks(values: list[float]) -> list[float]:
    """Round numbers that span the values and zero."""
    low, high = min([0.0, *values]), max([0.0, *values])
    if high - low < 0.01:
        low -= 1
    rough = (high - low) / 6
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _svg(title: str, height: int, parts: list[str]) -> str:
    return (
        f'<div class="scroll"><svg viewBox="0 0 {_WIDTH} {height}" role="img" '
        f'aria-label="{escape(title)}">{"".join(parts)}</svg></div>'
    )


def _rule(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<line class="{style}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>'


def _text(x: float, y: float, words: str, anchor: str = "middle", style: str = "") -> str:
    place = f'x="{x}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text class="{style}" {place}>{escape(words)}</text>'
