"""What Arena, Lab, Watchlist and Record show alike."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import Any

from nicegui import ui

from glassdesk.web import kit
from glassdesk.web.kit import formats as f

t = kit.Phrases("score")
Data = dict[str, Any]
number_column = partial(kit.Column, numeric=True)
MARKETS = {
    "us": t.later("US stocks"),
    "cn": t.later("A-shares"),
    "hk": t.later("Hong Kong stocks"),
    "crypto": t.later("Crypto"),
}
_TIMEFRAMES = {"1d": t.later("Daily"), "1h": t.later("Hourly")}


def market_name(code: str) -> str:
    return t(MARKETS[code])


def market_field() -> ui.select:
    return ui.select({code: market_name(code) for code in MARKETS}, label=t("Market"), value="us")


def timeframe_field() -> ui.select:
    names = {code: t(name) for code, name in _TIMEFRAMES.items()}
    return ui.select(names, label=t("Bars"), value="1d")


def day_field(label: str, value: str = "") -> ui.input:
    return ui.input(label, value=value).props("type=date stack-label")


def fraction(percent: float | None) -> float | None:
    return None if percent is None else percent / 100


def points(percent: float | None, decimals: int = 2, *, signed: bool = False) -> str:
    """For a figure that is in percent already."""
    return f.percent(fraction(percent), decimals, signed=signed)


def change(value: float | None, decimals: int = 2) -> ui.element:
    """A fraction, in the colour of its direction."""
    return kit.text(f.percent(value, decimals, signed=True), f.direction(value))


def span(low: object, high: object) -> str:
    return t("{low} to {high}", low=low, high=high)


def interval_bar(
    point: float, interval: Sequence[float], scale: tuple[float, float], mark: float
) -> None:
    """An estimate within its interval, against a mark. The same figures stand beside it."""
    least, most = scale
    places = {"point": point, "low": interval[0], "high": interval[1], "mark": mark}
    shares = {name: (value - least) / (most - least or 1) for name, value in places.items()}
    with kit.box("gd-score-interval", aria_hidden="true") as bar:
        kit.box()
    bar.style("; ".join(f"--{name}: {share:.1%}" for name, share in shares.items()))


def notes(lines: Iterable[str]) -> None:
    if lines := list(lines):
        with kit.box("gd-score-notes gd-small gd-muted", "ul"):
            for line in lines:
                kit.text(kit.for_a_page(line), tag="li")


def folded(title: str) -> ui.element:
    """Enter it to add what opens."""
    with kit.box("gd-score-folded", "details") as whole:
        kit.text(title, tag="summary")
    return whole


class Pages:
    """A page of rows, newest first. Its buttons outlast the rows, so the focus stays on them."""

    def __init__(
        self,
        rows: list[Data],
        total: int,
        size: int,
        read: Callable[[int], Awaitable[list[Data]]],
        draw: Callable[[list[Data]], object],
    ) -> None:
        self._total, self._size, self._read, self._draw = total, size, read, draw
        self._offset = 0
        self._body = kit.box()
        with kit.row("gd-score-pager gd-end").set_visibility(total > size):
            self._place = kit.text("", "gd-small gd-muted gd-grow").props("role=status")
            turn = partial(kit.button, repeats=True)
            self._newer = turn(t("Newer"), partial(self._turn, -size), icon="chevron_left")
            self._older = turn(t("Older"), partial(self._turn, size))
            self._older.props("icon-right=o_chevron_right")
        self._show(rows)

    async def _turn(self, step: int) -> None:
        if 0 <= (offset := self._offset + step) < self._total:
            rows = await self._read(offset)
            self._offset = offset
            self._show(rows)

    def _show(self, rows: list[Data]) -> None:
        first, last = self._offset + 1, self._offset + len(rows)
        self._place.text = t("{first}–{last} of {n}", first=first, last=last, n=f"{self._total:,}")
        self._newer.set_enabled(self._offset > 0)
        self._older.set_enabled(last < self._total)
        with self._body.clear():
            self._draw(rows)


def in_queue(place: int | None) -> str:
    return t("Waiting for a worker: number {n} in the queue.", n=place or 1)
