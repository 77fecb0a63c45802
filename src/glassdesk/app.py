"""Wiring. This module alone picks the store, the sources and the models."""

from functools import cached_property
from pathlib import Path

from glassdesk.core.clock import Clock
from glassdesk.core.sourcing import Feed
from glassdesk.market.feed import LiveFeed
from glassdesk.market.view import MarketView
from glassdesk.settings import Settings
from glassdesk.sources.live import live_sources
from glassdesk.store.database import Store

STORE_FILE = "glassdesk.db"


class App:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings.load()

    @property
    def home(self) -> Path:
        return self.settings.home

    @cached_property
    def store(self) -> Store:
        return Store(self.home / STORE_FILE)

    @cached_property
    def feed(self) -> Feed | None:
        sources = live_sources(self.settings.text, self.home / "cache")
        return LiveFeed(self.store, sources, offline=self.settings.offline)

    def clock(self, as_of: str | None = None) -> Clock:
        return Clock.parse(as_of) if as_of else self.settings.clock

    def view(self, as_of: str | None = None) -> MarketView:
        return MarketView(self.store, self.clock(as_of), self.feed)
