"""Throughput with 1, 2 and 4 workers against a model of fixed latency, and a worker's memory."""

import argparse
import statistics
import tempfile
import time
from contextlib import contextmanager

import psutil

from benchmarks.targets import Targets
from glassdesk.app import App
from glassdesk.market.demo.build import DEMO_CLOCK, build_demo_market
from glassdesk.research.request import Options
from glassdesk.settings import Settings
from tests.support.desk import play_role
from tests.support.fleet import Fleet, running_postgres, until
from tests.support.model_endpoint import ModelEndpoint

PER_WORKER = 2
ROUNDS = 4
BATCH = 50


class Desk:
    """Default analyses of a demo company: fifteen model calls, ten deep."""

    def __init__(self, app, fleet, endpoint):
        self.app, self.fleet, self.endpoint = app, fleet, endpoint
        self.workers = []

    def grow_to(self, count):
        new = [self.fleet.start() for _ in range(count - len(self.workers))]
        for process in new:
            self.fleet.ready(process)
        self.workers += [psutil.Process(process.pid) for process in new]

    def play(self, count):
        """Seconds from the first request until the last job has ended."""
        began = time.monotonic()
        ids = [self.app.start_analysis("QUILLON", Options()) for _ in range(count)]
        for run_id in ids:
            while self.app.runs.status(run_id) in ("queued", "running"):
                time.sleep(0.1)
            assert self.app.runs.status(run_id) == "completed", self.app.runs.get(run_id).result
        seconds = time.monotonic() - began
        until(lambda: not self.app.jobs.overview()["running"])
        for kept in (self.endpoint.requests, self.endpoint.headers):
            kept.clear()
        return seconds

    def cpu_seconds(self):
        return sum(sum(worker.cpu_times()[:2]) for worker in self.workers)


@contextmanager
def open_desk(url, latency):
    with tempfile.TemporaryDirectory() as folder, ModelEndpoint(play_role, latency) as endpoint:
        settings = {
            "GLASSDESK_HOME": folder,
            "GLASSDESK_DATABASE_URL": url or "",
            "GLASSDESK_OFFLINE": "true",
            "GLASSDESK_CLOCK": str(DEMO_CLOCK.pin),
            "GLASSDESK_START_WORKER": "false",
            "OPENAI_BASE_URL": endpoint.url,
            "MODEL_NAME": "scripted",
            "MAX_CONCURRENT_ANALYSIS": "100",
            "MAX_JOBS_PER_WORKER": str(PER_WORKER),
        }
        app = App(Settings({"the benchmark": settings}))
        build_demo_market(app.store)
        with Fleet(folder, settings) as fleet:
            yield Desk(app, fleet, endpoint)
        app.store.close()


def throughput(targets, name, url, latency):
    rates = {}
    with open_desk(url, latency) as desk:
        for workers in (1, 2, 4):
            desk.grow_to(workers)
            desk.play(workers * PER_WORKER)  # each loads its libraries
            count, cpu = workers * PER_WORKER * ROUNDS, desk.cpu_seconds()
            rates[workers] = count / desk.play(count) * 60
            targets.note(f"{name}, {workers} at work, analyses a minute", rates[workers])
        targets.note(f"{name}, workers' CPU an analysis", (desk.cpu_seconds() - cpu) / count, " s")
    targets.note(f"{name}, 2 workers against 1", rates[2] / rates[1], "x")
    targets.at_least(f"{name}, 4 workers against 1", rates[4] / rates[1], 3, "x")


def memory(targets, url, jobs):
    sizes = []
    with open_desk(url, 0) as desk:
        desk.grow_to(1)
        for _ in range(jobs // BATCH):
            desk.play(BATCH)
            sizes.append(desk.workers[0].memory_info().rss / 1e6)
        threads = desk.workers[0].num_threads()
    print(f"  a worker's MB after each {BATCH} jobs: {' '.join(f'{size:.0f}' for size in sizes)}")
    fifth = max(1, len(sizes) // 5)
    early, late = statistics.median(sizes[:fifth]), statistics.median(sizes[-fifth:])
    targets.at_most(f"memory, last fifth of {jobs} jobs against the first", late / early, 1.1, "x")
    targets.at_most("threads at the end", threads, 30)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=0.5, help="seconds a model call")
    parser.add_argument("--jobs", type=int, default=1000, help="for the memory")
    parser.add_argument("--only", choices=["throughput", "memory"])
    options = parser.parse_args()
    targets = Targets()
    with running_postgres() as server:
        if options.only != "memory":
            throughput(targets, "PostgreSQL", server.fresh_url(), options.latency)
            throughput(targets, "SQLite", None, options.latency)
        if options.only != "throughput":
            memory(targets, server.fresh_url(), options.jobs)
    targets.finish()


if __name__ == "__main__":
    main()
