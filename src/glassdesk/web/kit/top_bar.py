"""What every page shows: the mode, the fictional label, the halt switch and the preferences."""

from typing import Any

from nicegui import ui

from glassdesk.core.errors import GlassdeskError
from glassdesk.trading import switches
from glassdesk.trading.policy import Policy
from glassdesk.web.kit.dialogs import confirm
from glassdesk.web.kit.elements import (
    badge,
    box,
    button,
    icon,
    notice,
    on_first_click,
    row,
    stack,
    text,
    toast,
)
from glassdesk.web.kit.loading import attempt, fetch, poll
from glassdesk.web.kit.navigation import Navigation
from glassdesk.web.kit.serving import OPERATOR, current_app
from glassdesk.web.preferences import COOKIE_PREFIX
from glassdesk.web.sign_in import SIGN_OUT
from glassdesk.web.wording import COMMON, Phrases, preferences

t = Phrases(COMMON)
_POLL_SECONDS = 2
_HALT_REASON = "The switch in the web app, or `glassdesk unhalt`, lifts it."


def _standing() -> dict[str, Any]:
    app = current_app()
    market: dict[str, Any] = {}
    try:
        view = app.view()
        market = {"fictional": view.fictional, "pinned": view.clock.pinned and view.now().date()}
        desk = app.desk()
    except GlassdeskError as error:  # the switch must still show that it worked
        with app.store.read() as connection:
            reason = switches.halt_reason(connection, Policy())
        return market | {"problem": error.message, "halted": bool(reason), "halt_reason": reason}
    return market | desk.status() | {"waiting": len(desk.pending()), "on": app.policy.live_enabled}


class TopBar:
    def __init__(self, navigation: Navigation) -> None:
        self._navigation = navigation
        self._shown: dict[str, Any] = {}
        with box("gd-top", "header", role="banner") as self._bar:
            with box(
                "gd-button gd-quiet gd-icon-only gd-nav-opener",
                "button",
                popovertarget=navigation.element.html_id,
                aria_label=t("Menu"),
            ):
                icon("menu")
            self._labels = row("gd-grow gd-top-labels")
            self._switch = box("gd-halt", "button", role="switch", aria_label=t("Halt trading"))
            on_first_click(self._switch, self._flip)
            with self._switch:
                box("gd-halt-track", "span")
                self._switch_text = text(t("Halt"), tag="span")
            _preferences_menu()
        self._banner = box("gd-banner")

    def keep_current(self) -> None:
        poll(_POLL_SECONDS, self.refresh)

    async def refresh(self) -> None:
        try:
            standing = await fetch(_standing)
        except GlassdeskError as error:
            standing = {"problem": error.message}
        if standing != self._shown and not self._bar.is_deleted:
            self._shown = standing
            self._draw(standing)

    def _draw(self, standing: dict[str, Any]) -> None:
        mode, halted = standing.get("mode"), bool(standing.get("halted"))
        self._bar.props["data-mode"] = mode
        self._navigation.show_waiting(standing.get("waiting", 0))
        self._switch.props["aria-checked"] = str(halted).lower()
        self._switch_text.text = t("Halted") if halted else t("Halt")
        with self._labels.clear():
            if mode == "live":
                text(t("LIVE"), "gd-mode gd-mode-live")
                off = t("Orders are refused: LIVE_TRADING_ENABLED is off")
                meaning = t("Orders go to your broker") if standing["on"] else off
                text(meaning, "gd-wide-only gd-strong")
            else:
                text(t("Paper") if mode else t("Mode unknown"), "gd-mode")
            if standing.get("fictional"):
                badge(t("Fictional market"), "warn")
            if day := standing.get("pinned"):
                text(t("Clock pinned at {day}", day=day), "gd-small gd-muted gd-wide-only")
        with self._banner.clear():
            if halted:
                notice(self._why_halted(standing["halt_reason"]), "bad")
            if problem := standing.get("problem"):
                notice(problem, "bad")

    def _why_halted(self, reason: str) -> str:
        said = t("Trading is halted. Every order is refused until you lift the halt.")
        return said if reason == _HALT_REASON else f"{said} {reason}"

    async def _flip(self) -> None:
        """Halting asks nothing, and reads no trading setting that could stand in its way."""
        if self._shown.get("halt_reason") == switches.HALTED_BY_SETTING:
            where = t("TRADING_HALTED holds this halt. Change it where it is set, and restart.")
            toast(where, "warn")
        elif not self._shown.get("halted"):
            await attempt(lambda: switches.halt(current_app().store, _HALT_REASON, OPERATOR))
        elif await confirm(
            t("Lift the halt?"), t("Agents can place orders again at once."), t("Lift the halt")
        ):
            await attempt(lambda: switches.unhalt(current_app().store, OPERATOR))
        await self.refresh()


def _preferences_menu() -> None:
    with (
        button(t("Preferences"), kind="quiet", icon="tune", icon_only=True),
        ui.menu().props("anchor='bottom right' self='top right' role=dialog :offset=[0,8]"),
        stack("gd-preferences"),
    ):
        _choice(t("Language"), "language", {"en": "English", "zh": "中文"})
        themes = {"system": t("System"), "light": t("Light"), "dark": t("Dark")}
        _choice(t("Theme"), "theme", themes)
        _choice(t("Rising prices"), "up", {"green": t("Green"), "red": t("Red")})
        with box(tag="form", method="post", action=SIGN_OUT):
            text(t("Sign out"), "gd-button gd-secondary gd-full", "button")


def _choice(label: str, name: str, options: dict[str, str]) -> None:
    with box("gd-stack gd-tight", role="group", aria_label=label):
        text(label, "gd-label")
        with box("gd-segments"):
            for value, shown in options.items():
                cookie = f"{COOKIE_PREFIX}{name}={value}; path=/; max-age=31536000; samesite=lax"
                option = text(shown, tag="button")
                option.props["aria-pressed"] = str(getattr(preferences(), name) == value).lower()
                keep = f"() => {{ document.cookie = '{cookie}'; location.reload(); }}"
                option.on("click", js_handler=keep)
