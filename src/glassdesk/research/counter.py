"""The desk as an agent reaches it: only runs that tools began, and none from after its clock."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Protocol

from glassdesk.agents.choice import HOST, RULES
from glassdesk.core.clock import Clock
from glassdesk.core.errors import InvalidRequest, NotFound
from glassdesk.market.resolve import resolve
from glassdesk.market.view import MarketView
from glassdesk.research import hosting
from glassdesk.research.briefing import brief
from glassdesk.research.findings import findings, one_report
from glassdesk.research.floor import Floor
from glassdesk.research.hosting_tasks import handout
from glassdesk.research.options import parse_roles
from glassdesk.research.request import AnalysisRequest, Options, Seat
from glassdesk.research.result import Analysis
from glassdesk.research.service import Research
from glassdesk.research.stored import KIND, floor_of, has_evidence, request_of
from glassdesk.store.holds import RunInProgress
from glassdesk.store.journal import Journal
from glassdesk.store.runs import UNFINISHED, Run
from glassdesk.tools.research import Receipt, State

POLL_SECONDS = 0.25
LONGEST_TURN_WAIT_SECONDS = 30
_FOLLOW = "Call get_research with wait_seconds=40, and again until the run has ended."
_RESUME = "The user can go on with `glassdesk runs resume {run_id}`."
_NEXT = {
    "queued": _FOLLOW,
    "running": _FOLLOW,
    "waiting": "Call get_research for the next tasks.",
    "completed": "Tell the user the decision, its reasons, what would overturn it, and any "
    "unverified figures. get_research with `role` gives one report in full.",
    "failed": f"Tell the user the error: a failure is no verdict. {_RESUME}",
    "stopped": f"The run stopped before its end. {_RESUME}",
    "cancelled": f"The run is cancelled. {_RESUME}",
}


class Queue(Protocol):
    def start(self, create: Callable[[], str]) -> str: ...

    def place(self, run_id: str) -> int | None: ...


@dataclass(frozen=True)
class Counter:
    view: MarketView
    research: Research
    request_for: Callable[[str, Options, Clock], AnalysisRequest]
    open_queue: Callable[[], Queue]

    def start(self, query: str, options: dict[str, Any], *, account: bool) -> State:
        request = self._request(query, Options(**options))
        # Outside servers may reach the user's files, which an agent's question could ask for.
        limits = {"by_agent": True, "sees_account": account, "mcp_config": None}
        request = request.model_copy(update=limits)
        if request.is_hosted:
            run_id = self.research.enqueue(request)
        else:
            run_id = self.open_queue().start(lambda: self.research.enqueue(request))
        return self._state(self.research.read(run_id))

    def get(self, run_id: str, role: str | None, wait: float, *, account: bool) -> State:
        name = None if role is None else _one_role(role)
        run_id, deadline = self._reachable(run_id, account).run_id, time.monotonic() + wait
        while (status := self.research.runs.get(run_id).status) in UNFINISHED:
            if time.monotonic() >= deadline:
                break
            if status == "queued":
                self.open_queue().place(run_id)  # which replaces a worker that has died
            time.sleep(POLL_SECONDS)
        if status == "waiting":
            self._advance(run_id)
        analysis = self.research.read(run_id)
        state = self._state(analysis)
        if name:
            return {**state, **one_report(analysis, name)}
        if state["status"] != "waiting":
            return _with_findings(state, analysis)
        floor, _, owed = self._owed(run_id)
        return {**state, **handout(owed, floor), "next": _to_play(owed)} if owed else state

    def cancel(self, run_id: str, *, account: bool) -> State:
        run_id = self._reachable(run_id, account).run_id
        self.research.runs.cancel(run_id)
        return self._state(self.research.read(run_id))

    def submit(
        self,
        run_id: str,
        role: str,
        number: int | None,
        report: str | dict[str, Any],
        *,
        account: bool,
    ) -> State:
        run = self._reachable(run_id, account)
        run_id, name = run.run_id, _one_role(role)
        _require_open(run)
        floor, journal, owed = self._owed(run_id)
        if not owed:  # the last call was cut off, or the evidence is not there yet
            self._advance(run_id)
            floor, journal, owed = self._owed(run_id)
        seat = _seat_for(name, number, owed, floor.request, journal)
        text = hosting.read_report(name, report)
        hosting.submit(seat, text, journal)
        self._advance(run_id)
        later_floor, journal, later = self._owed(run_id)
        if not hosting.stands(seat, text, journal):
            raise InvalidRequest(
                f"{name} has reported already, and a report cannot be changed. {_to_play(later)}"
            )
        analysis = self.research.read(run_id)
        state = _with_findings(self._state(analysis), analysis)
        if receipt := _receipt(seat, analysis):
            state["accepted"] = receipt
        if state["status"] == "waiting" and later:
            state["next"] = _to_play(later)
            if later[0] not in owed:
                state = {**state, **handout(later, later_floor, known=brief(seat, floor))}
                state["next"] += " Earlier material and your own reports still apply."
        return state

    def _request(self, query: str, options: Options) -> AnalysisRequest:
        clock = self._clock(query, options.as_of)
        if (options.model or "").strip().lower() != HOST:
            return self.request_for(query, options, clock)
        if options.sample_models or (options.samples or 1) > 1:
            raise InvalidRequest(
                "You would remember your own earlier verdict, so model=host takes no samples. "
                "Leave them out, or name another model."
            )
        request = self.request_for(query, replace(options, model=RULES), clock)
        hosted = {"model": HOST, "roles_with_tools": (), "notes": (hosting.LABEL,)}
        return request.model_copy(update=hosted)

    def _clock(self, query: str, as_of: str | None) -> Clock:
        own = self.view.clock
        if as_of is None:
            return own
        asked = Clock.parse(as_of, "as_of")
        # A day ends at the company's exchange. A name may mean another company on another day.
        for view in (self.view, self.research.view_at(asked)) if own.pinned else ():
            market = resolve(view, query).market
            if asked.now(market) > own.now(market):
                raise InvalidRequest(
                    f"as_of is later than the desk's clock, {own.now(market):%Y-%m-%d %H:%M}. "
                    "Give an earlier day, or leave it out."
                )
        return asked

    def _reachable(self, run_id: str, account: bool) -> Run:
        """One answer for every other run, so that it tells nothing of them."""
        refusal = NotFound(
            f"There is no run {run_id!r} that these tools can reach. Begin one with start_research."
        )
        try:
            run = self.research.runs.get(run_id)
        except NotFound:
            raise refusal from None
        if run.kind != KIND or not (request := request_of(run)).by_agent:
            raise refusal
        is_ahead = datetime.fromisoformat(run.summary["as_of"]) > self.view.now(
            run.summary["symbol"]
        )
        if (self.view.clock.pinned and is_ahead) or (request.sees_account and not account):
            raise refusal
        return run

    def _advance(self, run_id: str) -> None:
        """A client sends several reports at once, and they take turns at the run."""
        deadline = time.monotonic() + LONGEST_TURN_WAIT_SECONDS
        while time.monotonic() < deadline:
            try:
                asyncio.run(self.research.advance(run_id))
            except RunInProgress:
                time.sleep(POLL_SECONDS)
            else:
                return

    def _owed(self, run_id: str) -> tuple[Floor, Journal, list[Seat]]:
        run, journal = self.research.runs.get(run_id), Journal(self.research.store, run_id)
        floor = floor_of(run)
        owed = hosting.hear_up_to_open_wave(floor, journal) if has_evidence(run) else []
        return floor, journal, owed

    def _state(self, analysis: Analysis) -> State:
        run_id, status, instrument = (analysis[key] for key in ("run_id", "status", "instrument"))
        state: State = {
            "run_id": run_id,
            "status": status,
            "symbol": instrument["symbol"],
            "name": instrument["name"],
            "as_of": analysis["as_of"],
            "model": analysis["model"],
            "played_by_one_model": analysis["played_by_one_model"],
            "pending_roles": analysis["pending_roles"],
            "next": _NEXT[status].format(run_id=run_id),
        }
        if instrument["fictional"]:
            state["fictional"] = True
        if analysis["error"]:
            state["error"] = analysis["error"]
        if status == "queued" and (place := self.open_queue().place(run_id)):
            state["place"] = place
        return state


def _with_findings(state: State, analysis: Analysis) -> State:
    if state["status"] != "completed":
        return state
    if state["played_by_one_model"]:
        state["next"] += " Say that one model played every role."
    return {**state, **findings(analysis)}


def _one_role(typed: str) -> str:
    names = parse_roles([typed.strip().replace(" ", "_") or "?"])
    if len(names) > 1:
        raise InvalidRequest(f"{typed!r} is a team. Name one role: {', '.join(names)}.")
    return names[0]


def _require_open(run: Run) -> None:
    if not request_of(run).is_hosted:
        raise InvalidRequest(
            f"Run {run.run_id} is played by {run.summary['model']}, and takes no reports. "
            'To play the roles yourself, start another with model="host".'
        )
    if run.status not in ("waiting", "completed"):  # the last report may be sent again
        raise InvalidRequest(
            f"Run {run.run_id} is {run.status}, so it takes no reports. "
            + _RESUME.format(run_id=run.run_id)
        )


def _seat_for(
    name: str, number: int | None, owed: Sequence[Seat], request: AnalysisRequest, journal: Journal
) -> Seat:
    """The seat that is owed, or else the one that a repeated call was meant for."""
    taken = [seat for seat in reversed(request.seats()) if hosting.submitted(seat, journal)]
    for seat in (*owed, *taken):
        if seat.role == name and number in (None, seat.round):
            return seat
    which = name if number is None else f"{name} in round {number}"
    raise InvalidRequest(
        f"No report of {which} is due now. {_to_play(owed)}",
        {"due": [seat._asdict() for seat in owed]},
    )


def _to_play(owed: Sequence[Seat]) -> str:
    if not owed:
        return "Call get_research to see how the run stands."
    names = ", ".join(s.role + f" (round {s.round})" * (s.round > 1) for s in owed)
    return f"Answer with submit_report as: {names}. get_research has any task that you lack."


def _receipt(seat: Seat, analysis: Analysis) -> Receipt | None:
    """None if the desk has not heard it yet, which the next call sees to."""
    turn = next((t for t in analysis["transcript"] if (t["role"], t["round"]) == seat), None)
    if turn is None:
        return None
    prefix = f"{seat.role}: "
    unverified = [figure["text"] for figure in turn["figures"] if figure["evidence_id"] is None]
    return {
        "role": seat.role,
        "round": seat.round,
        "verified": len(turn["figures"]) - len(unverified),
        "unverified": unverified,
        "notes": [w.removeprefix(prefix) for w in analysis["warnings"] if w.startswith(prefix)],
    }
