"""The track record of a store with many analyses, against loading those analyses."""

import asyncio
import gc
import random
import sys
import tempfile
import time
from datetime import datetime, timedelta

from sqlalchemy import select

from benchmarks.targets import Targets
from glassdesk.app import App
from glassdesk.core.markets import US
from glassdesk.research.record.calls import read_calls
from glassdesk.research.request import Options
from glassdesk.settings import Settings
from glassdesk.store.run_tables import runs
from glassdesk.store.runs import insert_run

RUNS = 10_000


def fill(app, count):
    """Copies of one real analysis, whose summaries are spread over companies and two years."""
    symbols, dice = app.view().symbols(US), random.Random(1)
    request = app.analysis_request(symbols[0], Options(model="rules"))
    run = app.runs.get(asyncio.run(app.research.analyze(request))["run_id"])
    last = datetime.fromisoformat(run.summary["as_of"])
    with app.store.write() as connection:
        for _ in range(count - 1):
            summary = run.summary | {
                "symbol": dice.choice(symbols),
                "as_of": last - timedelta(dice.randrange(730)),
                "action": dice.choice(("buy", "hold", "sell")),
                "confidence": dice.uniform(0.4, 0.9),
            }
            insert_run(connection, run.kind, summary["symbol"], run.inputs, summary, run.status)
        connection.execute(runs.update().values(result=run.result))
    return symbols[0]


def timed(work):
    """The best of three."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        found = work()
        times.append(time.perf_counter() - start)
    return found, min(times)


def load_all(app):
    with app.store.read() as connection:
        return sum(1 for _ in connection.execute(select(runs.c.result)))


def main(count):
    gc.set_threshold(50_000)  # as the command does
    targets = Targets()
    with tempfile.TemporaryDirectory() as home:
        app = App(Settings({"the benchmark": {"GLASSDESK_HOME": home}})).demo()
        symbol = fill(app, count)
        record, whole = timed(app.record)
        _, page = timed(lambda: app.record(limit=30))
        _, one = timed(lambda: read_calls(app.store, symbol))
        _, loading = timed(lambda: load_all(app))
        app.store.close()
    targets.exactly("calls listed", record["total"], count)
    targets.note("calls scored", record["hindsight"]["scored"])
    targets.note("the whole record", whole, " s")
    targets.note("its statistics and 30 calls", page, " s")
    targets.note("one company's calls, as each analysis reads them", one, " s")
    targets.at_most("the whole record over loading every result", whole / loading, 0.25)
    targets.finish()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else RUNS)
