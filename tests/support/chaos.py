"""Real workers play analyses and contests while they are killed and their database restarts."""

import math
import random
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from sqlalchemy import func, select

from glassdesk.agents.usage import MODEL_CALL
from glassdesk.app import App
from glassdesk.arena.config import load_config
from glassdesk.core.errors import StoreUnavailable
from glassdesk.research.request import Options
from glassdesk.settings import Settings
from glassdesk.store import job_tables
from glassdesk.store.journal import Journal
from glassdesk.store.trading_tables import orders
from tests.support import contests
from tests.support.desk import play_role, role_of
from tests.support.fleet import Fleet, until
from tests.support.model_endpoint import ModelEndpoint, tool_calls

TRADING_DAYS = 4


@dataclass
class Outcome:
    unfinished: int
    calls: int
    finished_calls_repeated: int
    calls_cut_off: int  # in flight when a worker was killed, and so made again
    calls_lost_otherwise: int
    orders: int
    wrong_accounts: int
    slowest_takeover: float
    jobs_taken_over: int


class Model:
    """Each job has a model name of its own, which tells whose call a request is."""

    def __init__(self):
        self.asked = defaultdict(list)

    def __call__(self, body):
        if body["model"].startswith("desk"):
            turn, reply = role_of(body), play_role(body)
        else:
            has_bought = bool(contests.answers_in(body))
            turn = f"{contests.label_of(body)} model/{1 + has_bought}"
            reply = "Done. <FINISH_SIGNAL>" if has_bought else tool_calls(contests.buy("AAA", 1))
        self.asked[body["model"], turn].append(time.time())
        return reply


def stock_market(store):
    prices = {"AAA": contests.bars([100] * 7), "BBB": contests.bars([50] * 7)}
    contests.add_prices(store, prices)


def run_chaos(folder, *, jobs, kills, seed, url=None, restart=None, latency=0.05, settings=None):
    """Three workers. With a `url` each has its own home, as if on a machine of its own."""
    chance, model = random.Random(seed), Model()
    with ModelEndpoint(model, latency) as endpoint:
        settings = {
            "GLASSDESK_HOME": str(folder / "home"),
            "GLASSDESK_DATABASE_URL": url or "",
            "GLASSDESK_OFFLINE": "true",
            "GLASSDESK_START_WORKER": "false",
            "OPENAI_BASE_URL": endpoint.url,
            "MAX_CONCURRENT_ANALYSIS": "6",
            "MAX_JOBS_PER_WORKER": "2",
        } | (settings or {})
        app = App(Settings({"the chaos run": settings}))
        stock_market(app.store)
        with Fleet(folder, settings) as fleet:

            def start():
                own = folder / f"machine-{len(fleet.started)}"
                return fleet.start(**({"GLASSDESK_HOME": str(own)} if url else {}))

            for _ in range(3):
                start()
            names = dict(_queue(app, folder, number) for number in range(jobs))
            # Each blow falls when a random share of the work is done, whatever the machine's pace.
            blows = ["kill"] * kills + ["restart"] * bool(restart)
            chance.shuffle(blows)
            shares = sorted(chance.uniform(0.02, 0.6 if jobs < 50 else 0.9) for _ in blows)
            watch = _Takeovers(app)
            for share, blow in zip(shares, blows, strict=True):
                until(lambda share=share: watch.left() <= jobs * (1 - share), 1800)
                if blow == "restart":
                    restart()
                elif victim := watch.choose_victim(chance):
                    fleet.kill(next(each for each in fleet.started if each.pid == victim["pid"]))
                    watch.killed(victim)
                    start()
            until(lambda: not watch.left(), 1800)
    outcome = _judged(app, names, model.asked, watch)
    app.store.close()
    return outcome


class _Takeovers:
    """Follows the queue, and times how long a killed worker's jobs stay with it."""

    def __init__(self, app):
        self.kill_times, self.waits = [], []
        self._app, self._dead, self._orphans = app, set(), {}

    def left(self):
        try:
            with self._app.store.read() as connection:
                count = connection.scalar(select(func.count()).select_from(job_tables.jobs))
                holds = job_tables.holds.c
                held = dict(connection.execute(select(holds.run_id, holds.holder_id)).all())
        except StoreUnavailable:
            return math.inf
        for run_id in [each for each in self._orphans if held.get(each) not in self._dead]:
            self.waits.append(time.time() - self._orphans.pop(run_id))
        return count

    def choose_victim(self, chance):
        while self.left():
            workers = self._app.jobs.overview()["workers"]
            if busy := [w for w in workers if w["runs"] and w["worker_id"] not in self._dead]:
                return chance.choice(busy)
            time.sleep(0.03)
        return None

    def killed(self, worker):
        self.kill_times.append(time.time())
        self._dead.add(worker["worker_id"])
        self._orphans |= dict.fromkeys(worker["runs"], time.time())


def _queue(app, folder, number):
    if number % 2:
        name = f"desk{number}"
        return app.start_analysis("AAA", Options(as_of="2025-10-21", model=name)), name
    name, logs = f"trader{number}", {"log_path": str(folder / "logs" / str(number))}
    path = Path(contests.write_config(name, path=folder / f"{name}.json", log_config=logs))
    return app.start_contest(load_config(path), path), name


def _judged(app, names, asked, watch):
    runs = [app.runs.get(run_id) for run_id in names]
    repeated = 0
    for run in runs:
        name = names[run.run_id]
        finished = Journal(app.store, run.run_id, replaying=True).entries(MODEL_CALL)
        turns = {turn for model, turn in asked if model == name}
        assert run.status != "completed" or turns == {_turn(run, each) for each in finished}
        for entry in finished:
            times = asked[name, _turn(run, entry)]
            repeated += sum(at > entry.recorded_at.timestamp() for at in times)
    again = [pair for times in asked.values() for pair in pairwise(times)]
    # A request can reach the model just after its sender has died.
    cut_off = sum(any(one - 1 < at < two for at in watch.kill_times) for one, two in again)
    with app.store.read() as connection:
        placed = connection.scalars(
            select(func.count(orders.c.seq)).group_by(orders.c.account_id)
        ).all()
    traders = [names[run.run_id] for run in runs if run.kind == "contest"]
    wrong = sum(count != TRADING_DAYS for count in placed) + abs(len(traders) - len(placed))
    return Outcome(
        unfinished=sum(run.status != "completed" for run in runs),
        calls=len(asked),
        finished_calls_repeated=repeated,
        calls_cut_off=cut_off,
        calls_lost_otherwise=len(again) - cut_off,
        orders=sum(placed),
        wrong_accounts=wrong,
        slowest_takeover=max(watch.waits, default=0),
        jobs_taken_over=len(watch.waits),
    )


def _turn(run, entry):
    return entry.step.replace("/", " ", 1) if run.kind == "contest" else entry.role
