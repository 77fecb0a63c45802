"""Dialogs. Each is removed once it has closed."""

from collections.abc import Iterator
from contextlib import contextmanager

from nicegui import ui

from glassdesk.web.kit.elements import box, button, row, text
from glassdesk.web.wording import COMMON, Phrases

t = Phrases(COMMON)


@contextmanager
def dialog(title: str, classes: str = "", *, titled: bool = True) -> Iterator[ui.dialog]:
    """It opens at once, and outlasts a redraw of the part that opened it."""
    with (
        ui.context.client.content,
        ui.dialog(value=True) as made,
        box(f"gd-card gd-dialog {classes}"),
    ):
        made.on("hide", made.delete).props["aria-label"] = title
        if titled:
            text(title, tag="h2")
        yield made


async def confirm(title: str, message: str, action: str, *, danger: bool = False) -> bool:
    with dialog(title) as asking:
        text(message, "gd-muted", "p")
        with row("gd-end"):
            button(t("Cancel"), lambda: asking.submit(False)).props("autofocus")
            button(action, lambda: asking.submit(True), kind="danger" if danger else "primary")
    return bool(await asking)
