"""The CPU of a contestant's day, against a bare Pydantic AI agent that makes the same calls."""

import asyncio
import json
import multiprocessing
import os
import statistics
import tempfile
import time
from datetime import date
from random import Random

from benchmarks.targets import Targets
from glassdesk.app import App
from glassdesk.arena.config import parse_config
from glassdesk.arena.service import Watcher
from glassdesk.core.markets import US
from glassdesk.market.calendars import calendar_of
from glassdesk.settings import Settings
from tests.support.contests import add_prices, bars, buy, label_of, sell
from tests.support.model_endpoint import ModelEndpoint, tool_calls

SYMBOLS = [f"S{number:03}" for number in range(100)]
DAYS = calendar_of(US).sessions(date(2024, 1, 1), date(2025, 6, 1))
YARDSTICK = {symbol: [101.25, symbol] for symbol in SYMBOLS}
WARM_UP, SHORT, LONG, ROUNDS = 30, 25, 250, 3


def script(body):
    """Five calls a day: a price, a sum, a purchase, a sale and closing words."""
    day = date.fromisoformat(label_of(body))
    symbol = SYMBOLS[day.toordinal() % 10]
    steps = [
        ("get_price_local", {"symbol": symbol, "date": str(DAYS[DAYS.index(day) - 1])}),
        ("multiply", {"a": 3, "b": 101.5}),
        buy(symbol, 3),
        sell(symbol, 2),
    ]
    done = [message["content"] for message in body["messages"] if message["role"] == "tool"]
    assert not any('"ok": false' in answer for answer in done), done
    return tool_calls(steps[len(done)]) if len(done) < len(steps) else "Held. " * 50


def serve(pipe):
    """In a process of its own, so that its CPU is not counted."""
    with ModelEndpoint(script) as endpoint:
        pipe.send(endpoint.url)
        while pipe.recv():
            pipe.send([len(endpoint.requests), endpoint.requests[-5]])
            endpoint.requests.clear()


def market(folder, url):
    values = {"GLASSDESK_HOME": folder, "GLASSDESK_OFFLINE": "true", "OPENAI_BASE_URL": url}
    app, dice = App(Settings({"the benchmark": values})), Random(0)
    opens = {s: [round(dice.uniform(95, 105), 2) for _ in DAYS] for s in (*SYMBOLS, "SPY")}
    add_prices(app.store, {symbol: bars(prices, DAYS) for symbol, prices in opens.items()})
    return app


class Stopwatch(Watcher):
    """Times each day, and a fixed piece of work beside it, as a shared machine's speed drifts."""

    def __init__(self):
        self.days, self.yardsticks, self._since = [], [], None

    def settled(self, periods):
        ended = time.process_time()
        if self._since:
            self.days.append(1000 * (ended - self._since))
        for _ in range(20):
            json.loads(json.dumps(YARDSTICK))
        self._since = time.process_time()
        self.yardsticks.append(1000 * (self._since - ended))

    def steady(self):
        """Each day, in yardsticks."""
        return [day / unit for day, unit in zip(self.days, self.yardsticks[1:], strict=True)]


def contest(app, days, baselines=()):
    """The days' times, and the whole command's for each day, in yardsticks."""
    config = parse_config(
        {
            "date_range": {"init_date": str(DAYS[WARM_UP]), "end_date": str(DAYS[WARM_UP + days])},
            "models": [{"signature": "model", "basemodel": "scripted"}],
            "agent_config": {"initial_cash": 100_000},
            "log_config": {"log_path": str(app.home / "logs")},
            "symbols": SYMBOLS,
            "baselines": baselines,
        }
    )
    watch, before = Stopwatch(), time.process_time()
    result = asyncio.run(app.arena.run(config, app.home, fresh=True, watcher=watch))
    spent = 1000 * (time.process_time() - before) - sum(watch.yardsticks)
    whole = spent / days / statistics.mean(watch.yardsticks)
    (row,) = (row for row in result["leaderboard"] if row["name"] == "model")
    assert (row["model_calls"], row["trades"]) == (5 * days, 2 * days), result["warnings"]
    return watch, whole


def bare_agent(url, request):
    """The same prompt and tool definitions. Its tools do nothing, and it records nothing."""
    os.environ["PYDANTIC_AI_NO_BANNER"] = "1"
    from pydantic_ai import Agent, Tool
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    async def nothing(**_):
        return {"ok": True}

    async def play():
        system, user = (message["content"] for message in request["messages"])
        offered = [tool["function"] for tool in request["tools"]]
        tools = [
            Tool.from_schema(nothing, t["name"], t["description"], t["parameters"]) for t in offered
        ]
        model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=url, api_key="none"))
        agent, watch = Agent(model, system_prompt=system, tools=tools), Stopwatch()
        for _ in range(SHORT):
            await agent.run(user)
            watch.settled({})
        return watch.days

    return asyncio.run(play())


def main():
    targets = Targets()
    pipe, other_end = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(other_end,), daemon=True)
    server.start()
    url = pipe.recv()

    def served():
        pipe.send(True)
        return pipe.recv()

    with tempfile.TemporaryDirectory() as folder:
        app, ours, bare, wholes = market(folder, url), [], [], []
        contest(app, 2)  # imports
        for _ in range(ROUNDS):
            watch, whole = contest(app, SHORT)
            ours, wholes = ours + watch.days, [*wholes, whole]
            bare += bare_agent(url, served()[1])
            assert served()[0] == 5 * SHORT
        long, long_whole = contest(app, LONG)
        with_baselines, _ = contest(app, SHORT, ["index", "equal_weight", "momentum", "cash"])
        app.store.close()
    pipe.send(False)

    day, bare_day = statistics.mean(ours), statistics.mean(bare)
    print(f"A contestant-day of five model calls, among {len(SYMBOLS)} symbols")
    targets.note("glassdesk", day, " ms")
    targets.note("bare Pydantic AI agent", bare_day, " ms")
    targets.at_most("glassdesk over the bare agent", day / bare_day, 1.5, "×")
    targets.note("the four baselines add", statistics.mean(with_baselines.days) - day, " ms")
    print("Cost of a day, with reading the market and scoring")
    targets.at_most(f"{LONG} days over {SHORT}", long_whole / statistics.median(wholes), 1.15, "×")
    long_days = long.steady()
    first, last = (statistics.median(part) for part in (long_days[:SHORT], long_days[-SHORT:]))
    targets.at_most(f"the last {SHORT} days of {LONG} over the first", last / first, 1.25, "×")
    targets.finish()


if __name__ == "__main__":
    main()
