"""The desk's own words for states and verdicts, shown the same way on every page."""

from collections.abc import Mapping
from typing import Any

from nicegui import ui

from glassdesk.web.kit.elements import Tone, badge, text
from glassdesk.web.kit.formats import MISSING
from glassdesk.web.wording import COMMON, Phrases

t = Phrases(COMMON)
_STATUSES: dict[str, tuple[str, Tone]] = {
    "queued": (t.later("Queued"), "neutral"),
    "waiting": (t.later("Waiting"), "warn"),
    "running": (t.later("Running"), "info"),
    "completed": (t.later("Completed"), "neutral"),
    "done": (t.later("Done"), "good"),
    "skipped": (t.later("Skipped"), "neutral"),
    "failed": (t.later("Failed"), "bad"),
    "cancelled": (t.later("Cancelled"), "neutral"),
    "stopped": (t.later("Stopped"), "warn"),
    "filled": (t.later("Filled"), "good"),
    "partially_filled": (t.later("Partly filled"), "warn"),
    "pending_approval": (t.later("Awaits approval"), "info"),
    "sending": (t.later("Sending"), "warn"),
    "unknown": (t.later("Unknown"), "warn"),
    "refused": (t.later("Refused"), "bad"),
    "rejected": (t.later("Rejected"), "neutral"),
    "expired": (t.later("Expired"), "neutral"),
}
_ACTIONS: dict[str, tuple[str, Tone]] = {
    "buy": (t.later("Buy"), "up"),
    "hold": (t.later("Hold"), "neutral"),
    "sell": (t.later("Sell"), "down"),
}
_KINDS = {
    "analysis": t.later("Analysis"),
    "contest": t.later("Contest"),
    "probe": t.later("Memory probe"),
    "conversation": t.later("Conversation"),
    "brief": t.later("Brief"),
    "watch": t.later("Watchlist check"),
}


def status_badge(status: str) -> ui.element:
    """Of a run, a role or an order."""
    label, tone = _STATUSES.get(status, (status.replace("_", " ").capitalize(), "neutral"))
    return badge(t(label), tone)


def action_name(action: str) -> str:
    return t(_ACTIONS[action][0])


def action_badge(action: str | None) -> ui.element:
    """A verdict or an order's side. No verdict is a dash, never a hold."""
    if action not in _ACTIONS:
        return text(MISSING, "gd-muted", "span")
    return badge(action_name(action), _ACTIONS[action][1])


def kind_name(kind: str) -> str:
    return t(_KINDS.get(kind, kind))


def run_path(run: Mapping[str, Any]) -> str:
    """Where a run opens, from its `run_id`, `kind` and `status`."""
    run_id = run["run_id"]
    paths = {
        "analysis": f"/{'result' if run['status'] == 'completed' else 'research'}/{run_id}",
        "contest": f"/arena/{run_id}",
        "conversation": f"/ask/{run_id}",
        "watch": f"/watchlist?run={run_id}",
    }
    return paths.get(run["kind"], f"/history/{run_id}")
