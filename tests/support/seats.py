"""Short contests on Apple's real files, for testing contestants."""

import json
from pathlib import Path

from glassdesk.store.journal import Journal
from tests.support.cli import data_of

DAYS = ["2025-06-02", "2025-06-03", "2025-06-04", "2025-06-05", "2025-06-06"]


def write_contest(*models, days=2, **changes):
    config = {
        "date_range": {"init_date": "2025-05-30", "end_date": DAYS[days - 1]},
        "symbols": ["AAPL"],
        "baselines": [],
        "costs": "none",
        "agent_config": {"max_retries": 0, "base_delay": 0},
        "log_config": {"log_path": "logs"},
        "models": [{"signature": "own", **model} for model in models],
    }
    Path("contest.json").write_text(json.dumps(config | changes), "utf-8")
    return "contest.json"


def play_contest(*models, **changes):
    return data_of("arena", "run", write_contest(*models, **changes))


def recorded(store, result, kind, signature="own"):
    entries = Journal(store, result["run_id"]).entries(kind)
    return [entry.payload for entry in entries if entry.role == signature]


def trades(store, result, signature="own"):
    return [
        (period["label"], trade["side"], trade["symbol"], trade["amount"])
        for period in recorded(store, result, "period", signature)
        for trade in period["trades"]
    ]


def statuses(store, result, signature="own"):
    return [period["status"] for period in recorded(store, result, "period", signature)]
