"""CPU time of one durable paper order, through the tool, in an account with ten holdings."""

import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from sqlalchemy import func, insert, select

from benchmarks.targets import Targets
from glassdesk.app import App
from glassdesk.core.clock import utc_now
from glassdesk.core.markets import US
from glassdesk.core.records import QUOTE, Bar, Basis, Batch, Dividend, PriceSeries, Snapshot
from glassdesk.market.calendars import calendar_of
from glassdesk.market.ingest import ingest
from glassdesk.settings import Settings
from glassdesk.store.trading_tables import ledger, orders
from glassdesk.tools.catalogue import find_tool
from glassdesk.trading import audit
from glassdesk.trading.records import Records

SYMBOLS = [f"CO{letter}" for letter in "ABCDEFGHIJ"]
EARLIER_ORDERS, ROUNDS = 100_000, 200
TODAY = US.day_of(utc_now())
SESSIONS = calendar_of(US).sessions(TODAY - timedelta(730), TODAY)


class Trader:
    def __init__(self, home, clock):
        settings = {"GLASSDESK_HOME": str(home), "GLASSDESK_OFFLINE": "true"}
        settings |= dict.fromkeys(
            ("RATE_LIMIT_DEFAULT_PER_MIN", "RISK_MAX_ORDERS_PER_DAY"), "999999"
        )
        self.app, self.clock, self.sent = App(Settings({"the benchmark": settings})), clock, 0
        bars = [Bar(day, 100, 100, 100, 100, 1e6) for day in SESSIONS]
        batch = Batch("invented", [PriceSeries(symbol, bars, Basis.TRADED) for symbol in SYMBOLS])
        batch.dividends = [Dividend(s, day, 0.25) for s in SYMBOLS for day in SESSIONS[::63]]
        ingest(self.app.store, [batch])
        self.new_quotes()
        self.call("deposit_paper_funds", asset="USD", amount=1_000_000)
        for _ in range(2 * len(SYMBOLS)):
            self.buy()

    def new_quotes(self):
        now = utc_now()
        quotes = [Snapshot(s, QUOTE, now, {"price": 100, "time": now.isoformat()}) for s in SYMBOLS]
        ingest(self.app.store, [Batch("invented", snapshots=quotes)])

    def call(self, tool, **arguments):
        answer = find_tool(tool).call(self.app.tool_context(self.clock), arguments)
        if not answer["ok"]:
            raise SystemExit(answer["error"]["message"])

    def buy(self):
        """A buy meets every rule, so it costs more than a sale. Returns milliseconds of CPU."""
        self.sent += 1
        order = {"symbol": SYMBOLS[self.sent % len(SYMBOLS)], "side": "buy", "amount": 1}
        started = time.process_time()
        self.call("place_market_order", **order, client_order_id=f"sent-{self.sent}")
        return (time.process_time() - started) * 1000

    def age(self):
        """Repeats one real round trip at one price, so the ledger still sums to the book."""
        for side in ("buy", "sell"):
            self.call("place_market_order", symbol=SYMBOLS[0], side=side, amount=1)
        events = [_without(entry, "seq", "hash") for entry in audit.newest(self.app.store, 4)[::-1]]
        with self.app.store.write() as connection:
            for table in (orders, ledger):
                newest = connection.execute(select(table).order_by(table.c.seq.desc()).limit(2))
                pair = [_without(row._asdict(), "seq") for row in newest][::-1]
                for first in range(0, EARLIER_ORDERS, 10_000):
                    ids = {n: f"{n:016x}" for n in range(first, first + 10_000)}
                    named = ("order_id", "client_order_id", "claimed_id")
                    keys = [key for key in named if key in pair[0]]
                    rows = [pair[n % 2] | dict.fromkeys(keys, id_) for n, id_ in ids.items()]
                    connection.execute(insert(table), rows)
            for _ in range(10):
                audit.append(connection, events * (EARLIER_ORDERS // 20))
            records = Records(connection, "paper")
            summed = sum(entry.cash for entry in records.entries())
            assert summed == records.book().cash("USD")
            return connection.scalar(select(func.count()).select_from(orders))


def _without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


def in_turn(traders, before=lambda trader: None):
    """Each one's times. They take turns, so that a busy machine slows all of them alike."""
    times = [[] for _ in traders]
    for _ in range(ROUNDS):
        for trader, taken in zip(traders, times, strict=True):
            before(trader)
            taken.append(trader.buy())
    return times


def main(folder):
    targets = Targets()
    pinned = Trader(folder / "pinned", str(SESSIONS[-2]))
    live, aged = Trader(folder / "live", None), Trader(folder / "aged", None)
    targets.at_least("orders in the old account", aged.age() / 1000, 100, "k")
    times = in_turn([pinned, live, aged])
    for name, taken in zip(
        ("pinned clock", "live clock", "live clock, old account"), times, strict=True
    ):
        targets.at_most(f"mean order, {name}", statistics.mean(taken), 8, " ms")
    slowdown = statistics.median(times[2]) / statistics.median(times[1])
    targets.at_most("old account against new, medians", slowdown, 1.1, "×")
    (cold,) = in_turn([live], Trader.new_quotes)
    targets.note("mean order that must first read ten new prices", statistics.mean(cold), " ms")
    audit.verify(aged.app.store)
    for trader in (pinned, live, aged):
        trader.app.store.close()
    return targets


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measured = main(Path(scratch))
    measured.finish()
