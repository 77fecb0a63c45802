"""The desk's decision: one floor's, or what several samples agree on."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from glassdesk.research import roster
from glassdesk.research.floor import Floor
from glassdesk.research.request import AnalysisRequest

ABSTAIN = "abstain"
Decision = dict[str, Any]


def decision_of(floor: Floor) -> Decision:
    request, say = floor.request, floor.say
    manager = floor.latest(roster.RISK_MANAGER)
    verdict = floor.output_of(roster.RISK_MANAGER)
    if verdict and verdict["action"] != ABSTAIN:
        return _no_action(request, "decided", None) | verdict
    if verdict:
        status, summary = "abstained", verdict["summary"]
    elif floor.dossier.no_price_reason:
        reason = say.reason(floor.dossier.no_price_reason)
        status, summary = "abstained", say("notice.no_price", reason=reason)
    elif roster.RISK_MANAGER not in request.roles:
        status, summary = "abstained", say("notice.manager_off")
    else:
        status, summary = "failed", manager.said.error if manager else say("notice.unfinished")
    return _no_action(request, status, summary)


def votes_needed(samples: int) -> int:
    """More than two thirds of those asked for, so that a failure never lowers the bar."""
    return samples * 2 // 3 + 1


class Tally:
    """The samples' votes. One that failed, or has not ended, casts none."""

    def __init__(self, floors: Sequence[Floor], *, ended: bool) -> None:
        self._floors = floors
        self._say = floors[0].say
        self._decisions = [decision_of(floor) for floor in floors]
        self._pending = [
            not ended and floor.latest(roster.RISK_MANAGER) is None for floor in floors
        ]
        self._ballots = [
            None if pending or one["status"] == "failed" else one["action"] or ABSTAIN
            for one, pending in zip(self._decisions, self._pending, strict=True)
        ]
        self._votes = dict(Counter(filter(None, self._ballots)).most_common())
        self._leader: str | None = next(iter(self._votes), None)
        self._agreeing = max(self._votes.values(), default=0)
        self._needed = votes_needed(len(floors))
        self._failed = self._ballots.count(None) - sum(self._pending)

    @property
    def agreed(self) -> bool:
        return not any(self._pending) and self._agreeing >= self._needed

    @property
    def split(self) -> bool:
        """No action could have won, whatever the failed samples would have said."""
        return not any(self._pending) and self._agreeing + self._failed < self._needed

    @property
    def shown(self) -> int:
        """Of the largest camp, the sample of median confidence. The first, until all have ended."""
        if any(self._pending):
            return 0
        camp = [n for n, ballot in enumerate(self._ballots) if ballot == self._leader]
        camp.sort(key=lambda n: self._decisions[n]["confidence"] or 0)
        return camp[(len(camp) - 1) // 2]

    def decision(self) -> Decision:
        request, say, count = self._floors[0].request, self._say, len(self._floors)
        if self.agreed or count == 1:
            return self._decisions[self.shown]
        if any(self._pending):
            return _no_action(request, "failed", say("notice.unfinished"))
        if self.split:
            summary = say("samples.abstains", tally=self._in_words(), needed=self._needed)
            return _no_action(request, "abstained", summary)
        error = self._decisions[self._ballots.index(None)]["summary"]
        numbers = {"failed": self._failed, "count": count, "needed": self._needed}
        return _no_action(request, "failed", say("samples.too_few", error=error, **numbers))

    def report(self, shown: int) -> dict[str, Any]:
        words = self._in_words()
        return {
            "count": len(self._floors),
            "agreeing": self._agreeing,
            "needed": self._needed,
            "action": self._leader if self.agreed else None,
            "split": self.split,
            "actions": self._votes,
            "failed": self._failed,
            "shown": shown + 1,
            "text": self._say("samples.split", tally=words) if self.split else words,
            "each": [self._sample(number) for number in range(len(self._floors))],
        }

    def _in_words(self) -> str:
        say, count = self._say, len(self._floors)
        if not self._votes:
            return say("samples.none", count=count)
        camps = [self._leader] if self.agreed else list(self._votes)
        votes = [
            say("samples.votes", action=say(f"term.{camp}").lower(), votes=self._votes[camp])
            for camp in filter(None, camps)
        ]
        words = say("samples.of", votes=say.listing(votes), count=count)
        return say("samples.failed", tally=words, failed=self._failed) if self._failed else words

    def _sample(self, number: int) -> dict[str, Any]:
        floor, decision = self._floors[number], self._decisions[number]
        manager = floor.latest(roster.RISK_MANAGER)
        return {
            "sample": number + 1,
            "model": floor.request.model_of(roster.RISK_MANAGER),
            "status": "pending" if self._pending[number] else decision["status"],
            **{name: decision[name] for name in ("action", "confidence", "summary")},
            "unverified": manager.unverified if manager else [],
        }


def _no_action(request: AnalysisRequest, status: str, summary: str | None) -> Decision:
    return {
        "status": status,
        "action": None,
        "confidence": None,
        "summary": summary,
        "horizon": request.horizon,
        "horizon_days": request.horizon_days,
        **dict.fromkeys(("size", "entry", "stop", "target")),
        **{name: [] for name in ("reasons", "risks", "conditions")},
    }
