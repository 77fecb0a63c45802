"""Real processes on one account: racing each other, and killed in the middle of an order."""

import multiprocessing
import os
import signal
from collections import Counter
from itertools import count

import pytest
from sqlalchemy import event

from glassdesk.core.errors import GlassdeskError
from glassdesk.trading import audit
from tests.support.trading import Floor

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="a fresh interpreter a step is too slow"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning"),
]


@pytest.fixture
def floor(database, floor):
    """Every test here runs on both databases."""
    assert floor.app.store.url == database.url
    yield floor
    floor.app.store.close()


def started(floor, work):
    floor.app.store.close()  # a connection must not cross a fork
    process = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    process.start()
    return process


def race(floor, work):
    """What `work(floor, number)` lists in each of four processes, counted."""
    context = multiprocessing.get_context("fork")
    gate, results = context.Barrier(4), context.Queue()

    def run(number):
        gate.wait(60)
        results.put(work(floor, number))

    processes = [started(floor, lambda number=number: run(number)) for number in range(4)]
    outcomes = Counter(outcome for _ in processes for outcome in results.get(timeout=60))
    for process in processes:
        process.join()
    audit.verify(floor.app.store)
    return outcomes


def outcome(answer):
    if answer["ok"]:
        return "duplicate" if answer["data"].get("duplicate") else answer["data"]["status"]
    return answer["error"]["data"]["rule"]


@pytest.mark.parametrize(
    ("settings", "fills", "rule"),
    [
        ({}, 5, "position_size"),
        ({"RISK_MAX_ORDERS_PER_DAY": "3"}, 3, "daily_orders"),
        ({"RATE_LIMIT_DEFAULT_PER_MIN": "4"}, 4, "rate_limit"),
    ],
)
def test_four_processes_pass_no_limit(floor, settings, fills, rule):
    seen = race(Floor(**settings), lambda f, _: [outcome(f.order("buy", 40)) for _ in range(5)])
    assert seen == {"filled": fills, rule: 20 - fills}
    assert floor.held() == {"ACME": 40 * fills}


def test_four_processes_never_overspend(floor):
    symbols = ["AA", "BB", "CC", "DD"]
    for symbol in symbols:
        floor.prices(symbol, 100)
    seen = race(
        Floor(RISK_MAX_POSITION_PCT="100"),
        lambda f, n: [outcome(f.order("buy", 45, symbols[n])) for _ in range(10)],
    )
    assert seen == {"filled": 22, "cash": 18}
    assert floor.portfolio()["cash"] == 100_000 - 22 * 4500


def test_four_processes_trade_one_client_id_once(floor):
    seen = race(floor, lambda f, _: [outcome(f.order("buy", 1, client_order_id=n)) for n in "abc"])
    assert seen == {"filled": 3, "duplicate": 9}
    assert floor.held() == {"ACME": 3}


def approved(floor, request_id):
    try:
        return floor.desk.approve(request_id, None, "a person")["status"]
    except GlassdeskError as error:
        return error.code


def test_four_processes_fill_one_approval_once(floor):
    asking = Floor(EXECUTION_APPROVAL_MODE="approve_each")
    ids = [asking.trade("buy", 1)["request_id"] for _ in range(3)]
    seen = race(floor, lambda f, _: [approved(f, request_id) for request_id in ids])
    assert seen == {"filled": 3, "order_closed": 9}
    assert floor.held() == {"ACME": 3}


def killed_at(floor, step, act):
    """The steps are each SQL statement, the commit, and each return of a connection after it."""

    def work():
        steps = count(1)

        def maybe_die(*_):
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        for name in ("after_cursor_execute", "commit", "checkin"):
            event.listen(floor.app.store.engine, name, maybe_die)
        act()

    process = started(floor, work)
    process.join(60)
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def fills_on_record(floor):
    """The book, the ledger, the orders and the audit log must all tell the same number."""
    book, entries = floor.desk.account.inspect(lambda r, _: (r.book(), r.entries()))
    (fills,) = {
        book.held("ACME"),
        (100_000 - book.cash("USD")) / 100,
        sum(entry.shares for entry in entries),
        sum(order["status"] == "filled" for order in floor.desk.orders(500)),
        sum(entry["event"] == "fill" for entry in audit.newest(floor.app.store, 5000)),
    }
    return fills


@pytest.mark.parametrize("by_approval", [False, True])
def test_a_kill_at_any_step_loses_and_repeats_nothing(floor, by_approval):
    mode = "approve_each" if by_approval else "auto"
    floor, survived = Floor(EXECUTION_APPROVAL_MODE=mode, RATE_LIMIT_DEFAULT_PER_MIN="999"), []
    for step in count(1):
        request_id = by_approval and floor.trade("buy", 1)["request_id"]

        def act(step=step, request_id=request_id):
            if request_id:
                return approved(floor, request_id)
            return outcome(floor.order("buy", 1, client_order_id=str(step)))

        if not killed_at(floor, step, act):
            break
        survived.append(fills_on_record(floor) - (step - 1))
        assert (act() == "filled") == (not survived[-1])
        assert fills_on_record(floor) == step
    assert survived == sorted(survived)
    assert (survived.count(0) >= 10, survived[-1]) == (True, 1)
    audit.verify(floor.app.store)
