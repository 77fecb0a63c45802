import threading
from pathlib import Path

import pytest

from glassdesk.core.clock import Clock
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.facts import Fact
from glassdesk.core.instruments import Instrument
from glassdesk.core.sourcing import Need
from glassdesk.market.baskets.collect import BASKETS, collect_facts
from glassdesk.market.baskets.swot import RULES, derive_swot
from glassdesk.market.view import MarketView
from tests.support.filings import at

ACME = Instrument("ACME")
EVERY_RULE = [rule for rules in RULES.values() for rule in rules]


def fired(**financials):
    swot = derive_swot({"financials": financials})
    return [point.rule for points in swot.values() for point in points]


def test_an_empty_store_fails_every_basket_and_makes_no_point(store):
    facts = collect_facts(at(store, "2025-06-02"), ACME, list(BASKETS))
    assert facts.sources_failed == list(BASKETS)
    assert not any(facts.swot.values())
    for rule in EVERY_RULE:
        basket, name = rule.metric.split(".")
        assert facts.metrics[basket][name].reason


def test_an_unknown_basket_is_refused(store):
    with pytest.raises(InvalidRequest, match="financials"):
        collect_facts(at(store, "2025-06-02"), ACME, ["gossip"])


def test_vendors_are_awaited_side_by_side(store):
    asked = {Need.FINANCIALS: threading.Event(), Need.NEWS: threading.Event()}

    class Rendezvous:
        def refresh(self, request):
            if request.need in asked:
                asked[request.need].set()
                assert all(event.wait(10) for event in asked.values())
            return "The vendor is down."

    facts = collect_facts(MarketView(store, Clock(), Rendezvous()), ACME)
    assert "The vendor is down." in facts.metrics["financials"]["revenue_ttm"].reason


@pytest.mark.parametrize(
    ("margin", "rules"),
    [(0.243, ["high_net_margin"]), (0.15, []), (0.02, ["thin_margin"]), (-0.1, ["loss"])],
)
def test_one_metric_makes_one_point(margin, rules):
    assert fired(net_margin=Fact(margin, "ratio")) == rules


def test_a_banks_leverage_and_a_stale_figure_make_no_point():
    assert fired(debt_to_equity=Fact(3.0, "multiple")) == ["high_debt"]
    assert fired(debt_to_equity=Fact(3.0, "multiple", parts={"bank": True})) == []
    assert fired(debt_to_equity=Fact(3.0, "multiple", note="Stale: from 2022.")) == []


def test_the_manual_states_every_rule():
    manual = (Path(__file__).parents[3] / "docs" / "facts.md").read_text(encoding="utf-8")
    for rule in EVERY_RULE:
        assert f"`{rule.id}` | `{rule.metric}` {rule.comparison} {rule.level:g} |" in manual
