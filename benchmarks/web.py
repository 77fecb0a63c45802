"""The web app in Chromium over a store of 10,000 runs, and `/api/health` on a busy server."""

import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median, quantiles

from benchmarks.record import RUNS, fill
from benchmarks.targets import Targets
from glassdesk.app import App
from glassdesk.settings import Settings
from tests.support.browser import Tab, chromium, demo_site

PAGES = (
    *("/", "/research", "/result", "/ask", "/history", "/portfolio", "/approvals"),
    *("/watchlist", "/arena", "/lab", "/record", "/settings"),
)
LOADS = 5
BUSY_SECONDS = 20
STRATEGY = Path(__file__).parents[1] / "examples/strategies/breakout.py"


def ready_times(site, targets):
    """From asking for a page until its socket is open, its data shows and its charts are drawn."""
    contest = site.http.get("/api/runs", params={"kind": "contest"}).json()["data"]["runs"][0]
    with chromium() as browser:
        tab, firsts = Tab(browser, site).sign_in(), {}
        for path in (*PAGES, "/history?q=QUILLON", f"/arena/{contest['run_id']}"):
            times = []
            for _ in range(1 + LOADS):
                started = time.perf_counter()
                tab.open(path)
                times.append(time.perf_counter() - started)
            firsts[path] = times[0]
            targets.at_most(f"{path} ready, median of {LOADS}", median(times[1:]), 1, " s")
        slowest = max(firsts, key=firsts.get)
        targets.note(
            f"slowest first load after the server's start ({slowest})", firsts[slowest], " s"
        )
        targets.exactly("console errors", len(tab.problems), 0)


def analyse(site):
    run_id = site.http.post("/api/runs", json={"query": "QUILLON"}).json()["data"]["run_id"]
    site.http.get(f"/api/runs/{run_id}/events")  # ends with the run
    return site.http.get(f"/api/runs/{run_id}").json()["data"]["status"] == "completed"


def stress(site):
    return site.tool("run_synthetic_stress_test", strategy_code=STRATEGY.read_text("utf-8"))["ok"]


def health_times(site, seconds):
    times, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        started = time.perf_counter()
        site.http.get("/api/health").raise_for_status()
        times.append(1000 * (time.perf_counter() - started))
        time.sleep(0.02)
    return times


def health_while_busy(site, targets):
    targets.note("health on the idle server, 95th percentile", p95(health_times(site, 3)), " ms")
    over, outcomes = threading.Event(), {analyse: [], stress: []}

    def repeat(work):
        while not over.is_set():
            outcomes[work].append(work(site))

    threads = [threading.Thread(target=repeat, args=(work,)) for work in outcomes]
    for thread in threads:
        thread.start()
    times = health_times(site, BUSY_SECONDS)
    over.set()
    for thread in threads:
        thread.join()
    targets.at_least("analyses meanwhile", sum(outcomes[analyse]), 1)
    targets.at_least("stress tests meanwhile", sum(outcomes[stress]), 1)
    targets.exactly("of which failed", sum(each.count(False) for each in outcomes.values()), 0)
    targets.at_most("health on the busy server, 95th percentile", p95(times), 100, " ms")


def p95(times):
    return quantiles(times, n=20)[-1]


def main(count):
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        app = App(Settings({"the benchmark": {"GLASSDESK_HOME": f"{folder}/home"}})).demo()
        fill(app, count)
        app.store.close()
        with demo_site(Path(folder)) as site:
            stored = site.http.get("/api/runs").json()["data"]["total"]
            targets.at_least("stored runs", stored, count)
            ready_times(site, targets)
            health_while_busy(site, targets)
    targets.finish()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else RUNS)
