"""Random histories, held against a model in exact fractions that shares no code with the desk."""

import shutil
from collections import Counter
from datetime import timedelta
from fractions import Fraction
from itertools import count

from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.records import Dividend, Split
from glassdesk.trading import audit
from tests.support.trading import MONDAY, Floor

DAYS = [MONDAY + timedelta(n) for n in range(12) if n % 7 < 5]
CLOSES = {
    "ACME": (100, 120, 60, 55, 44, 46, 60, 61, 50, 64),
    "BOLT": (50, 40, 52, 60, 50, 58, 40, 44, 60, 60),
}
SPLIT_DAY, DIVIDEND_DAY = 2, 3  # ACME two for one; BOLT pays a dollar
ORDER, POSITION, ORDERS_A_DAY = Fraction(40, 100), Fraction(60, 100), 5
LIMITS = {
    "RISK_MAX_ORDER_PCT": "40",
    "RISK_MAX_POSITION_PCT": "60",
    "RISK_MAX_ORDERS_PER_DAY": "5",
}


class Model:
    def __init__(self):
        self.day, self.cash, self.held = 0, Fraction(10_000), Counter()
        self.growth = self.peak = self.day_start = Fraction(1)
        self.waiting, self.counted = {}, 0

    def price(self, symbol):
        return CLOSES[symbol][self.day]

    def equity(self):
        return self.cash + sum(shares * self.price(symbol) for symbol, shares in self.held.items())

    def next_day(self):
        before, self.day_start, self.counted = self.equity(), self.growth, 0
        self.day += 1
        self.held["ACME"] *= 2 if self.day == SPLIT_DAY else 1
        self.cash += self.held["BOLT"] * (self.day == DIVIDEND_DAY)
        self.growth *= self.equity() / before
        self.peak = max(self.peak, self.growth)

    def broken(self, symbol, side, shares, counted):
        if side == "sell":
            return {"shares"} if shares > self.held[symbol] else set()
        price, halved = self.price(symbol), symbol == "ACME" and self.day >= SPLIT_DAY
        last_four = [
            Fraction(CLOSES[symbol][max(day, 0)], 2 if halved and day < SPLIT_DAY else 1)
            for day in range(self.day - 3, self.day + 1)
        ]
        buys = [(name, n) for name, way, n, _ in self.waiting.values() if way == "buy"]
        exposed = self.held[symbol] + shares + sum(n for name, n in buys if name == symbol)
        checks = {
            "falling_knife": price == min(last_four) and 100 * price <= 85 * max(last_four),
            "drawdown": 10 * self.growth <= 9 * self.peak,
            "daily_loss": 20 * self.growth <= 19 * self.day_start,
            "daily_orders": counted >= ORDERS_A_DAY,
            "order_size": shares * price > ORDER * self.equity(),
            "position_size": exposed * price > POSITION * self.equity(),
            "cash": shares * price > self.cash - sum(n * self.price(name) for name, n in buys),
        }
        return {name for name, hit in checks.items() if hit}

    def fill(self, symbol, side, shares):
        signed = shares if side == "buy" else -shares
        self.held[symbol] += signed
        self.cash -= signed * self.price(symbol)


