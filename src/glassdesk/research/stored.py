"""An analysis as its run stores it: the request, the evidence once it is gathered, and warnings."""

import hashlib

from pydantic import TypeAdapter

from glassdesk.core.clock import Clock
from glassdesk.core.instruments import Instrument
from glassdesk.research.dossier import Dossier
from glassdesk.research.floor import Floor
from glassdesk.research.request import AnalysisRequest
from glassdesk.research.result import WARNING
from glassdesk.store.journal import Journal
from glassdesk.store.runs import Run

KIND = "analysis"
_INSTRUMENT = TypeAdapter(Instrument)


def request_of(run: Run) -> AnalysisRequest:
    return AnalysisRequest.model_validate(run.of_kind(KIND, "an analysis").inputs["request"])


def has_evidence(run: Run) -> bool:
    return "dossier" in run.inputs


def floor_of(run: Run) -> Floor:
    """Always from the stored inputs, so that a first run and a resumed one see the same bytes."""
    request = request_of(run)
    if has_evidence(run):
        return Floor(request, Dossier.from_json(run.inputs["dossier"]))
    instrument = _INSTRUMENT.validate_python(run.inputs["instrument"])
    clock = Clock.parse(request.as_of) if request.as_of else Clock(run.created_at)
    return Floor(request, Dossier(instrument, clock.now(instrument.market), (), None))


def warn(journal: Journal, text: str) -> None:
    digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]
    journal.steps("desk").record(f"{WARNING}-{digest}", WARNING, text)
