"""How far a contest has come, and one contestant's day, without reading the whole journal."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, func, select

from glassdesk.agents.recorded import TOOL_RESULT
from glassdesk.agents.usage import MODEL_CALL
from glassdesk.arena.config import parse_config
from glassdesk.arena.contest import baseline_names
from glassdesk.arena.contestants.model import FINISH_SIGNAL
from glassdesk.arena.journal import CLOSING, MARKET, OPENING, PERIOD, PROMPT, TURN, Name, period_of
from glassdesk.arena.service import Arena
from glassdesk.core.errors import NotFound
from glassdesk.core.symbols import is_index
from glassdesk.market.calendars import calendar_of
from glassdesk.research.desk import OUTCOME
from glassdesk.store.database import AnyRow
from glassdesk.store.run_tables import journal
from glassdesk.store.runs import UNFINISHED

Data = dict[str, Any]
_VERDICT = "verdict"
_OF_A_DAY = (PROMPT, MODEL_CALL, TOOL_RESULT, OUTCOME, _VERDICT, TURN, PERIOD)


def progress(arena: Arena, run_id: str) -> Data:
    """In trading days, whatever the size of the bars."""
    run = arena.contest(run_id)
    config = parse_config(run.inputs["config"])
    calendar = calendar_of(config.exchange)
    sessions = calendar.sessions(config.starts.date(), config.ends.date())
    days = [day for day in sessions if calendar.hours(day).closes > config.starts]
    market = (journal.c.run_id == run.run_id, journal.c.role == MARKET)
    with arena.store.read() as connection:
        closed = connection.scalar(select(func.count()).where(*market, journal.c.kind == CLOSING))
        newest = select(journal.c.payload).where(*market, journal.c.step == f"{closed}/{OPENING}")
        opening = connection.scalar(newest)
    reached = date.fromisoformat(opening["label"][:10]) if opening else date.min
    going = run.status in UNFINISHED
    return {
        "status": run.status,
        "updated_at": run.updated_at,
        "days": len(days),
        "days_played": sum(day <= reached for day in days),
        "max_cost": config.max_cost,
        "error": None if going else (run.result or {}).get("error"),
    }


def entrants(arena: Arena, run_id: str) -> list[Name]:
    """Those that have days. An index that nobody can buy is followed, and takes no turn."""
    inputs = arena.contest(run_id).inputs
    benchmark = inputs["benchmark"]
    bought = None if benchmark and is_index(benchmark) else benchmark
    baselines = baseline_names(inputs["config"]["baselines"], bought)
    return [*(Name(**who) for who in inputs["entrants"]), *baselines.values()]


def days_of(arena: Arena, run_id: str, who: Name) -> list[Data]:
    """The periods that have closed, oldest first."""
    periods = (row.payload for row in _rows(arena, run_id, who, journal.c.kind == PERIOD))
    return [
        {"label": each["label"], "status": each["status"], "trades": len(each["trades"])}
        for each in periods
    ]


def read_day(arena: Arena, run_id: str, who: Name, label: str) -> Data:
    """What it was told, what it said and called in order, and its account at the close."""
    within = journal.c.step.startswith(f"{label}/", autoescape=True)
    rows = _rows(arena, run_id, who, within, journal.c.kind.in_(_OF_A_DAY))
    single = {row.kind: row.payload for row in rows}
    if PERIOD not in single:
        raise NotFound(f"{who.name} has no finished period {label[:40]!r} in this contest.")
    period, steps = period_of(single[PERIOD]), list(_steps(rows))
    note = single[TURN]["note"]
    repeats_a_reply = any(step.get("text", "").startswith(note) for step in steps)
    return vars(period) | {
        "name": who.name,
        "kind": who.kind,
        "equity": period.equity,
        "prompt": single.get(PROMPT),
        "steps": steps,
        "note": "" if repeats_a_reply else note,
    }


def _rows(arena: Arena, run_id: str, who: Name, *wanted: ColumnElement[bool]) -> list[AnyRow]:
    own = (journal.c.run_id == run_id, journal.c.role == who.role, journal.c.sample == who.repeat)
    query = select(journal.c.step, journal.c.kind, journal.c.payload).where(*own, *wanted)
    with arena.store.read() as connection:
        return list(connection.execute(query.order_by(journal.c.seq)))


def _steps(rows: Iterable[AnyRow]) -> Iterator[Data]:
    for step, kind, payload in rows:
        _, place, *within = step.split("/")  # a desk's are LABEL/desk/SYMBOL/ROLE/…
        if kind == TOOL_RESULT:
            yield {"kind": "tool", **{key: payload[key] for key in ("name", "arguments", "answer")}}
        elif kind == _VERDICT:
            verdict = {"symbol": within[0], "action": payload["action"], "text": payload["summary"]}
            yield {"kind": "verdict", **verdict}
        elif kind == OUTCOME and payload["text"]:
            speaker = {"symbol": within[0], "role": within[1]}
            yield {"kind": "speech", **speaker, "text": payload["text"]}
        elif kind == MODEL_CALL and place != "desk":  # a role's replies end in its speech
            text = payload["text"].replace(FINISH_SIGNAL, "").strip()
            if text:
                yield {"kind": "reply", "text": text}
