"""Two homes on one PostgreSQL database, which share no file to lock."""

from contextlib import closing

import pytest

from glassdesk.store.database import Store
from glassdesk.trading import audit
from glassdesk.trading.live.courier import Courier
from tests.support.brokers.desk import Rig
from tests.support.postgres import only_postgres

pytestmark = only_postgres


@pytest.fixture
def rigs(database, store, tmp_path):
    with closing(Store(tmp_path / "elsewhere" / "glassdesk.db", database.url)) as far:
        here = Rig(store)
        yield here, Rig(far, here.at)


def at_step(rig, step, act):
    def hook(name):
        if name == step:
            rig.at.step = lambda name: None
            act()

    rig.at.step = hook


def fills(rig):
    return sum(entry["event"] == "fill" for entry in audit.newest(rig.store, 100))


def test_an_order_on_its_way_is_left_alone_by_another_machine(rigs):
    here, there = rigs
    seen = []
    at_step(here, "before place", lambda: seen.extend(there.desk.reconcile()))
    assert here.order()["status"] == "filled"
    assert [order["status"] for order in seen] == ["sending"]


def test_a_fill_that_both_see_after_a_restart_is_recorded_once(rigs, postgres):
    here, there = rigs
    seen = []
    at_step(here, "after place", lambda: (postgres.restart(), seen.extend(there.desk.reconcile())))
    assert here.order()["status"] == seen[0]["status"] == "filled"
    assert (fills(here), len(here.exchange.received)) == (1, 1)


def end_claims(postgres):
    postgres.run(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE locktype = 'advisory'"
    )


@pytest.mark.parametrize("fault", [None, "hang_after"])
def test_an_order_that_was_given_up_and_arrives_late_still_counts(rigs, postgres, fault):
    here, there = rigs
    seen = []

    def give_up():
        end_claims(postgres)
        there.desk.reconcile()
        there.wait(3600)
        seen.extend(there.desk.reconcile())

    here.exchange.fail("place", fault)
    at_step(here, "before place", give_up)
    assert (here.order()["status"], seen[0]["status"]) == ("filled", "failed")
    assert ([order["status"] for order in there.desk.orders()], fills(here)) == (["filled"], 1)


def test_an_order_whose_claim_is_lost_is_not_sent(rigs, postgres, monkeypatch):
    here, _ = rigs
    send = Courier.send
    monkeypatch.setattr(Courier, "send", lambda *given: end_claims(postgres) or send(*given))
    answer = here.order()
    assert (answer["code"], answer["status"]) == ("store_unavailable", "failed")
    assert (here.exchange.received, here.desk.unsettled()) == ([], [])
