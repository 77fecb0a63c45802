"""`glassdesk worker`."""

import logging
import os
import signal
import threading
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli.output import AsJson, answer, console, fail, open_app, print_json, table
from glassdesk.core.envelope import success
from glassdesk.core.errors import GlassdeskError

if TYPE_CHECKING:
    from glassdesk.app import App

_SECONDS_TO_STOP = 15


def worker(
    until_idle: Annotated[
        bool, typer.Option("--until-idle", help="Exit when the queue is empty.")
    ] = False,
    status: Annotated[
        bool, typer.Option("--status", help="Show the workers and the queue, and do no work.")
    ] = False,
    detached: Annotated[str | None, typer.Option(hidden=True)] = None,
    as_json: AsJson = False,
) -> None:
    """Play queued and scheduled runs, until Ctrl+C.

    Workers share the queue: on one machine through the home folder, on many through
    GLASSDESK_DATABASE_URL. One that stops hands its jobs back.

    \b
    Examples:
      glassdesk worker
      glassdesk worker --status
      MAX_CONCURRENT_ANALYSIS=8 glassdesk worker --until-idle
    """
    if status:
        answer(as_json, lambda: open_app().jobs.overview(), _show_overview)
        return
    handlers = {number: signal.signal(number, _stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        if detached:
            _work_detached(detached)
        else:
            _work(open_app(), until_idle, as_json)
    except GlassdeskError as error:
        fail(as_json, error)
    except KeyboardInterrupt:
        _leave()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _work(app: "App", until_idle: bool, as_json: bool) -> None:
    _log_jobs()
    with app.jobs.working() as worker:
        assert worker is not None
        at_once = app.jobs.limits.at_once
        if as_json:
            print_json(success({"worker_id": worker.worker_id, "at_once": at_once}))
        else:
            print(
                f"Worker {worker.worker_id} is ready (Ctrl+C stops it). "
                f"All workers together play {at_once} at a time.",
                flush=True,
            )
        if until_idle:
            worker.wait_until_idle(0)
        while not until_idle:
            time.sleep(3600)


def _work_detached(worker_id: str) -> None:
    from glassdesk.app import App
    from glassdesk.wiring.jobs import idle_seconds, inherited_settings
    from glassdesk.wiring.telemetry import observe

    app = App(inherited_settings())
    if not app.home.is_dir():
        return
    observe(app.settings, timed=True)
    _log_jobs()
    with app.jobs.working(worker_id) as worker:
        assert worker is not None
        worker.wait_until_idle(idle_seconds(app.settings))
        if not app.home.is_dir():
            _leave()
    _leave()


def _stop(*_: object) -> None:
    """Handing back needs the database. If that is away, the jobs are taken over later."""
    deadline = threading.Timer(_SECONDS_TO_STOP, os._exit, [1])
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt


def _log_jobs() -> None:
    log = logging.getLogger("glassdesk.jobs")
    log.setLevel(min(log.getEffectiveLevel(), logging.INFO))


def _leave() -> None:
    """An orderly exit would wait for every fetch that an abandoned job has in flight."""
    from glassdesk.wiring.telemetry import flush

    flush()
    os._exit(0)


def _show_overview(overview: dict[str, Any]) -> None:
    out = console()
    out.print(f"Jobs: {overview['running']} running, {overview['waiting']} waiting.")
    workers = table("Worker", "Host", ">Process", "Runs")
    for each in overview["workers"]:
        process = str(each["pid"] or "starting")
        workers.add_row(each["worker_id"], each["host"], process, " ".join(each["runs"]))
    out.print(workers if overview["workers"] else "No worker runs. `glassdesk worker` starts one.")
    if overview["schedules"]:
        schedules = table("Schedule", "Times", "Zone", "Next")
        for each in overview["schedules"]:
            schedules.add_row(each["name"], each["cron"], each["zone"], each["due_at"])
        out.print(schedules)
