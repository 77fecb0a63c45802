"""Has the desk look again where something changed since its last look, within a check's limits."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from glassdesk.agents.costs import has_price
from glassdesk.agents.turns import BudgetSpent
from glassdesk.agents.usage import total_cost, usage_of
from glassdesk.core.clock import Clock
from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import GlassdeskError, NotFound, StoreUnavailable
from glassdesk.core.symbols import market_of
from glassdesk.core.threads import in_thread
from glassdesk.research import roster
from glassdesk.research.record.calls import is_an_agents, models_of
from glassdesk.research.request import AnalysisRequest, Options
from glassdesk.research.service import NO_CAP, Research
from glassdesk.research.stored import request_of
from glassdesk.store.journal import Journal
from glassdesk.store.runs import Run, new_run_id
from glassdesk.watch.inspection import Company
from glassdesk.watch.ledger import Ledger
from glassdesk.watch.request import CheckRequest
from glassdesk.watch.watchlist import Watchlist

# An unfinished analysis goes on with the evidence that it began with. This covers a long weekend.
RESUMED_WITHIN = timedelta(days=4)
START, OUTCOME = "rerun_start", "rerun"

Claim = dict[str, Any]  # run_id, as_of, and the verdict before


@dataclass(frozen=True)
class Reruns:
    research: Research
    make_request: Callable[[str, Options], AnalysisRequest]
    check: CheckRequest
    journal: Journal

    async def review(self, company: Company) -> dict[str, Any] | None:
        """None where nothing is due. A finished analysis is also an event, and so is told once."""
        symbol, steps = company["symbol"], self.journal.steps(company["symbol"])
        if outcome := steps.find(OUTCOME):
            return dict(outcome)
        claim = self._watchlist.rerun_of(symbol)
        changed_at = self._unreviewed(company, claim)
        if steps.find(START) is None:
            if changed_at is None:
                return None
            if held_back := self._held_back():
                return {"status": held_back}
        try:
            outcome = await self._rerun(company, claim, changed_at)
        except StoreUnavailable:
            raise  # so that the check goes on with it, when the database is back
        except GlassdeskError as error:
            outcome = {"status": "failed", "error": error.message}
        return dict(steps.record(OUTCOME, OUTCOME, outcome | self._used(symbol)))

    def usage(self) -> dict[str, Any]:
        outcomes = [entry.payload for entry in self.journal.entries(OUTCOME)]
        return {
            "reruns": sum(outcome["run_id"] is not None for outcome in outcomes),
            "model_calls": sum(outcome["model_calls"] for outcome in outcomes),
            "cost_usd": total_cost(outcomes),
        }

    @property
    def _watchlist(self) -> Watchlist:
        return Watchlist(self.journal.store)

    def _now(self, symbol: str) -> datetime:
        return Clock.parse(self.check.as_of).now(market_of(symbol))

    def _room(self) -> float:
        spent = (entry.payload["cost_usd"] or 0 for entry in self.journal.entries(OUTCOME))
        return round(self.check.max_cost - sum(spent, 0.0), 8)

    def _held_back(self) -> str | None:
        if not self.check.max_reruns:
            return "off"
        if len(self.journal.entries(START)) >= self.check.max_reruns:
            return "over_count"
        return "over_budget" if self._room() <= 0 else None

    def _unreviewed(self, company: Company, claim: Claim | None) -> datetime | None:
        """When the newest change became known, if the desk has not looked since."""
        symbol = company["symbol"]
        looks = [company["verdict"]["as_of"]] if company["verdict"] else []
        if claim and (run := self._stored(claim)) and run.status == "completed":
            self._note_verdict(symbol, claim, run)
            looks.append(run.result["as_of"])
        changes = [
            datetime.fromisoformat(event["known_at"])
            for event in Ledger(self.journal.store).events(symbol, self._now(symbol))
            if event["kind"] != "rerun" and not event.get("met_at_call")
        ]
        if changes and all(datetime.fromisoformat(look) < changes[-1] for look in looks):
            return changes[-1]
        return None

    async def _rerun(
        self, company: Company, claim: Claim | None, changed_at: datetime | None
    ) -> dict[str, Any]:
        symbol, steps = company["symbol"], self.journal.steps(company["symbol"])
        request = self._request(company)
        if (start := steps.find(START)) is None:
            cap = self._cap_applies(request)
            if claim is None or not self._can_go_on(symbol, claim, request, changed_at):
                new = {"run_id": new_run_id(), "as_of": self._now(symbol)}
                wanted = jsonable(new | {"before": company["verdict"]})
                claim = self._watchlist.claim_rerun(symbol, claim, wanted)
            begun = {"claim": claim, "capped": cap, "usage": self._usage_of(claim)}
            start = steps.record(START, START, begun)
        claim = start["claim"]
        assert claim is not None
        limit = (start["usage"]["cost_usd"] or 0) + self._room() if start["capped"] else NO_CAP
        if self._stored(claim) is None:
            # Should the check die here, a worker finds the run queued, and must keep to the cap.
            capped = request.model_copy(update={"max_cost": None if limit == NO_CAP else limit})
            await in_thread(partial(self.research.enqueue, capped, claim["run_id"]))
        analysis = await self.research.resume(claim["run_id"], limit)
        if analysis["status"] == "completed":
            self._note_verdict(symbol, claim, self.research.runs.get(claim["run_id"]))
            return {"status": "completed"}
        error = analysis["error"] or {}
        if error.get("code") == StoreUnavailable.code:
            raise StoreUnavailable(error["message"])
        status = "stopped_at_cap" if error.get("code") == BudgetSpent.code else "failed"
        return {"status": status, "error": error.get("message")}

    def _request(self, company: Company) -> AnalysisRequest:
        """The last verdict's question, roles, horizon and models, at this check's clock."""
        check, verdict = self.check, company["verdict"]
        if verdict is None:
            options = Options(as_of=check.as_of, model=check.model, lang=check.lang)
            return self.make_request(company["symbol"], options)
        earlier = request_of(self.research.runs.get(verdict["run_id"]))
        lang = check.lang or earlier.lang
        # An agent's question must not get the person's account and outside servers.
        query = company["symbol"] if is_an_agents(earlier) else earlier.query
        if check.model or earlier.is_hosted or is_an_agents(earlier):
            options = Options(
                as_of=check.as_of, model=check.model, horizon=earlier.horizon, lang=lang
            )
            return self.make_request(query, options)
        own = {"as_of": check.as_of, "lang": lang, "max_cost": None, "notes": ()}
        return earlier.model_copy(update=own | {"propose": False})

    def _cap_applies(self, request: AnalysisRequest) -> bool:
        """A cap that nobody set gives way for a model without a price. The count still holds."""
        models = map(self.research.choose_model, models_of(request))
        return self.check.cap_was_set or all(m.is_rules or has_price(m) for m in models)

    def _can_go_on(
        self, symbol: str, claim: Claim, request: AnalysisRequest, changed_at: datetime | None
    ) -> bool:
        began, now = datetime.fromisoformat(claim["as_of"]), self._now(symbol)
        if not max(changed_at or began, now - RESUMED_WITHIN) <= began <= now:
            return False
        if (run := self._stored(claim)) is None:  # yet to be stored, or finished and deleted
            events = Ledger(self.journal.store).events(symbol)
            return all(event.get("run_id") != claim["run_id"] for event in events)
        begun = request_of(run)
        return (models_of(begun), bool(begun.as_of)) == (models_of(request), bool(request.as_of))

    def _stored(self, claim: Claim) -> Run | None:
        try:
            return self.research.runs.get(claim["run_id"])
        except NotFound:
            return None

    def _usage_of(self, claim: Claim) -> dict[str, Any]:
        if self._stored(claim) is None:
            return {"model_calls": 0, "cost_usd": 0.0}
        return dict(jsonable(usage_of(Journal(self.journal.store, claim["run_id"]))))

    def _used(self, symbol: str) -> dict[str, Any]:
        """By this check alone: an earlier one may have paid for part of the analysis."""
        start = self.journal.steps(symbol).find(START)
        if start is None or self._stored(start["claim"]) is None:
            return {"run_id": None, "model_calls": 0, "cost_usd": 0.0}
        before, after = start["usage"], self._usage_of(start["claim"])
        cost = after["cost_usd"]
        return {
            "run_id": start["claim"]["run_id"],
            "model_calls": after["model_calls"] - before["model_calls"],
            "cost_usd": None if cost is None else round(cost - (before["cost_usd"] or 0), 8),
        }

    def _note_verdict(self, symbol: str, claim: Claim, run: Run) -> None:
        analysis = run.result
        as_of = datetime.fromisoformat(analysis["as_of"])
        doubted = analysis["figures"]["unverified"]
        event = {
            "key": f"rerun/{run.run_id}",
            "kind": "rerun",
            "day": as_of.date(),
            "known_at": as_of,
            "run_id": run.run_id,
            "model": analysis["model"],
            "before": claim["before"] and claim["before"]["action"],
            **{n: analysis["decision"][n] for n in ("status", "action", "confidence", "summary")},
            "unverified": [f["text"] for f in doubted if f["role"] == roster.RISK_MANAGER],
        }
        Ledger(self.journal.store).record(symbol, [event])
