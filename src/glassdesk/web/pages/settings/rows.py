"""One setting: its name and meaning, and a field or its value."""

import re
from collections.abc import Callable

from nicegui import ui

from glassdesk.web import kit
from glassdesk.wiring.configuration.editing import State
from glassdesk.wiring.configuration.entries import Entry, Words
from glassdesk.wiring.configuration.forms import MAX_VALUE_CHARS

t = kit.Phrases("settings")
_ORIGINS = {
    "the environment": t.later("the environment"),
    "the demo": t.later("the demo"),
    "the server's start": t.later("the server's start"),
}


def said(words: Words) -> str:
    return re.sub("`(.*?)`", r"“\1”", words.zh if kit.language() == "zh" else words.en)


class Row:
    def __init__(self, entry: Entry, state: State, on_change: Callable[[], None]) -> None:
        self.entry, self._state, self._on_change = entry, state, on_change
        self._start = "" if entry.secret else state.saved
        self._field: ui.input | ui.select | None = None
        self._removing = False
        with kit.box("gd-settings-row"):
            with kit.box():
                with kit.row("gd-tight"):
                    kit.text(entry.name, "gd-mono gd-strong gd-settings-name")
                    if entry.restart and entry.editable:
                        kit.badge(t("Needs a restart"))
                kit.text(said(entry.meaning), "gd-small gd-muted")
            with kit.box("gd-settings-value"):
                if entry.editable:
                    self._edit()
                else:
                    self._show()
                if state.unreadable:
                    expected = entry.form.expected
                    problem = t("This cannot be read. It must be {expected}.", expected=expected)
                    kit.text(problem, "gd-small gd-bad")

    @property
    def typed(self) -> str | None:
        """None to remove it."""
        value = str(self._field.value or "") if self._field else ""
        return None if self._removing and not value else value

    @property
    def changed(self) -> bool:
        return self._field is not None and self.typed != self._start

    def _edit(self) -> None:
        entry, state = self.entry, self._state
        usual = t("Default: {value}", value=entry.default) if entry.default else t("Not set")
        with kit.box("gd-settings-field"):
            if entry.form.choices:
                choices = {each: each for each in (*entry.form.choices, self._start) if each}
                self._field = ui.select({"": usual, **choices}, value=self._start)
                self._field.on_value_change(self._dim_default)
                self._dim_default()
            else:
                hint = self._secret_hint() if entry.secret else usual
                self._field = ui.input(value=self._start, password=entry.secret, placeholder=hint)
                self._field.props.update(
                    autocomplete="new-password" if entry.secret else "off",
                    maxlength=MAX_VALUE_CHARS + 1,  # so that too much is refused, and not cut
                    spellcheck="false",
                    autocapitalize="off",
                )
            self._field.props["aria-label"] = entry.name
            self._field.classes("gd-grow").on_value_change(self._on_change)
            if entry.secret and state.saved:
                label = t("Remove {name}", name=entry.name)
                kit.button(label, self._remove, kind="quiet", icon="delete", icon_only=True)
        if state.outranked:
            note = t("Set in {origin}, which outranks what you save here.", origin=self._origin())
            kit.text(note, "gd-small gd-warn")
        elif state.origin and state.value != state.saved:
            kit.text(t("In use from {origin}.", origin=self._origin()), "gd-small gd-muted")
        if state.origin and state.value != state.saved and not entry.secret:
            kit.text(t("In use: {value}", value=state.value), "gd-small gd-muted")

    def _dim_default(self) -> None:
        if self._field:
            dim = "gd-settings-unset"
            self._field.classes(None if self._field.value else dim, remove=dim)

    def _secret_hint(self) -> str:
        if self._removing:
            return t("Will be removed")
        if self._state.saved:
            return t("Saved. Type to replace it")
        return t("Not saved here") if self._state.value else t("Not set")

    def _remove(self) -> None:
        self._removing = not self._removing
        if self._field:
            self._field.value = ""
            self._field.props["placeholder"] = self._secret_hint()
        self._on_change()

    def _show(self) -> None:
        state, default = self._state, self.entry.default
        with kit.box("gd-settings-fixed", title=t("Changed only in the file")):
            kit.icon("lock")
            if state.value or default:
                kit.text(state.value or default, "gd-mono", "span")
            if state.value:
                kit.text(t("from {origin}", origin=self._origin()), "gd-small gd-muted", "span")
            else:
                kit.text(t("by default") if default else t("Not set"), "gd-small gd-muted", "span")

    def _origin(self) -> str:
        origin = self._state.origin
        return t(_ORIGINS[origin]) if origin in _ORIGINS else origin
