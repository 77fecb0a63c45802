"""A section of the `.env` file, in groups that are each saved and tested on their own."""

from dataclasses import dataclass
from functools import partial

from glassdesk.web import kit
from glassdesk.web.pages.settings.outcomes import Outcome, Refresh, status_badge
from glassdesk.web.pages.settings.rows import Row, said
from glassdesk.wiring.configuration.catalogue import catalogue, entries_of
from glassdesk.wiring.configuration.editing import EnvFile, State
from glassdesk.wiring.configuration.entries import Group
from glassdesk.wiring.configuration.trials import readiness, try_service
from glassdesk.wiring.doctor_findings import Status

t = kit.Phrases("settings")
_FROM_AN_INPUT = "(e) => e.target.closest('.q-input') && !e.isComposing && emit()"


@dataclass(frozen=True)
class _Reading:
    path: str
    states: dict[str, State]
    statuses: dict[str, Status]


async def groups_of(section: str) -> Refresh:
    groups = await kit.off_loop(lambda: catalogue()[section])

    async def refresh() -> None:
        """What is being typed in another group stays."""
        fresh = await kit.off_loop(partial(_read, groups))
        for panel in panels:
            if not panel.changes():
                panel.draw(fresh)

    reading = await kit.off_loop(partial(_read, groups))
    editable = [entry.editable for entry in entries_of(groups)]
    locked = t("Change a locked setting in ./.env or {path}.", path=reading.path)
    if not any(editable):
        kit.notice(locked)
    panels: list[_Panel] = []
    folds = None
    for group in groups:
        if group.folded:
            with (folds := folds or kit.box("gd-card gd-flush")):
                panels.append(_Panel(group, reading, refresh))
        else:
            panels.append(_Panel(group, reading, refresh))
    if any(editable):
        with kit.box("gd-small gd-muted gd-settings-foot"):
            kit.text(t("This page saves to {path}.", path=reading.path))
            if not all(editable):
                kit.text(locked)
    return refresh


def _read(groups: list[Group]) -> _Reading:
    file, settings = EnvFile(), kit.current_app().settings
    server = kit.current_server()  # which a flag may have given another address
    address = {"API_HOST": server.host, "API_PORT": str(server.port)}
    states = file.states(entries_of(groups), settings.overridden("the server's start", address))
    return _Reading(str(file.path), states, readiness(settings, groups))


def _reload() -> bool:
    kit.reload_app()
    return True


class _Panel:
    def __init__(self, group: Group, reading: _Reading, refresh: Refresh) -> None:
        self._group, self._refresh, self._reading = group, refresh, reading
        self._rows: list[Row] = []
        title, about = said(group.title), said(group.about)
        whole = ("gd-settings-fold", "details") if group.folded else ("gd-card gd-flush", "section")
        with kit.box(*whole, aria_label=title):
            with kit.box("gd-settings-head", "summary" if group.folded else "div"):
                with kit.box("gd-grow"):
                    kit.text(title, tag="h2")
                    if about:
                        kit.text(about, "gd-small gd-muted", "p")
                self._badge = kit.row()
                if group.folded:
                    kit.icon("expand_more")
            self._body = kit.box()
            self._outcome = Outcome()
            with kit.row("gd-settings-actions") as self._actions:
                if group.service:
                    kit.button(t("Test the connection"), self._test, icon="cable")
                with kit.row("gd-settings-saving") as self._saving:
                    kit.button(t("Discard"), self._discard, kind="quiet")
                    kit.button(t("Save"), self._save, kind="primary")
        self._body.on("keydown.enter", self._save, js_handler=_FROM_AN_INPUT)
        self.draw(reading)

    def changes(self) -> dict[str, str | None]:
        return {row.entry.name: row.typed for row in self._rows if row.changed}

    def draw(self, reading: _Reading) -> None:
        self._reading = reading
        with self._badge.clear():
            if status := reading.statuses.get(self._group.id):
                status_badge(status)
        with self._body.clear():
            self._rows = [
                Row(entry, reading.states[entry.name], self._offer_saving)
                for entry in self._group.entries
            ]
        self._offer_saving()

    def _offer_saving(self) -> None:
        self._saving.visible = bool(self.changes())
        self._actions.visible = self._saving.visible or self._group.service is not None

    def _discard(self) -> None:
        self._outcome.place.clear()
        self.draw(self._reading)

    async def _save(self) -> None:
        if not (changes := self.changes()):
            return
        if (saved := await self._outcome.of(lambda: EnvFile().save(changes))) is None:
            return
        self._rows = []
        reloaded = await self._outcome.of(_reload)
        await self._refresh()
        states = self._reading.states
        if outranked := ", ".join(each.name for each in saved if states[each.name].outranked):
            kit.toast(t("Saved, but another value outranks {names}.", names=outranked), "warn")
        elif waiting := ", ".join(each.name for each in saved if each.restart):
            kit.toast(t("Saved. Restart the server for {names}.", names=waiting), "warn")
        elif reloaded:
            kit.toast(t("Saved, and in use."))
        else:
            kit.toast(t("Saved, but not in use yet."), "warn")

    async def _test(self) -> None:
        if self.changes():
            self._outcome.say(t("Save first. The test uses what is saved."), "info")
        else:
            await self._outcome.test(lambda: try_service(kit.current_app().settings, self._group))
