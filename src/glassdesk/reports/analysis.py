"""An analysis as a document."""

from glassdesk.charts.prices import is_red_up
from glassdesk.market.view import MarketView
from glassdesk.reports import sections, sources, verdict
from glassdesk.reports.document import Document
from glassdesk.reports.first_page import first_page, instrument_of
from glassdesk.reports.words import Words
from glassdesk.research.result import Analysis

_BODY = (
    *(sections.decision, sections.samples, sections.discussion, sections.checks),
    *(sources.sources, sections.cost, sources.evidence),
)


def document_of(analysis: Analysis, view: MarketView) -> Document:
    """`view` is on the run's clock, and gives the chart its prices."""
    say = Words(analysis["lang"])
    fictional = say("report.fictional") * analysis["instrument"]["fictional"]
    return Document(
        lang=say.lang,
        title=say("report.title", company=verdict.company(analysis)),
        first_page=first_page(analysis, say, view),
        body=[block for section in _BODY for block in section(analysis, say)],
        footer=say.sentences(say("report.disclaimer"), fictional),
        red_up=is_red_up(instrument_of(analysis), say.lang),
    )
