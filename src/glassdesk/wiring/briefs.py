"""Briefs, paced by the settings."""

from collections.abc import Callable

from glassdesk.core.clock import Clock
from glassdesk.market.view import MarketView
from glassdesk.research.briefs import Briefs
from glassdesk.settings import Settings
from glassdesk.store.database import Store

LONGEST_DELAY_MS = 10_000


def briefs(settings: Settings, store: Store, view_at: Callable[[Clock], MarketView]) -> Briefs:
    return Briefs(
        store, view_at, lambda: settings.integer("METRIC_DELAY_MS", 0, 0, LONGEST_DELAY_MS)
    )