class Trading(RuleBasedStateMachine):
    def __init__(self, home, seen):
        super().__init__()
        self.floor = Floor(GLASSDESK_HOME=str(home), **LIMITS)
        self.model, self.seen, self.sent = Model(), seen, []

    def outcome(self, act, expected):
        try:
            answer, broken = act(), set()
        except GlassdeskError as error:
            answer, broken = None, set(error.data.get("rules_broken") or [error.data["rule"]])
        assert broken == expected
        self.seen.update(broken)
        return answer

    @rule(
        symbol=st.sampled_from(sorted(CLOSES)),
        side=st.sampled_from(["buy", "buy", "buy", "sell"]),
        percent=st.sampled_from([30, 39, 40, 25, 2, 41]),
        waits=st.sampled_from([False, False, True]),
    )
    def order(self, symbol, side, percent, waits):
        model = self.model
        shares = Fraction(model.equity() * percent // model.price(symbol), 100)
        order = {"symbol": symbol, "side": side, "amount": float(shares)}
        order["client_order_id"] = str(len(self.sent))
        until = self.floor.desk.account.now() + timedelta(days=36_500) if waits else None
        expected = model.broken(symbol, side, shares, model.counted)
        if answer := self.outcome(
            lambda: self.floor.desk.place(order, "t", hold_until=until), expected
        ):
            model.counted += 1
            self.sent.append(None if waits else order)
            if waits:
                model.waiting[answer["request_id"]] = (symbol, side, shares, model.day)
            else:
                model.fill(symbol, side, shares)

    @precondition(lambda self: self.model.waiting)
    @rule(approve=st.sampled_from([True, True, False]))
    def decide(self, approve):
        model, desk = self.model, self.floor.desk
        request_id = next(iter(model.waiting))
        symbol, side, shares, day = model.waiting.pop(request_id)
        if not approve:
            desk.reject(request_id, None, "t")
            return
        expected = model.broken(symbol, side, shares, model.counted - (day == model.day))
        if symbol == "ACME" and day < SPLIT_DAY <= model.day:
            expected = {"split"}
        if self.outcome(lambda: desk.approve(request_id, None, "t"), expected):
            model.fill(symbol, side, shares)
            model.counted += day != model.day
            self.seen["approved"] += 1

    @precondition(lambda self: any(self.sent))
    @rule()
    def send_again(self):
        assert self.floor.desk.place(next(filter(None, self.sent)), "t")["duplicate"]

    @rule(amount=st.integers(1, 5000))
    def deposit(self, amount):
        self.floor.deposit(amount)
        self.model.cash += amount

    @precondition(lambda self: self.model.day < len(DAYS) - 2 and self.sent)
    @rule(days=st.integers(1, 2))
    def wait(self, days):
        for _ in range(days):
            self.model.next_day()
        self.floor.at(DAYS[self.model.day])

    @invariant()
    def the_account_is_the_models(self):
        model, account = self.model, self.floor.desk.portfolio()
        assert account["cash"] == model.cash >= 0
        assert account["equity"] == model.equity()
        assert {p["symbol"]: p["amount"] for p in account["positions"]} == +model.held
        assert abs(Fraction(account["drawdown"]) - (1 - model.growth / model.peak)) < 1e-8
        profit = account["realized_pnl"] + account["unrealized_pnl"] + account["dividends"]
        assert account["equity"] == account["deposited"] + profit

    def teardown(self):
        book, entries = self.floor.desk.account.inspect(lambda r, _: (r.book(), r.entries()))
        assert sum(entry.cash for entry in entries) == book.cash("USD")
        for symbol in CLOSES:
            assert sum(e.shares for e in entries if e.symbol == symbol) == book.held(symbol)
        audit.verify(self.floor.app.store)
        self.floor.app.store.close()


def test_cash_positions_and_limits_stay_consistent(home, tmp_path):
    floor, seen, runs = Floor(), Counter(), count()
    for symbol, closes in CLOSES.items():
        floor.prices(symbol, *closes)
    floor.store(
        splits=[Split("ACME", DAYS[SPLIT_DAY], 2)],
        dividends=[Dividend("BOLT", DAYS[DIVIDEND_DAY], 1)],
    )
    floor.deposit(10_000)
    floor.app.store.close()
    met = {"approved", "cash", "position_size", "drawdown", "daily_loss", "falling_knife"}
    # Hypothesis also draws on constants in the loaded modules, so one seed's histories vary with
    # the code and the tests that ran before. Further seeds run until every rule has been met.
    for number in range(8):
        run_state_machine_as_test(
            seed(number)(lambda: Trading(shutil.copytree(home, tmp_path / str(next(runs))), seen)),
            settings=settings(max_examples=16, stateful_step_count=30),
        )
        if met <= set(seen):
            break
    assert met <= set(seen)
