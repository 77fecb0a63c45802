"""A hundred A2A tasks at once on Apple's real data, in all three dialects, with none lost."""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from a2a import types
from google.protobuf.json_format import MessageToDict

from benchmarks.targets import Targets
from glassdesk.app import App
from glassdesk.core.envelope import jsonable
from glassdesk.market.baskets.collect import collect_facts
from glassdesk.settings import Settings
from tests.support.a2a import ENDED, a2a_service, early_message, request, sdk_message
from tests.support.desk import import_apple

TASKS = 100
# Each task asks for another day, so that an answer given to the wrong caller shows.
DAYS = [f"2025-{month:02}-{day:02}" for month in range(2, 7) for day in range(1, 21)]
POLL_SECONDS = 1
PATIENCE = 600


async def by_polling(http, day):
    async def task(method, params):
        return (await http.post("/", json=request(method, params))).json()["result"]["task"]

    found = await task(
        "message/send", early_message("Research Apple") | {"metadata": {"as_of": day}}
    )
    accepted = time.perf_counter()
    while found["status"] not in ENDED:
        await asyncio.sleep(POLL_SECONDS)
        found = await task("tasks/get", {"taskId": found["id"]})
    return accepted, found["artifacts"][0]["data"]["metrics"]


async def by_streaming(client, day):
    events = client.send_message(sdk_message("Research Apple", as_of=day))
    await anext(events)
    accepted = time.perf_counter()
    *_, result, last = [event async for event in events]
    assert last.status_update.status.state == types.TaskState.TASK_STATE_COMPLETED
    return accepted, MessageToDict(result.artifact_update.artifact.parts[0].data)["metrics"]


async def all_at_once(service, days):
    options = {"base_url": service.url, "trust_env": False, "timeout": PATIENCE}
    async with (
        httpx.AsyncClient(**options) as http,
        service.sdk_client("1.0") as new,
        service.sdk_client("0.3") as old,
    ):
        ways = [(by_polling, http), (by_streaming, new), (by_streaming, old)]
        calls = (ways[n % 3][0](ways[n % 3][1], day) for n, day in enumerate(days))
        return await asyncio.gather(
            *(asyncio.wait_for(call, PATIENCE) for call in calls), return_exceptions=True
        )


def expected_metrics(home, days):
    app = App(Settings.load({"GLASSDESK_HOME": str(home), "GLASSDESK_OFFLINE": "true"}))
    apple = app.view().instrument("AAPL")
    found = [jsonable(collect_facts(app.view(day), apple).metrics) for day in days]
    app.store.close()
    return found


def measure_burst(targets, home, days, expected):
    with a2a_service(home) as service:
        asyncio.run(all_at_once(service, days[:3]))  # loads the modules
        start = time.perf_counter()
        answers = asyncio.run(all_at_once(service, days))
        elapsed = time.perf_counter() - start
    ended = [(a, e) for a, e in zip(answers, expected, strict=True) if isinstance(a, tuple)]
    for fault in {repr(answer) for answer in answers if not isinstance(answer, tuple)}:
        print(f"  {fault}")
    right = sum(metrics == wanted for (_, metrics), wanted in ended)
    targets.exactly("tasks that ended with the metrics of `facts`", right, len(days))
    waits = [accepted - start for (accepted, _), _ in ended] or [elapsed]
    targets.note("until a task is accepted, median", statistics.median(waits), " s")
    targets.note("until all have ended", elapsed, " s")


def measure_crash(targets, home, days, expected):
    with a2a_service(home, METRIC_DELAY_MS="200") as service, ThreadPoolExecutor(len(days)) as pool:
        ids = list(pool.map(lambda day: service.start("Research Apple", as_of=day), days))
        service.wait(ids[0], lambda task: task["partial_metrics"])
    app = App(Settings.load({"GLASSDESK_HOME": str(home)}))
    unfinished = sum(app.runs.status(task_id) != "completed" for task_id in ids)
    app.store.close()
    with a2a_service(home) as service:
        tasks = [service.wait(task_id, seconds=PATIENCE) for task_id in ids]
    found = [[each["data"]["metrics"] for each in task["artifacts"]] for task in tasks]
    right = sum(metrics == [wanted] for metrics, wanted in zip(found, expected, strict=True))
    targets.at_least("unfinished when the server was killed", unfinished, 1)
    targets.exactly("right after its restart", right, len(days))


def main():
    days = DAYS[: int(sys.argv[1]) if sys.argv[1:] else TASKS]
    targets = Targets()
    os.environ.pop("GLASSDESK_CLOCK", None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        import_apple(home := Path(folder))
        expected = expected_metrics(home, days)
        measure_burst(targets, home, days, expected)
        measure_crash(targets, home, days, expected)
    targets.finish()


if __name__ == "__main__":
    main()
