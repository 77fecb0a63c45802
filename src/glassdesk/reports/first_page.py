"""The page for a reader who reads no other."""

from datetime import date, timedelta

from glassdesk.charts.prices import is_red_up, price_chart
from glassdesk.charts.series import read_series
from glassdesk.core.errors import GlassdeskError, MarketDataError
from glassdesk.core.formatting import format_value
from glassdesk.core.instruments import Instrument
from glassdesk.core.text import capitalised
from glassdesk.market.view import MarketView
from glassdesk.reports import document as d
from glassdesk.reports import verdict
from glassdesk.reports.highlights import both_sides, conditions, key_figures
from glassdesk.reports.turns import clipped, run_in
from glassdesk.reports.words import Words, literal
from glassdesk.research.result import Analysis
from glassdesk.research.wording import plans

_CHART_SPAN, _CHART_INCHES = timedelta(days=183), 3.9
_SUMMARY_ROOM = 520


def first_page(analysis: Analysis, say: Words, view: MarketView) -> list[d.Block]:
    summary = clipped(run_in(verdict.summary(analysis, say)), _SUMMARY_ROOM)
    terms = plans.terms(analysis["decision"], analysis["instrument"]["currency"], say)
    return [
        *verdict.masthead(analysis, say),
        verdict.verdict(analysis, say, [d.Paragraph(summary)] if summary else []),
        *verdict.cautions(analysis, say),
        *([d.Figures("", [d.Figure(*term) for term in terms.items()])] if terms else []),
        _chart(analysis, say, view),
        *_key_figures(analysis, say),
        *both_sides(analysis, say),
        *(d.Panels([panel]) for panel in conditions(analysis, say)),
    ]


def instrument_of(analysis: Analysis) -> Instrument:
    known = ("symbol", "name", "exchange", "currency", "fictional")
    return Instrument(**{name: analysis["instrument"][name] for name in known})


def _chart(analysis: Analysis, say: Words, view: MarketView) -> d.Block:
    decision, instrument = analysis["decision"], instrument_of(analysis)
    levels = {name: decision[name] for name in ("entry", "stop", "target") if decision[name]}
    last, red_up = date.fromisoformat(analysis["as_of"][:10]), is_red_up(instrument, say.lang)
    title = say("document.chart", symbol=instrument.symbol)
    try:
        series = read_series(view, instrument, last - _CHART_SPAN, last)
        png = price_chart(
            series, say.lang, red_up=red_up, levels=levels, height=_CHART_INCHES, title=title
        )
    except MarketDataError:
        return d.Paragraph(d.plain(say("document.no_prices")), "small")
    except GlassdeskError as error:
        reason = say.reason(str(error))
        return d.Paragraph(literal(say("document.no_chart", reason=reason), 400), "small")
    return d.Picture(png, title)


def _key_figures(analysis: Analysis, say: Words) -> list[d.Block]:
    figures = [
        d.Figure(
            capitalised(say.metric(item["name"])),
            format_value(item["value"], item["unit"], say.lang),
            f"{item['period_end'] or ''} [{item['id']}]".strip(),
        )
        for item in key_figures(analysis)
    ]
    return [d.Figures(say("document.key_figures"), figures)] if figures else []
