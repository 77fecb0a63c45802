"""Wiring. This module alone picks the store, the sources and the models."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glassdesk.core.clock import Clock
from glassdesk.core.errors import SettingsError
from glassdesk.core.sourcing import Feed
from glassdesk.market import holidays
from glassdesk.market.calendars import use_mainland_holidays
from glassdesk.market.feed import LiveFeed
from glassdesk.market.sessions import cache_sessions_in
from glassdesk.market.view import MarketView
from glassdesk.settings import Settings
from glassdesk.sources.live import live_sources
from glassdesk.store.database import Store
from glassdesk.store.runs import Runs
from glassdesk.wiring.store import open_store

if TYPE_CHECKING:
    from glassdesk.arena.config import Config
    from glassdesk.arena.service import Arena
    from glassdesk.jobs.queue import Jobs
    from glassdesk.research.ask.service import Supervisor
    from glassdesk.research.briefs import Briefs
    from glassdesk.research.request import AnalysisRequest, Options
    from glassdesk.research.service import Research
    from glassdesk.tools.definition import ToolContext
    from glassdesk.tools.research import ResearchCounter
    from glassdesk.trading.desk import OrderDesk
    from glassdesk.trading.live.desk import LiveDesk
    from glassdesk.trading.policy import Policy
    from glassdesk.trading.prices import PriceCache
    from glassdesk.watch.service import Watch
    from glassdesk.wiring.brokers import Brokers

DEMO_FOLDER = "demo"


class App:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings.load()

    @property
    def home(self) -> Path:
        return self.settings.home

    def reload(self, settings: Settings) -> None:
        """Takes new settings in place. The store and the queue stay, since runs are using them."""
        if (settings.home, settings.database_url) != (self.home, self.settings.database_url):
            raise SettingsError("The home folder or the database has changed. Restart the server.")
        self.settings = settings
        for name in vars(self).keys() - {"settings", "store", "jobs"}:
            vars(self).pop(name, None)

    @cached_property
    def store(self) -> Store:
        cache_sessions_in(self.settings.cache)
        use_mainland_holidays(self.settings.text(holidays.SETTING))
        return open_store(self.settings)

    @cached_property
    def feed(self) -> Feed | None:
        sources = live_sources(self.settings.text, self.settings.cache)
        return LiveFeed(self.store, sources, offline=self.settings.offline)

    def clock(self, as_of: str | None = None) -> Clock:
        return Clock.parse(as_of) if as_of else self.settings.clock

    def view(self, as_of: str | None = None) -> MarketView:
        return self.view_at(self.clock(as_of))

    def view_at(self, clock: Clock) -> MarketView:
        return MarketView(self.store, clock, self.feed)

    def tool_context(self, as_of: str | None = None, caller: str = "cli") -> "ToolContext":
        from glassdesk.tools.definition import ToolContext

        view = self.view(as_of)
        # A server's working directory is its client's choice, and may not be writable.
        outputs = (Path() if caller == "cli" else self.home) / "outputs"
        return ToolContext(
            view,
            caller,
            lambda: self.desk_at(view),
            outputs=outputs,
            open_research=lambda: self._research_counter(view),
        )

    def _research_counter(self, view: MarketView) -> "ResearchCounter":
        from glassdesk.wiring.research_counter import research_counter

        return research_counter(self.settings, view, self.research, lambda: self.jobs)

    def desk(self, as_of: str | None = None) -> "OrderDesk":
        return self.desk_at(self.view(as_of))

    def desk_at(self, view: MarketView) -> "OrderDesk":
        from glassdesk.trading.account import Account
        from glassdesk.trading.desk import OrderDesk

        if self.policy.live:
            return self.live_desk(view)
        return OrderDesk(Account(self.store, view, self.policy, cache=self._price_cache))

    def live_desk(self, view: MarketView | None = None) -> "LiveDesk":
        """In paper mode it reads and reconciles, and sends nothing."""
        from glassdesk.trading.live.desk import LiveDesk
        from glassdesk.trading.live.readings import LiveAccount

        return LiveDesk(LiveAccount(self.store, view or self.view(), self.policy, self.brokers))

    def portfolio(self, broker: str | None = None) -> dict[str, Any]:
        return self.live_desk().portfolio(broker) if broker else self.desk().portfolio()

    @cached_property
    def brokers(self) -> "Brokers":
        from glassdesk.wiring.brokers import Brokers

        return Brokers(self.settings)

    @cached_property
    def policy(self) -> "Policy":
        from glassdesk.wiring.trading import trading_policy

        return trading_policy(self.settings)

    @cached_property
    def _price_cache(self) -> "PriceCache":
        from glassdesk.trading.prices import PriceCache

        return PriceCache()

    @property
    def runs(self) -> Runs:
        return Runs(self.store)

    @cached_property
    def research(self) -> "Research":
        from glassdesk.agents.choice import choose_model
        from glassdesk.research.service import Research

        choose = partial(choose_model, setting=self.settings.text)
        return Research(self.store, self.view_at, choose, self.desk_at)

    @cached_property
    def arena(self) -> "Arena":
        from glassdesk.arena.service import Arena
        from glassdesk.wiring.arena import make_contestant

        make = partial(make_contestant, self.settings)
        return Arena(self.store, self.view_at, self.settings.clock, make)

    def analysis_request(self, query: str, options: "Options") -> "AnalysisRequest":
        from glassdesk.wiring.research import analysis_request

        return analysis_request(query, options, self.settings, self.clock(options.as_of))

    @cached_property
    def supervisor(self) -> "Supervisor":
        from glassdesk.wiring.ask import supervisor

        return supervisor(self.settings, self.store, self.tool_context)

    @cached_property
    def briefs(self) -> "Briefs":
        from glassdesk.wiring.briefs import briefs

        return briefs(self.settings, self.store, self.view_at)

    @cached_property
    def watch(self) -> "Watch":
        from glassdesk.wiring.watch import watch

        return watch(self.settings, self.research, self.portfolio, lambda: self.jobs)

    def record(
        self,
        company: str | None = None,
        as_of: str | None = None,
        *,
        limit: int | None = None,
        offset: int = 0,
    ) -> dict[str, Any]:
        from glassdesk.research.record.service import track_record

        view = self.view(as_of)
        return track_record(self.store, view, company=company, limit=limit, offset=offset)

    @cached_property
    def jobs(self) -> "Jobs":
        from glassdesk.wiring.jobs import open_jobs

        players = {
            "analysis": lambda run_id: self.research.resume(run_id),
            "contest": lambda run_id: self.arena.resume(run_id),
            "brief": lambda run_id: self.briefs.play(run_id),
            "watch": lambda run_id: self.watch.play(run_id),
        }
        return open_jobs(self.settings, self.store, players)

    def start_analysis(self, query: str, options: "Options") -> str:
        """Queues it, and returns its run's id."""
        request = self.analysis_request(query, options)
        return self.jobs.start(partial(self.research.enqueue, request))

    def start_contest(self, config: "Config", path: Path) -> str:
        """Queues it, and returns its run's id. `path` is the config's file."""
        return self.jobs.start(partial(self.arena.enqueue, config, path))

    def read_run(self, run_id: str) -> dict[str, Any]:
        """A run of any kind, as far as it got."""
        run = self.runs.get(run_id)
        readers: dict[str, Callable[[str], dict[str, Any]]] = {
            "analysis": lambda found: self.research.read(found),
            "contest": lambda found: self.arena.read(found),
            "conversation": lambda found: self.supervisor.read(found),
            "brief": lambda found: self.briefs.read(found),
            "watch": lambda found: self.watch.read(found),
        }
        result = readers[run.kind](run.run_id) if run.kind in readers else run.result or {}
        return {"run_id": run.run_id, "status": run.status, **result, "kind": run.kind}

    def document(self, run_id: str, format_name: str) -> bytes:
        """An analysis as a file's content. Its chart sees what the run could see."""
        from glassdesk.reports.export import render

        analysis = self.research.read(run_id)
        return render(analysis, format_name, self.view(analysis["as_of"]))

    def demo(self) -> "App":
        """The fictional market, in a home of its own. It is built on first use."""
        from glassdesk.market.demo.build import DEMO_CLOCK, build_demo_market

        if self.home.name == DEMO_FOLDER and self.view().fictional:
            home = self.home
        else:
            home = self.home / DEMO_FOLDER
        own = {
            "GLASSDESK_HOME": str(home),
            "GLASSDESK_CLOCK": str(DEMO_CLOCK.pin),
            "GLASSDESK_OFFLINE": "true",
            "GLASSDESK_DATABASE_URL": "",
            "PAPER_MODE": "true",
        }
        if (prompts := self.home / "roles").is_dir() and not self.settings.find("GLASSDESK_ROLES"):
            own["GLASSDESK_ROLES"] = str(prompts)
        app = App(self.settings.overridden("the demo", own))
        build_demo_market(app.store)
        return app
