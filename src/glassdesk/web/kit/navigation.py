"""The side bar. On a narrow screen it is a popover, to which browsers give focus and Escape."""

from dataclasses import dataclass

from nicegui import ui
from nicegui.elements.mixins.text_element import TextElement

from glassdesk.web.assets import LOGO
from glassdesk.web.kit.elements import badge, box, icon, text
from glassdesk.web.wording import COMMON, Phrases

t = Phrases(COMMON)


@dataclass(frozen=True)
class Place:
    path: str
    name: str
    icon: str


GROUPS = {
    "": [Place("/", t.later("Home"), "space_dashboard")],
    t.later("Analyse"): [
        Place("/research", t.later("Research"), "groups"),
        Place("/result", t.later("Result"), "fact_check"),
        Place("/ask", t.later("Ask"), "forum"),
        Place("/history", t.later("History"), "history"),
    ],
    t.later("Trade"): [
        Place("/portfolio", t.later("Portfolio"), "pie_chart"),
        Place("/approvals", t.later("Approvals"), "verified_user"),
        Place("/watchlist", t.later("Watchlist"), "visibility"),
    ],
    t.later("Evaluate"): [
        Place("/arena", t.later("Arena"), "leaderboard"),
        Place("/lab", t.later("Lab"), "science"),
        Place("/record", t.later("Record"), "track_changes"),
    ],
}
_SETTINGS = Place("/settings", t.later("Settings"), "settings")
PLACES = [*(place for places in GROUPS.values() for place in places), _SETTINGS]


def place_of(path: str) -> Place | None:
    section = "/" + path.split("/")[1]
    return next((place for place in PLACES if place.path == section), None)


class Navigation:
    waiting: TextElement

    def __init__(self, here: Place | None) -> None:
        self._here = here
        with box("gd-nav", "nav", popover="auto", aria_label=t("Pages")) as self.element:
            with box("gd-brand", "a", href="/"):
                ui.html(LOGO, sanitize=False)
                text("glassdesk")
            for group, places in GROUPS.items():
                if group:
                    text(t(group), "gd-nav-group")
                for place in places:
                    self._link(place)
            box("gd-grow")
            self._link(_SETTINGS)

    def show_waiting(self, count: int) -> None:
        self.waiting.text = str(count or "")

    def _link(self, place: Place) -> None:
        with box("gd-nav-link", "a", href=place.path) as link:
            if place == self._here:
                link.props["aria-current"] = "page"
            icon(place.icon)
            text(t(place.name), "gd-grow", "span")
            if place.path == "/approvals":
                self.waiting = badge("", "info").classes("gd-count")
