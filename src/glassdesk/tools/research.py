"""Tools that run the research desk. Each answers soon, since clients drop a long call."""

from typing import Annotated, Any, NotRequired, Protocol

from pydantic import Field
from typing_extensions import TypedDict

from glassdesk.core.errors import InvalidRequest
from glassdesk.tools.answers import Answer
from glassdesk.tools.definition import ToolContext, tool

GROUP = "research"
LONGEST_WAIT_SECONDS = 45

RunId = Annotated[str, Field(min_length=1, max_length=40, description="From start_research")]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Rounds = Annotated[int | None, Field(ge=0, le=10)]


class Task(TypedDict):
    role: str
    round: int
    evidence: Annotated[str, Field(description="This role's material, besides `shared_evidence`")]
    brief: str
    answer_schema: Annotated[dict[str, Any], Field(description="Of submit_report's `report`")]


class Handout(TypedDict):
    instructions: NotRequired[Annotated[str, Field(description="Rules for every role")]]
    shared_evidence: NotRequired[Annotated[str, Field(description="Material for every task")]]
    tasks: NotRequired[list[Task]]


class Report(TypedDict):
    status: str
    text: str
    unverified: Annotated[list[str], Field(description="Its figures that have no source")]


class Findings(TypedDict):
    decision: NotRequired[dict[str, Any]]
    samples: NotRequired[dict[str, Any]]
    reports: NotRequired[dict[str, Report]]
    evidence: NotRequired[Annotated[list[dict[str, Any]], Field(description="What is cited")]]
    figures: NotRequired[dict[str, Any]]
    usage: NotRequired[dict[str, Any]]
    warnings: NotRequired[list[str]]


class Receipt(TypedDict):
    role: str
    round: int
    verified: Annotated[int, Field(description="Figures that were found in the evidence")]
    unverified: list[str]
    notes: list[str]


class State(Answer, Handout, Findings):
    run_id: str
    status: Annotated[
        str, Field(description="queued, running, waiting, completed, failed, cancelled or stopped")
    ]
    symbol: str
    name: str | None
    model: str
    played_by_one_model: bool
    pending_roles: list[str]
    next: Annotated[str, Field(description="What to do now")]
    place: NotRequired[Annotated[int, Field(description="In the queue; 1 is next")]]
    error: NotRequired[dict[str, Any]]
    accepted: NotRequired[Receipt]


class ResearchCounter(Protocol):
    """The desk as an agent reaches it. Without `account`, the agent may not learn of that."""

    def start(self, query: str, options: dict[str, Any], *, account: bool) -> State: ...

    def get(self, run_id: str, role: str | None, wait: float, *, account: bool) -> State: ...

    def cancel(self, run_id: str, *, account: bool) -> State: ...

    def submit(
        self,
        run_id: str,
        role: str,
        number: int | None,
        report: str | dict[str, Any],
        *,
        account: bool,
    ) -> State: ...


@tool(GROUP)
def start_research(
    context: ToolContext,
    query: Annotated[
        str, Field(min_length=1, max_length=2000, description="A symbol, a name or a question")
    ],
    model: Annotated[
        Name | None,
        Field(description="`host` for you, `rules`, or a model's name. Default: the user's own"),
    ] = None,
    as_of: Annotated[
        Name | None, Field(description="An earlier day, such as 2025-06-02. Default: now")
    ] = None,
    horizon: Annotated[Name | None, Field(description="2w, 6m, 1y. Default: 3 months")] = None,
    lang: Annotated[Name | None, Field(description="en, zh, … Default: the query's")] = None,
    agents: Annotated[
        list[Name] | None,
        Field(max_length=30, description="Only these roles or teams, such as analysts, bull"),
    ] = None,
    debate_rounds: Rounds = None,
    risk_rounds: Rounds = None,
    fast: Annotated[bool, Field(description="A round's speakers do not hear each other")] = False,
    samples: Annotated[
        int | None, Field(ge=1, le=20, description="Decide this often; abstain on a split")
    ] = None,
    sample_models: Annotated[
        list[Name] | None, Field(max_length=20, description="Models that take the samples in turn")
    ] = None,
    max_cost: Annotated[float | None, Field(ge=0, description="US dollars")] = None,
) -> State:
    """Start an analysis in which fifteen roles research a company, debate it and decide. It gives
    a run id at once: follow it with get_research. With model="host" you play the roles yourself,
    and no API key is needed. Any other language model costs the user money. It places no order."""
    options = {
        "model": model,
        "as_of": as_of,
        "horizon": horizon,
        "lang": lang,
        "agents": agents,
        "debate_rounds": debate_rounds,
        "risk_rounds": risk_rounds,
        "fast": fast,
        "samples": samples,
        "sample_models": sample_models or (),
        "max_cost": max_cost,
    }
    return _counter(context).start(query, options, account=_has_account(context))


@tool(GROUP)
def get_research(
    context: ToolContext,
    run_id: RunId,
    wait_seconds: Annotated[
        float, Field(ge=0, le=LONGEST_WAIT_SECONDS, description="Wait this long for it to end")
    ] = 0,
    role: Annotated[Name | None, Field(description="Give this role's report in full")] = None,
) -> State:
    """Get an analysis: its progress, or once it has ended the decision and the reports. When you
    play the roles, it gives the next `tasks`, with all that you need for them."""
    return _counter(context).get(run_id, role, wait_seconds, account=_has_account(context))


@tool(GROUP)
def cancel_research(context: ToolContext, run_id: RunId) -> State:
    """Stop an analysis that start_research began. Its finished work is kept."""
    return _counter(context).cancel(run_id, account=_has_account(context))


@tool(GROUP)
def submit_report(
    context: ToolContext,
    run_id: RunId,
    role: Annotated[Name, Field(description="The task's role")],
    report: Annotated[
        str | dict[str, Any], Field(description="Markdown, or the object of its answer_schema")
    ],
    round: Annotated[int | None, Field(ge=1, le=10, description="The task's round")] = None,
) -> State:
    """Hand in your answer to one task of get_research. Its figures are checked against the
    evidence, and once taken it cannot be changed. The answer has the next tasks, if there are new
    ones, or the decision."""
    return _counter(context).submit(run_id, role, round, report, account=_has_account(context))


def _counter(context: ToolContext) -> ResearchCounter:
    if context.open_research is None:
        raise InvalidRequest("This caller cannot use the research desk.")
    return context.open_research()


def _has_account(context: ToolContext) -> bool:
    return context.open_desk is not None
