"""The desk in session, from the gathered evidence to the last sample's verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from glassdesk.agents.choice import RULES, ModelChoice
from glassdesk.agents.outside_config import ServerConfig
from glassdesk.core.clock import utc_now
from glassdesk.core.errors import ModelError
from glassdesk.market.calendars import calendar_of
from glassdesk.market.view import MarketView
from glassdesk.research.cast import Cast
from glassdesk.research.desk import Progress, Speak
from glassdesk.research.dossier import Dossier
from glassdesk.research.floor import Floor
from glassdesk.research.request import AnalysisRequest
from glassdesk.research.sampling import play_samples
from glassdesk.research.stored import warn
from glassdesk.research.verdicts import Tally
from glassdesk.research.wording.phrases import WRITTEN_LANGUAGES
from glassdesk.store.journal import Journal
from glassdesk.tools.definition import ToolContext

# Outside servers describe today, so a live run that is resumed later than this goes without.
OUTSIDE_SERVERS_EXPIRE = timedelta(hours=1)


class Watcher:
    """Is told how a run goes. This one ignores it."""

    def started(self, run_id: str, request: AnalysisRequest, dossier: Dossier) -> None: ...

    def progressed(self, progress: Progress) -> None: ...


@dataclass(frozen=True)
class Players:
    models: Mapping[str, ModelChoice]  # by label
    servers: Sequence[ServerConfig] = ()

    def by_role(self, request: AnalysisRequest) -> dict[str, ModelChoice]:
        return {name: self.models[request.model_of(name)] for name in request.roles}


async def hold_meeting(
    floor: Floor, journal: Journal, players: Players, view: MarketView, watcher: Watcher
) -> list[Floor]:
    """Each sample's floor. Raises ModelError if failures leave the desk without a decision."""
    request, servers = floor.request, players.servers
    watcher.started(journal.run_id, request, floor.dossier)
    open_minutes(floor, journal)
    if servers and (request.as_of or utc_now() - floor.dossier.as_of > OUTSIDE_SERVERS_EXPIRE):
        warn(journal, "Outside MCP servers are off: they describe today, not the run's date.")
        servers = ()
    async with Cast(request, players.by_role(request), ToolContext(view), servers) as cast:

        def speaker(sample: AnalysisRequest) -> Speak:
            return partial(cast.speak, models=players.by_role(sample))

        try:
            floors = await play_samples(floor, journal, speaker, watcher.progressed)
        finally:
            for problem in cast.outside_problems:
                warn(journal, problem)
    if (decision := Tally(floors, ended=True).decision())["status"] == "failed":
        raise ModelError(decision["summary"])
    return floors


def open_minutes(floor: Floor, journal: Journal) -> None:
    """Journals what the reader should know before anything is said."""
    request, dossier = floor.request, floor.dossier
    for note in (*request.notes, *dossier.warnings):
        warn(journal, note)
    if unlisted := calendar_of(dossier.instrument.market).warning(dossier.as_of.date()):
        warn(journal, unlisted)
    if request.lang not in WRITTEN_LANGUAGES and RULES in request.models():
        warn(journal, "The rules write English and Chinese only, so they wrote English.")
