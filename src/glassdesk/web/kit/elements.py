"""The small parts of a page. All of them show what they are given as text."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from nicegui import helpers, ui
from nicegui.elements.mixins.text_element import TextElement

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.secrets import redact
from glassdesk.web.kit.advice import for_a_page
from glassdesk.web.wording import COMMON, Phrases

t = Phrases(COMMON)
Tone = Literal["neutral", "info", "good", "warn", "bad", "up", "down"]
ButtonKind = Literal["primary", "secondary", "quiet", "danger"]
_ICONS = {"good": "check_circle", "warn": "warning_amber", "bad": "error_outline"}
# The first click of a double click may put another order's button under the pointer.
_FIRST_CLICK_ONLY = "e => e.detail > 1 || emit()"
# In an input method Enter picks a word, and with Shift it breaks the line.
_PLAIN_ENTER = "e => { if (!e.isComposing && !e.shiftKey) { e.preventDefault(); emit(); } }"


def box(classes: str = "", tag: str = "div", **attributes: object) -> ui.element:
    """`aria_label="…"` becomes `aria-label`. Unlike in `.props("…")`, no value is parsed."""
    element = ui.element(tag).classes(classes)
    element.props.update({name.replace("_", "-"): value for name, value in attributes.items()})
    return element


def text(content: str, classes: str = "", tag: str = "div") -> TextElement:
    return TextElement(tag=tag, text=content).classes(classes)


def link(content: str, path: str, classes: str = "gd-link") -> TextElement:
    """To one of the app's own pages."""
    element = text(content, classes, "a")
    element.props["href"] = path
    return element


def icon(name: str) -> ui.icon:
    """By its name in Material Icons."""
    return ui.icon(f"o_{name}")


def row(classes: str = "") -> ui.element:
    return box(f"gd-row {classes}")


def stack(classes: str = "") -> ui.element:
    return box(f"gd-stack {classes}")


def grid(shape: Literal["2", "3", "main-side", "fields"] = "2") -> ui.element:
    """Columns, which become one on a narrow screen."""
    return box(f"gd-grid gd-grid-{shape}")


def heading(title: str, subtitle: str = "") -> ui.element:
    """A page's title. Enter what it returns to put buttons beside it."""
    with box("gd-heading"):
        with box():
            text(title, tag="h1")
            if subtitle:
                text(subtitle, "gd-muted", "p")
        return row()


@contextmanager
def card(title: str = "", subtitle: str = "", *, flush: bool = False) -> Iterator[ui.element]:
    """Yields the place beside the title. A `flush` card lets a table reach its edges."""
    with box("gd-card gd-flush" if flush else "gd-card", "section") as whole:
        beside = whole
        if title:
            whole.props["aria-label"] = title
            with box("gd-card-head"):
                with box():
                    text(title, tag="h2")
                    if subtitle:
                        text(subtitle, "gd-small gd-muted", "p")
                beside = row()
        yield beside


def stats() -> ui.element:
    """A strip of `stat`s."""
    return box("gd-stats")


def stat(label: str, value: str, note: str = "", classes: str = "") -> None:
    with box("gd-stat", role="group", aria_label=label):
        text(label, "gd-label")
        text(value, f"gd-stat-value {classes}")
        if note:
            text(note, "gd-small gd-muted")


def facts(*pairs: tuple[str, str]) -> None:
    with box("gd-facts", "dl"):
        for label, value in pairs:
            with box():
                text(label, "gd-label", "dt")
                text(value, tag="dd")


def badge(label: str, tone: Tone = "neutral") -> TextElement:
    return text(label, f"gd-badge gd-{tone}", "span")


def meter(label: str, fraction: float, tone: Tone = "info") -> None:
    percent = round(100 * min(max(fraction, 0), 1))
    with box(f"gd-meter gd-{tone}", role="meter", aria_label=label, aria_valuenow=percent):
        box().style(f"width: {percent}%")


def button(
    label: str,
    on_click: Callable[[], Any] | None = None,
    *,
    kind: ButtonKind = "secondary",
    icon: str | None = None,
    path: str | None = None,
    icon_only: bool = False,
    repeats: bool = False,
) -> ui.button:
    """It ignores clicks while its handler runs. With `path` it is a link.

    A double click counts once, unless the button `repeats`, as one that turns pages does.
    """
    made = ui.button("" if icon_only else label, color=None, icon=icon and f"o_{icon}")
    made.classes(f"gd-button gd-{kind}").props("unelevated no-caps no-wrap :ripple=false")
    if icon_only:
        made.classes("gd-icon-only").props.update({"aria-label": label, "title": label})
    if path:
        made.props["href"] = path

    async def clicked() -> None:
        if on_click is None or made.props.get("loading"):
            return
        made.props["loading"] = True
        try:
            # The handler may redraw the part of the page that holds this button.
            with made.client.content:
                if helpers.should_await(result := on_click()):
                    await result
        finally:
            if not made.is_deleted:
                made.props["loading"] = False

    if on_click is None:
        return made
    if repeats:
        return made.on_click(clicked)
    on_first_click(made, clicked)
    return made


def on_first_click(element: ui.element, handler: Callable[[], Any]) -> None:
    element.on("click", handler, js_handler=_FIRST_CLICK_ONLY)


def on_enter(field: ui.element, handler: Callable[[], Any]) -> None:
    field.on("keydown.enter", handler, js_handler=_PLAIN_ENTER)


def notice(message: str, tone: Tone = "info") -> ui.element:
    """Enter what it returns to add a button."""
    with box(f"gd-notice gd-{tone}", role="alert" if tone == "bad" else "status") as whole:
        icon(_ICONS.get(tone, "info"))
        text(for_a_page(message), "gd-grow")
    return whole


def empty(title: str, hint: str = "", icon_name: str = "inbox") -> ui.element:
    """Enter what it returns to offer the next step."""
    with box("gd-empty") as whole:
        icon(icon_name)
        text(title, "gd-strong")
        if hint:
            text(for_a_page(hint), "gd-muted", "p")
    return whole


def error_state(error: GlassdeskError) -> ui.element:
    with box("gd-notice gd-bad gd-error", role="alert") as whole:
        icon(_ICONS["bad"])
        with box("gd-grow"):
            text(for_a_page(redact(error.message)))
            text(error.code, "gd-small gd-mono")
    return whole


def markdown(source: str) -> ui.html:
    """For text by models, news and users: it runs no script and loads no image."""
    from glassdesk.reports.safe_html import safe_html

    return ui.html(source, sanitize=safe_html).classes("gd-prose")


def toast(message: str, tone: Tone = "good") -> None:
    lasting = tone in ("warn", "bad")
    ui.notify(
        for_a_page(message),
        position="bottom",
        icon=f"o_{_ICONS.get(tone, 'info')}",
        classes=f"gd-toast gd-toast-{tone}",
        close_button=t("Close") if lasting else False,
        timeout=15_000 if lasting else 4000,
    )
