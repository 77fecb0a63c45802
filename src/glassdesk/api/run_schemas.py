"""What `/api/runs` takes and gives, for validation and for OpenAPI."""

from datetime import date, datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from glassdesk.api.answers import Error
from glassdesk.core.instruments import Instrument
from glassdesk.research.request import MAX_QUERY_LENGTH, MAX_ROUNDS, MAX_SAMPLES
from glassdesk.research.shapes import Action, Decision, Figures, Report, Usage
from glassdesk.store.runs import Status

Data = TypeVar("Data")
Name = Annotated[str, Field(min_length=1, max_length=200)]
Rounds = Annotated[int | None, Field(ge=0, le=MAX_ROUNDS)]
Dollars = Annotated[float | None, Field(ge=0, description="US dollars")]


class _Given(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class NewAnalysis(_Given):
    """The flags of `glassdesk analyze`. What is left out comes from the settings."""

    query: Annotated[str, Field(min_length=1, max_length=MAX_QUERY_LENGTH, examples=["AAPL"])]
    as_of: Annotated[Name | None, Field(examples=["2025-06-02"])] = None
    model: Name | None = None
    role_models: Annotated[dict[Name, Name], Field(max_length=30)] = {}
    agents: Annotated[list[Name] | None, Field(max_length=30)] = None
    debate_rounds: Rounds = None
    risk_rounds: Rounds = None
    fast: bool = False
    horizon: Annotated[Name | None, Field(examples=["6m"])] = None
    lang: Name | None = None
    max_cost: Dollars = None
    samples: Annotated[int | None, Field(ge=1, le=MAX_SAMPLES)] = None
    sample_models: Annotated[list[Name], Field(max_length=MAX_SAMPLES)] = []
    propose: bool = False


class Resumption(_Given):
    max_cost: Dollars = None


class Ok(BaseModel, Generic[Data]):
    ok: Literal[True]
    data: Data


class _Open(BaseModel):
    model_config = ConfigDict(extra="allow")


class Standing(_Open):
    run_id: str
    kind: str
    status: Status
    place: Annotated[int | None, Field(description="In the queue; 1 is next")]


class Listed(_Open):
    """With its kind's summary, such as `symbol`, `model`, `action` and `cost_usd`."""

    run_id: str
    kind: str
    status: Status
    created_at: datetime
    title: str


class Listing(BaseModel):
    runs: list[Listed]
    total: Annotated[int, Field(description="Matches on all pages")]


class Sample(_Open):
    sample: int
    model: str
    status: Literal["decided", "abstained", "failed", "pending"]
    action: Action | None
    confidence: float | None


class Samples(_Open):
    count: int
    agreeing: int
    needed: int
    split: bool
    failed: int
    actions: dict[str, int]
    shown: Annotated[int, Field(description="The sample whose debate the analysis holds")]
    text: str
    each: list[Sample]


class Evidence(_Open):
    id: str
    name: str
    value: Any
    period_end: date | None
    known_at: datetime | None
    source: str | None


class Proposal(_Open):
    status: Annotated[str, Field(description="pending_approval, refused, none, or its later fate")]
    reason: str | None = None
    request_id: str | None = None
    confirm_token: Annotated[str | None, Field(description="For /api/approve-trade")] = None


class Analysis(Standing):
    kind: Literal["analysis"]
    error: Error | None
    instrument: Instrument
    as_of: datetime
    model: str
    played_by_one_model: bool = False
    decision: Annotated[Decision, Field(description="`failed` until the run has decided")]
    samples: Samples | None = None
    proposal: Proposal | None
    reports: dict[str, Report]
    pending_roles: list[str]
    evidence: list[Evidence]
    figures: Figures
    usage: Usage
    warnings: list[str]


class OtherRun(Standing):
    """As `glassdesk runs show --json` gives it."""

    kind: Literal["contest", "probe", "conversation", "brief", "watch"]


class RunAnswer(BaseModel):
    ok: Literal[True]
    data: Analysis | OtherRun


class Deleted(BaseModel):
    run_id: str
    deleted: Literal[True]
