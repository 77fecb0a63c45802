"""Worker processes that a test or a benchmark starts, kills and follows."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from glassdesk.store.runs import Runs
from tests.support.cli import COMMAND
from tests.support.postgres import Server, find_programs

WORKER = (*COMMAND, "worker", "--json")


def until(condition, seconds=120):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.03)
    return value


def ended(store, run_id):
    """The run, once it is neither queued nor running."""

    def if_over():
        run = Runs(store).get(run_id)
        return run.status not in ("queued", "running") and run

    return until(if_over)


@contextmanager
def running_postgres():
    """For a benchmark, which has no fixtures."""
    programs = find_programs()
    if programs is None:
        raise SystemExit("This benchmark needs PostgreSQL's initdb and postgres.")
    server = Server(programs)
    try:
        server.create()
        yield server
    finally:
        server.remove()


class Fleet:
    """Ends the workers that it started, and no others."""

    def __init__(self, folder, settings=None, command=WORKER):
        self.folder, self._settings, self._command = Path(folder), settings or {}, command
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            self.kill(process)

    def start(self, **settings):
        with self._log(len(self.started)).open("wb") as log:
            process = subprocess.Popen(
                self._command,
                env=os.environ | self._settings | settings,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self.started.append(process)
        return process

    def ready(self, process):
        """Waits for its first line, and returns what that says."""
        line = process.stdout.readline()
        assert line, self.log_of(process)
        return json.loads(line)["data"]

    def kill(self, process):
        process.kill()
        process.wait()
        process.stdout.close()

    def log_of(self, process):
        return self._log(self.started.index(process)).read_text("utf-8", "replace")

    def _log(self, number):
        return self.folder / f"worker-{number}.log"
