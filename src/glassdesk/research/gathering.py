"""What code does before anyone speaks: it finds the company, and gathers the evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from glassdesk.agents.choice import RULES
from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.instruments import Instrument
from glassdesk.core.markets import Market
from glassdesk.market.resolve import resolution
from glassdesk.market.view import MarketView
from glassdesk.research import roster
from glassdesk.research.account import with_account
from glassdesk.research.dossier import Dossier, gather
from glassdesk.research.record.memory import with_earlier_calls
from glassdesk.research.request import AnalysisRequest
from glassdesk.research.rules.scorecard import with_scores
from glassdesk.store.database import Store
from glassdesk.trading.desk import OrderDesk


@dataclass(frozen=True)
class Gatherer:
    store: Store
    view_at: Callable[[Clock], MarketView]
    desk_at: Callable[[MarketView], OrderDesk]

    def resolve(self, request: AnalysisRequest) -> tuple[AnalysisRequest, Instrument]:
        instrument, doubts = resolution(self.view_at(Clock.parse(request.as_of)), request.query)
        request = request.model_copy(update={"notes": (*request.notes, *doubts)})
        return _live_unless_past(request, instrument.market), instrument

    def gather(
        self, request: AnalysisRequest, instrument: Instrument, *, may_use_outside: bool
    ) -> Dossier:
        view = self.view_at(Clock.parse(request.as_of)).fixed(instrument.market)
        dossier = gather(view, instrument)
        if not dossier.has_company_data and (view.clock.pinned or not may_use_outside):
            raise MarketDataError(
                f"There is nothing to research {instrument.label} with. {dossier.no_price_reason}",
                {"instrument": instrument},
            )
        if RULES in request.models():
            dossier = with_scores(dossier, request.horizon_days, request.roles)
        if request.sees_account and set(request.roles) & set(roster.SEE_THE_ACCOUNT):
            dossier = with_account(dossier, partial(self.desk_at, view))
        return with_earlier_calls(dossier, request, self.store, view)


def _live_unless_past(request: AnalysisRequest, market: Market) -> AnalysisRequest:
    """A pin that real time has not reached would only hide what the run is about to fetch."""
    real = utc_now()
    if request.as_of is None or Clock.parse(request.as_of).now(market) < real:
        return request
    note = f"{request.as_of} has not passed yet, so the run is as of the present."
    return request.model_copy(update={"as_of": None, "notes": (*request.notes, note)})
