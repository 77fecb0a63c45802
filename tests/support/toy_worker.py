"""A worker whose jobs do what their inputs say, so that it loads no desk.

`python -m tests.support.toy_worker` runs one in a process of its own.
"""

import asyncio
import json
import logging
import os
import time
from functools import partial
from pathlib import Path

from glassdesk.core.errors import InvalidRequest, StoreUnavailable
from glassdesk.core.threads import in_thread
from glassdesk.settings import Settings
from glassdesk.store.fence import RunTaken
from glassdesk.store.journal import Journal
from glassdesk.store.runs import Runs
from glassdesk.wiring.jobs import open_jobs
from glassdesk.wiring.store import open_store


def toy_jobs(settings):
    store = open_store(settings)
    return open_jobs(settings, store, dict.fromkeys(("toy", "brief"), partial(play, store)))


def queue(jobs, kind="toy", **inputs):
    return jobs.start(lambda: Runs(jobs.store).create(kind, "A toy", inputs, {}))


def steps_of(store, run_id):
    """Each finished step, and the process that did it."""
    return {entry.step: entry.payload for entry in Journal(store, run_id).entries()}


async def play(store, run_id):
    runs = Runs(store)
    with runs.hold(run_id):
        inputs = runs.get(run_id).inputs
        runs.update(run_id, status="running", result=None)
        steps = Journal(store, run_id).steps("toy")
        is_first_start = steps.find("before") is None
        steps.record("before", "step", os.getpid())
        if gate := inputs.get("gate"):
            await in_thread(partial(_pass, Path(gate), steps))
        match inputs.get("then"):
            case "die":
                os._exit(1)
            case "refuse":
                raise InvalidRequest("No such toy.")
            case "break":
                raise KeyError("wheel")
            case "exit":
                raise SystemExit(3)
            case "forget":
                return
            case "lose the database" if is_first_start:
                runs.update(
                    run_id, status="failed", result={"error": {"code": "store_unavailable"}}
                )
                await asyncio.sleep(0.2)
                return
            case "never find the database":
                raise StoreUnavailable("The database does not answer.")
        runs.update(run_id, status="completed", result={"pid": os.getpid()})


def _pass(gate, steps):
    """On a thread, which no cancelling stops: only the fence keeps it from writing."""
    while not gate.exists() and gate.parent.exists():
        time.sleep(0.02)
    try:
        steps.record(f"after-{os.getpid()}", "step", os.getpid())
    except RunTaken:
        gate.with_suffix(".refused").touch()
        raise


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    with toy_jobs(Settings.load()).working() as worker:
        print(json.dumps({"data": {"worker_id": worker.worker_id}}), flush=True)
        time.sleep(600)
