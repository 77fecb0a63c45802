"""The research tools' way to the desk."""

from collections.abc import Callable

from glassdesk.core.clock import Clock
from glassdesk.market.view import MarketView
from glassdesk.research.counter import Counter, Queue
from glassdesk.research.request import AnalysisRequest, Options
from glassdesk.research.service import Research
from glassdesk.settings import Settings
from glassdesk.wiring.research import analysis_request


def research_counter(
    settings: Settings, view: MarketView, research: Research, open_queue: Callable[[], Queue]
) -> Counter:
    def request_for(query: str, options: Options, clock: Clock) -> AnalysisRequest:
        return analysis_request(query, options, settings, clock)

    return Counter(view, research, request_for, open_queue)
