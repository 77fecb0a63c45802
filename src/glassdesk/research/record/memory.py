"""The desk's earlier calls on a company, as evidence for its managers."""

from collections.abc import Iterator

from glassdesk.agents.choice import HOST, RULES
from glassdesk.core.evidence import Evidence
from glassdesk.core.facts import RATIO, TEXT
from glassdesk.market.view import MarketView
from glassdesk.research import roster
from glassdesk.research.dossier import Dossier
from glassdesk.research.record.calls import Call, is_an_agents, models_of, question_of, read_calls
from glassdesk.research.record.outcomes import Outcome, Outcomes
from glassdesk.research.request import AnalysisRequest
from glassdesk.store.database import Store

BASKET = "record"
MOST_OPEN, MOST_CLOSED = 2, 4
SOURCE = "the desk's track record"


def with_earlier_calls(
    dossier: Dossier, request: AnalysisRequest, store: Store, view: MarketView
) -> Dossier:
    """`view` is the run's own. No call's words are passed on, only its terms and its outcome."""
    # A caller who may not learn of the account may not learn what else was researched either.
    if not (request.sees_account and set(request.roles) & set(roster.SEE_THE_RECORD)):
        return dossier
    # An agent must not learn the person's calls, nor write what the person's managers read.
    by_agent = is_an_agents(request)
    calls = [c for c in read_calls(store, dossier.instrument.symbol) if c.by_agent == by_agent]
    known = (call for call in calls if call.action and _is_known(call, dossier, request))
    last_of_day = list({(c.called_at.date(), c.horizon_days): c for c in known}.values())
    if not last_of_day:
        return dossier
    outcomes = Outcomes(view, last_of_day)
    entries = [(call, outcome) for call in last_of_day if (outcome := outcomes.of(call))]
    still_open = [entry for entry in entries if entry[1].status == "open"][-MOST_OPEN:]
    closed = [entry for entry in entries if entry[1].status != "open"][-MOST_CLOSED:]
    shown = sorted([*closed, *still_open], key=lambda entry: entry[0].called_at)
    return dossier.with_evidence(item for entry in shown for item in _items(*entry))


def _is_known(call: Call, dossier: Dossier, request: AnalysisRequest) -> bool:
    """A call made after the clock could carry the future in its model, prompts or question.

    It is shown only if this run has all of them anyway, or if fixed rules made it.
    """
    if call.called_at >= dossier.as_of:
        return False
    if call.made_at <= dossier.as_of or call.models == (RULES,):
        return True
    same_question = call.question in (None, question_of(request, call.symbol))
    at_hand = {RULES, *models_of(request)} - {HOST}  # any client's model goes by that name
    same_prompts = call.prompts == request.prompt_version()
    return same_question and same_prompts and set(call.models) <= at_hand


def _items(call: Call, outcome: Outcome) -> Iterator[Evidence]:
    day = call.called_at.date()
    confidence = "" if call.confidence is None else f", confidence {call.confidence:.0%}"
    said = f"On {day}: {call.action}{confidence}, horizon {call.horizon_days} days."
    parts = (said, "Made in hindsight." if call.hindsight else "", _ending(outcome))
    text = " ".join(filter(None, parts))
    known_at = outcome.known_at or call.called_at
    yield Evidence("", f"{BASKET}.call", text, TEXT, day, known_at, SOURCE)
    span = f"From the open of {outcome.entry_day} to the close of {outcome.exit_day}."
    for name, value, note in (
        ("stock_return", outcome.stock_return, span),
        ("excess_return", outcome.excess_return, f"The return less that of {outcome.benchmark}."),
    ):
        if value is not None:
            yield Evidence(
                "", f"{BASKET}.{name}", value, RATIO, outcome.exit_day, known_at, SOURCE, note=note
            )


def _ending(outcome: Outcome) -> str:
    if outcome.status == "open":
        return "Its horizon has not passed, so it has no outcome."
    if outcome.status == "unscored":
        return "It cannot be scored against the index."
    return {True: "It proved right.", False: "It proved wrong.", None: ""}[outcome.hit]
