"""Whatever fails and whenever, no order is sent twice and none is lost."""

import random
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy import event

from glassdesk.core.brokerage import BrokerError
from glassdesk.store.database import Store
from glassdesk.trading import audit
from glassdesk.trading.live.readings import LivePrices
from glassdesk.trading.policy import Limits
from tests.support.brokers.desk import Crash, MemoryBroker, Rig, outcome

SCHEDULES = 1000
POLICY = {"calls_a_minute": None, "limits": Limits(orders_a_day=10**6)}


class SteppedStore(Store):
    step = staticmethod(lambda name: None)

    @contextmanager
    def write(self, **options):
        with super().write(**options) as connection:
            yield connection
            self.step("before commit")
        self.step("after commit")


class Schedule(MemoryBroker):
    def __init__(self, seed, store, seen):
        self.dice = dice = random.Random(seed)
        can = {"ioc_market": dice.random() < 0.4, "finds_by_client_id": dice.random() < 0.6}
        super().__init__(account_id=f"seed {seed}", **can)
        self.rig, self.seen = Rig(store, self, approve_each=dice.random() < 0.15, **POLICY), seen
        self.client_id, self.delayed = f"order {seed}", []
        self.is_late = dice.random() < 0.12
        self.steps_to_crash = dice.choice([-1, dice.randint(1, 14)])
        self.fatal_step = dice.choice([None] * 12 + ["cancel", "after cancel"])
        self.step = store.step = self._step
        x = self.exchange
        x.fates.append(dice.choice(["fill", "fill", "partial", "partial", "rest", "reject", "odd"]))
        faults = [None, "hang", "hang_after", "5xx_after", "throttled"]
        x.fail("place", *dice.choices(faults, weights=[5, 1, 2, 2, 1]))
        x.fail("look_up", *["5xx"] * dice.choice([0, 0, 1, 5, 9]))
        x.fail("cancel", *dice.choices(["5xx", "hang_after"], k=dice.choice([0, 0, 1, 4])))

    def submit(self, ticket):
        if not self.is_late:
            return super().submit(ticket)
        self.delayed.append((self.rig.time + timedelta(seconds=self.dice.uniform(0, 50)), ticket))
        self.seen["late"] += 1
        raise BrokerError("No answer.")

    def _step(self, name):
        while self.delayed and self.delayed[0][0] <= self.rig.time:
            super().submit(self.delayed.pop(0)[1])
        for order in self.exchange.orders.values():
            if name == "cancel" and order.live and self.dice.random() < 0.3:
                self.exchange.fill(order, order.amount - order.filled)  # it beats the cancel
        if name not in ("account", "after account") and "clock" not in name:
            self.steps_to_crash -= "transfers" not in name
            if self.steps_to_crash == 0 or name == self.fatal_step:
                self.fatal_step = None
                self.steps_to_crash = self.dice.choice([-1, self.dice.randint(1, 8)])
                self.seen[f"crash at {name}"] += 1
                raise Crash

    def ask(self):
        answer = self.rig.order(client_order_id=self.client_id)
        if answer.get("status") == "pending_approval":
            return outcome(lambda: self.rig.desk.approve(answer["order_id"], None, "a person"))
        return answer

    def play(self):
        answers = []
        for _ in range(self.dice.randint(1, 2)):  # the caller retries, whatever it was told
            with suppress(Crash):
                answers.append(self.ask())
            self.rig.wait(self.dice.choice([0, 5, 70]))
        self.exchange.heal()
        self.steps_to_crash, self.fatal_step = -1, None
        for _ in range(2):
            self.rig.desk.reconcile()
            self.rig.wait(61)
        return answers


def test_no_order_is_sent_twice_and_none_is_lost(home, monkeypatch, caplog):
    store, seen = SteppedStore(home / "glassdesk.db"), Counter()
    store.close()
    if not store.shared:
        event.listen(store.engine, "connect", lambda db, _: db.execute("PRAGMA synchronous=OFF"))
    # The store holds no market data, and asking it takes most of an order's time.
    monkeypatch.setattr(LivePrices, "_history", lambda *_: None)
    monkeypatch.setattr(LivePrices, "actions", lambda *_: [])
    for seed in range(SCHEDULES):
        schedule = Schedule(seed, store, seen)
        answers, exchange, desk = schedule.play(), schedule.exchange, schedule.rig.desk
        order = desk.account.inspect(lambda r, _, s=schedule: r.order_with_client_id(s.client_id))
        traded = sum(each.filled for each in exchange.orders.values())

        assert len(exchange.received) <= 1, seed
        assert (order.filled_amount if order else 0) == traded, seed
        assert not desk.unsettled(), seed
        assert not schedule.delayed, seed
        assert not any(each.live for each in exchange.orders.values()), seed
        for answer in answers:
            if "code" in answer:
                assert traded == 0, seed
            elif answer["status"] != "unknown":
                assert answer["filled_amount"] == traded > 0, seed
            seen[f"answered {answer.get('code') or answer['status']}"] += 1
        seen[order.status.value if order else "no order"] += 1
        if order and order.status == "pending_approval":
            desk.reject(order.order_id, None, "a person")

    crashes = "before commit,after commit,before place,after place,look_up,cancel,after cancel"
    ends = ["filled", "partially_filled", "cancelled", "failed", "late", "answered unknown"]
    for case in (*ends, *(f"crash at {step}" for step in crashes.split(","))):
        assert seen[case] >= 5, (case, seen)
    assert not caplog.records  # no fault but those scheduled
    assert audit.verify(store).entries > SCHEDULES
    store.close()
