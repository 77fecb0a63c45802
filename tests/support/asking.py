"""A scripted model for `ask`, and real prices to ask about."""

import csv
import re

from glassdesk.market.files.importer import import_files
from glassdesk.research.ask.team import SPECIALISTS, member
from glassdesk.store.database import Store
from tests.support.model_endpoint import prompt_text, requested_schema, tool_call
from tests.support.shared import shared

DAY = "2025-06-02"
PRICE = "What's Tesla's stock price?"
COMPARE = "Compare NVDA and AMD over six months"
REPORT = "Analyze Apple stock and create a report with charts"


def add_rivals(home):
    store = Store(home / "glassdesk.db")
    names = ("TSLA", "NVDA", "AMD")
    files = [shared(f"data/prices/us-2024-2026/{name}.csv") for name in names]
    import_files(store, [*files, shared("data/sec/company_tickers.json")])
    store.close()


def close_of(symbol, day=DAY):
    """Straight from the file."""
    with shared(f"data/prices/us-2024-2026/{symbol}.csv").open(encoding="utf-8") as file:
        rows = ({key.lower(): value for key, value in row.items()} for row in csv.DictReader(file))
        return next(float(row["close"]) for row in rows if row["date"].startswith(day))


def speaker(body):
    """A specialist's name, or for the supervisor `choice`, `handoff` or `closing`."""
    prompt = prompt_text(body)
    for name in SPECIALISTS:
        if member(name).brief in prompt:
            return name
    if "specialists are your tools" in prompt:
        return "handoff"
    return "choice" if requested_schema(body) or "Set `next`" in prompt else "closing"


def first_price(body):
    return "The price is " + re.search(r"\$[\d,]+\.\d\d\b", prompt_text(body))[0] + "."


def calls_then_says(name, arguments, words):
    def reply(body):
        has_called = any(message["role"] == "tool" for message in body["messages"])
        if not has_called:
            return tool_call(name, arguments(body) if callable(arguments) else arguments)
        return words(body) if callable(words) else words

    return reply


def team(route, **by_speaker):
    """A supervisor that follows `route` under either routing, judging by its prompt alone."""

    def reply(body):
        name = speaker(body)
        if name == "choice" and name not in by_speaker:
            done = prompt_text(body).count("<report by=")
            return {"next": [*route, "finish"][done], "task": f"Task {done + 1}."}
        if name == "handoff" and name not in by_speaker:
            done = sum(message["role"] == "tool" for message in body["messages"])
            if done < len(route):
                return tool_call(route[done], {"task": f"Task {done + 1}."})
            name = "closing"
        chosen = by_speaker.get(name, first_price)
        return chosen(body) if callable(chosen) else chosen

    return reply
