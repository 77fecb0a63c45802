"""Small invented markets, configs and scripted contestants for the arena."""

import json
import re
from datetime import date
from pathlib import Path

from glassdesk.core.records import Bar, Basis, Batch, PriceSeries
from glassdesk.market.ingest import ingest
from glassdesk.market.price_writer import Policy
from tests.support.model_endpoint import tool_calls

# Monday to Friday, then Monday and Tuesday. Contests start with cash on the first.
DAYS = [date(2025, 10, day) for day in (13, 14, 15, 16, 17, 20, 21)]


def bars(opens, days=DAYS, volume=1e6):
    """Each close is its open plus one. None leaves a day out."""
    pairs = zip(days, opens, strict=False)
    return [Bar(day, p, p + 2, p - 1, p + 1, volume) for day, p in pairs if p is not None]


def add_prices(store, series, timeframe="1d", basis=Basis.TRADED, **records):
    prices = [PriceSeries(symbol, each, basis, timeframe) for symbol, each in series.items()]
    ingest(store, [Batch("a test", prices=prices, **records)], Policy(basis_stated=True))


def write_config(*models, path="contest.json", end="2025-10-17", **more):
    """A model is its signature, or its whole entry."""
    config = {
        "date_range": {"init_date": "2025-10-13", "end_date": end},
        "models": [
            {"signature": m, "basemodel": m} if isinstance(m, str) else m for m in models or ["one"]
        ],
        "agent_config": {"max_retries": 1, "base_delay": 0},
        "log_config": {"log_path": "logs"},
        "symbols": ["AAA", "BBB"],
        "baselines": [],
        "costs": "none",
    }
    Path(path).write_text(json.dumps(config | more), "utf-8")
    return path


def briefing_of(body):
    return next(message["content"] for message in body["messages"] if message["role"] == "user")


def label_of(body):
    return re.search(r"It is the open of ([\d :-]+),", briefing_of(body))[1]


def answers_in(body):
    results = (m["content"] for m in body["messages"] if m["role"] == "tool")
    return [json.loads(result.split("\n")[1]) for result in results]


def buy(symbol, amount):
    return "buy", {"symbol": symbol, "amount": amount}


def sell(symbol, amount):
    return "sell", {"symbol": symbol, "amount": amount}


class Trader:
    """Makes each label's calls, and keeps the answers. `*` stands for any other label."""

    def __init__(self, plan):
        self.plan, self.answers, self.briefings = plan, {}, {}

    def __call__(self, body):
        label = label_of(body)
        self.briefings[label] = briefing_of(body)
        calls = self.plan.get(label, self.plan.get("*"))
        if calls and not answers_in(body):
            return tool_calls(*calls)
        self.answers[label] = answers_in(body)
        return f"Done with {label}. <FINISH_SIGNAL>"

    def outcomes(self, label):
        """`ok`, or the rule or code of a refusal."""
        errors = [answer.get("error") for answer in self.answers[label]]
        return [e["data"].get("rule", e["code"]) if e else "ok" for e in errors]


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def ledger(signature="one", root="logs"):
    return lines_of(Path(root, signature, "position", "position.jsonl"))


def row_of(result, name="one"):
    return next(row for row in result["leaderboard"] if row["name"] == name)
