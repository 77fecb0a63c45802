"""`@page`: a route, drawn inside the frame that all pages share."""

import copy
from collections.abc import Awaitable, Callable
from functools import partial, wraps
from typing import Any

from fastapi import Response
from nicegui import ui

from glassdesk.core.errors import NotFound
from glassdesk.web.kit.elements import box, button, card, empty, error_state, heading
from glassdesk.web.kit.loading import as_ours, first_paint, show_failure
from glassdesk.web.kit.navigation import Navigation, Place, place_of
from glassdesk.web.kit.top_bar import TopBar
from glassdesk.web.preferences import COOKIE_PREFIX, HTML_LANGUAGES
from glassdesk.web.wording import COMMON, Phrases, preferences

t = Phrases(COMMON)
Builder = Callable[..., Awaitable[Response | None]]
_BUILD_SECONDS = 60


def page(path: str) -> Callable[[Builder], Builder]:
    """Path and query parameters arrive as in FastAPI. What the page raises is shown on it."""

    def register(build: Builder) -> Builder:
        @wraps(build)
        async def framed(**parameters: Any) -> Response | None:
            return await _framed(place_of(path), partial(build, **parameters))

        ui.page(path, response_timeout=_BUILD_SECONDS)(framed)
        return build

    return register


async def not_found() -> Response | None:
    async def build() -> None:
        raise NotFound(t("There is no page at this address."))

    await _framed(None, build)
    return None


async def _framed(place: Place | None, build: Builder) -> Response | None:
    _apply_preferences()
    ui.page_title(f"{t(place.name)} · glassdesk" if place else "glassdesk")
    for layout in ui.context.client.content.ancestors():
        if layout.tag == "q-page":  # a <main>, which here holds the side bar and the top bar too
            layout.props["role"] = "none"
    with box("gd-shell"):
        navigation = Navigation(place)
        with box("gd-column"):
            bar = TopBar(navigation)
            main = box("gd-main", "main")
    ui.skip_link(t("Skip to the content"), target=main)
    await bar.refresh()
    with main:
        try:
            if response := await build():
                return response
        except Exception as error:
            _show_in_place_of_page(main, place, error)
    # Not sooner: a timer makes NiceGUI send the page, and a slow page's redirect would be lost.
    bar.keep_current()
    ui.on_exception(show_failure)
    await first_paint()
    return None


def _show_in_place_of_page(main: ui.element, place: Place | None, error: Exception) -> None:
    main.clear()
    if isinstance(error, NotFound):
        main.client.status_code = 404
        with card(), empty(t("Not found"), error.message, "search_off"):
            button(t("Go to Home"), path="/")
    else:
        heading(t(place.name) if place else "glassdesk")
        error_state(as_ours(error))


def _apply_preferences() -> None:
    preferred, client = preferences(), ui.context.client
    client.page = copy.copy(client.page)  # NiceGUI keeps these by route, and we by browser
    client.page.language = HTML_LANGUAGES[preferred.language]
    client.page.dark = {"light": False, "dark": True}.get(preferred.theme)
    ui.add_head_html(
        f"<script>document.documentElement.dataset.theme = '{preferred.theme}';"
        f"document.documentElement.dataset.up = '{preferred.up}';"
        f"document.cookie = '{COOKIE_PREFIX}zone=' + "
        "Intl.DateTimeFormat().resolvedOptions().timeZone + '; path=/; samesite=lax';</script>"
    )
