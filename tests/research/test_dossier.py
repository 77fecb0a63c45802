import pytest

from glassdesk.agents.figures.check import FigureChecker
from glassdesk.core.envelope import jsonable
from glassdesk.market.demo.build import DEMO_CLOCK
from glassdesk.market.demo.companies import companies
from glassdesk.market.view import MarketView
from glassdesk.research.dossier import Dossier, gather
from glassdesk.research.rules.scorecard import Scorecard
from tests.support.filings import add_real_filings, at
from tests.support.signals import demo_store


@pytest.mark.parametrize(
    ("symbol", "day", "scored"), [("JPM", "2026-03-02", False), ("AAPL", "2025-06-02", True)]
)
def test_a_banks_debt_to_equity_is_shown_but_not_scored(store, symbol, day, scored):
    add_real_filings(store, symbol)
    view = at(store, day)
    dossier = Dossier.from_json(jsonable(gather(view, view.instrument(symbol))))
    readings = Scorecard(dossier, 90, ["fundamentals_analyst"]).areas["business"].readings
    assert (dossier.metric("debt_to_equity").id in [r.evidence.id for r in readings]) == scored


def test_the_sentiments_sample_size_is_evidence():
    view = MarketView(demo_store(), DEMO_CLOCK)
    dossier = gather(view, view.instrument(companies()[0].symbol))
    tones = ("positive", "negative", "neutral")
    counted = sum(dossier.metric(f"{tone}_headlines").value for tone in tones)
    assert dossier.metric("sentiment.headlines_sample_size").value == counted
    [figure] = FigureChecker(dossier.evidence).check(f"The tone rests on {counted} headlines.")
    assert figure.verified
