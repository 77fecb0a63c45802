"""Tools that write charts and reports."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired, cast

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from glassdesk.core.errors import InvalidRequest
from glassdesk.core.markup import inert
from glassdesk.core.text import one_line
from glassdesk.lab.files import save_as, save_chart
from glassdesk.tools.answers import About, Answer, Symbol, about, few_digits, identify, stamp
from glassdesk.tools.bars import Period, days_of
from glassdesk.tools.definition import ToolContext, tool
from glassdesk.tools.report_files import file_stem, last_part, report_body

if TYPE_CHECKING:
    from glassdesk.charts.series import Series

MOST_SYMBOLS, MOST_CHARTS, LONGEST_REPORT = 8, 20, 200_000
_FICTIONAL = "> Fictional demo market: these companies and all of their data are invented."


def _as_list(value: Any) -> Any:
    """Small models send "NVDA, AMD"."""
    if not isinstance(value, str):
        return value
    return [name for part in value.split(",") if (name := part.strip(" []'\""))]


Language = Literal["en", "zh"]
File = Annotated[str, Field(description="An absolute path")]


class Change(TypedDict):
    currency: str | None
    start_close: float
    end_close: float
    change_pct: Annotated[float, Field(description="From the close of `start` to that of `end`")]
    adjusted_for: Literal["splits", "splits and dividends"]
    source: str


class Drawn(TypedDict):
    path: File
    start: str
    end: str


class Chart(About, Drawn, Change):
    pass


class Compared(Change):
    symbol: str
    name: str | None


class Comparison(Answer, Drawn):
    returns: Annotated[list[Compared], Field(description="Over the days they share, best first")]
    warning: NotRequired[Annotated[str, Field(description="Set when one symbol cut the span")]]


class Saved(Answer):
    path: File
    charts: Annotated[list[str], Field(description="The charts that it embeds")]
    warning: NotRequired[Annotated[str, Field(description="Set when an image was left out")]]


@tool("reports")
def create_chart(
    context: ToolContext,
    symbol: Symbol,
    period: Period = "6mo",
    start: date | None = None,
    end: date | None = None,
    lang: Language = "en",
    red_up: Annotated[bool | None, Field(description="Default: only for A-shares in zh")] = None,
) -> Chart:
    """Draw one symbol's daily prices and volume as a PNG file, and give its price change."""
    from glassdesk.charts.prices import is_red_up, price_chart

    series = _read(context, symbol, period, start, end)
    red = is_red_up(series.instrument, lang) if red_up is None else red_up
    asked = (period, start, end, lang, red)
    drawn = _drawn(context, [series], asked, lambda: price_chart(series, lang, red_up=red))
    latest = None if end else series.day(-1)
    return {**about(context.view, series.instrument, latest), **drawn, **_change(series)}


@tool("reports")
def create_comparison(
    context: ToolContext,
    symbols: Annotated[
        list[Symbol], Field(min_length=2, max_length=MOST_SYMBOLS), BeforeValidator(_as_list)
    ],
    period: Period = "6mo",
    start: date | None = None,
    end: date | None = None,
    lang: Language = "en",
) -> Comparison:
    """Draw several symbols' price changes in one PNG file, and give each one's change over the
    days that they share."""
    from glassdesk.charts.prices import comparison_chart
    from glassdesk.charts.series import on_common_days

    read = (_read(context, symbol, period, start, end) for symbol in symbols)
    whole = list({series.instrument.symbol: series for series in read}.values())
    if len(whole) < 2:
        raise InvalidRequest("Those are all one symbol. Name another, or use create_chart.")
    several = on_common_days(whole)
    asked = (period, start, end, lang)
    answer = {
        **_drawn(context, several, asked, lambda: comparison_chart(several, lang)),
        "returns": [
            {"symbol": one.instrument.symbol, "name": one.instrument.name, **_change(one)}
            for one in sorted(several, key=lambda one: -one.change_pct)
        ],
        **stamp(context.view, several[0].instrument.symbol),
    }
    if max(len(one.days) for one in whole) > 1.1 * len(several[0].days) + 2:
        answer["warning"] = "Some days lack a price for one symbol, and are left out for all."
    return cast(Comparison, answer)


@tool("reports")
def save_report(
    context: ToolContext,
    title: Annotated[str, Field(min_length=1, max_length=200)],
    content: Annotated[str, Field(min_length=1, max_length=LONGEST_REPORT, description="Markdown")],
    file_name: Annotated[str, Field(max_length=200, description="Default: from the title")] = "",
    charts: Annotated[
        Sequence[Annotated[str, Field(max_length=1000)]],
        Field(max_length=MOST_CHARTS, description="Files from the chart tools, to embed"),
        BeforeValidator(_as_list),
    ] = (),
) -> Saved:
    """Save a report as a new Markdown file. Its only images can be charts made here."""
    outputs = _outputs(context)
    body, embedded, refused = report_body(content, charts, outputs / "charts")
    heading = f"# {inert(one_line(title.lstrip('# ')))}"
    parts = [heading, *[_FICTIONAL] * context.view.fictional, body.removeprefix(f"{heading}\n")]
    wanted = re.sub(r"(?i)\.(md|markdown|txt)$", "", last_part(file_name))
    stem = file_stem(wanted) or file_stem(title.lower()) or "report"
    text = "\n\n".join(part.strip() for part in parts) + "\n"
    answer = {
        "path": save_as(outputs / "reports", f"{stem}.md", text),
        "charts": embedded,
        **stamp(context.view),
    }
    if refused:
        answer["warning"] = f"Left out, as no chart made here: {', '.join(refused[:5])}."
    return cast(Saved, answer)


def _outputs(context: ToolContext) -> Path:
    if context.outputs is None:
        raise InvalidRequest("This caller has no folder for files, so none can be written.")
    return context.outputs


def _read(
    context: ToolContext, symbol: str, period: Period, start: date | None, end: date | None
) -> "Series":
    from glassdesk.charts.series import read_series

    instrument = identify(context.view, symbol)
    today = context.view.now(instrument.symbol).date()
    return read_series(context.view, instrument, *days_of(period, start, end, today))


def _drawn(
    context: ToolContext, several: Sequence["Series"], asked: object, draw: Callable[[], bytes]
) -> Drawn:
    shows = b"".join(one.fingerprint() for one in several)
    name = file_stem("-vs-".join(one.instrument.symbol for one in several))
    return {
        "path": save_chart(_outputs(context) / "charts", name, shows + repr(asked).encode(), draw),
        "start": several[0].day(0).isoformat(),
        "end": several[0].day(-1).isoformat(),
    }


def _change(series: "Series") -> Change:
    return {
        "currency": series.instrument.currency,
        "start_close": few_digits(float(series.close[0])),
        "end_close": few_digits(float(series.close[-1])),
        "change_pct": series.change_pct,
        "adjusted_for": "splits and dividends" if series.with_dividends else "splits",
        "source": series.source,
    }
