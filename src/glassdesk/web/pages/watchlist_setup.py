"""The watchlist's schedule, and the import of holdings."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from nicegui import events, ui

from glassdesk.core.errors import GlassdeskError
from glassdesk.market.files.reading import DecimalMark
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import score_parts as parts
from glassdesk.web.pages.score_parts import Data

t = kit.Phrases("watchlist")


class Schedule:
    def __init__(self) -> None:
        self._region = kit.Region(self._read, self._draw)
        with kit.box("gd-score-fields"):
            self._market = parts.market_field()
            self._at = ui.input(t("Time at the exchange")).props("type=time stack-label")
        with kit.row():
            kit.text(t("Without a time, an hour after the close."), "gd-small gd-muted gd-grow")
            kit.button(t("Set"), self._set, icon="schedule")

    def _read(self) -> Data:
        from glassdesk.watch.request import CheckOptions

        watch = kit.current_app().watch
        return watch.schedules() | {"limits": watch.check_request(CheckOptions())}

    def _draw(self, found: Data) -> None:
        for each in found["schedules"]:
            market = parts.market_name(each["market"])
            with kit.row():
                with kit.box("gd-grow"):
                    kit.text(f"{market} · {each['at']} {each['zone']}", "gd-strong")
                    due = t("Next: {time}, your time", time=f.local_time(each["due_at"]))
                    kit.text(due, "gd-small gd-muted")
                label = t("End the schedule for {market}", market=market)
                end = partial(self._end, each["market"])
                kit.button(label, end, kind="quiet", icon="close", icon_only=True)
        if not found["schedules"]:
            kit.text(t("No check is scheduled."))
        count, cap = found["limits"]["max_reruns"], f.money(found["limits"]["max_cost"])
        limits = t("A check starts at most {n} analyses, under a cap of {cap}.", n=count, cap=cap)
        kit.text(limits, "gd-small gd-muted")

    async def _set(self) -> None:
        market, at = self._market.value, self._at.value or None
        await kit.attempt(lambda: kit.current_app().watch.schedule(market, at))
        await self._region.refresh()

    async def _end(self, market: str) -> None:
        await kit.attempt(lambda: kit.current_app().watch.unschedule(market))
        await self._region.refresh()


def _read_sources() -> Data:
    from glassdesk.watch.holdings import MAX_BYTES
    from glassdesk.watch.service import PAPER

    app = kit.current_app()
    brokers = [] if app.view().fictional else app.brokers.configured()
    return {"paper": PAPER, "brokers": brokers, "max_bytes": MAX_BYTES}


async def import_holdings(afterwards: Callable[[], Awaitable[None]]) -> None:
    async def read(work: Callable[[], Data]) -> None:
        try:
            found = await kit.fetch(work)
        except GlassdeskError as error:
            with outcome.clear():
                kit.error_state(error)
        else:
            with outcome.clear():
                _imported(found)
            await afterwards()

    async def from_account(name: str) -> None:
        await read(lambda: kit.current_app().watch.import_account(name, prune=bool(prune.value)))

    async def from_file(event: events.UploadEventArguments) -> None:
        content = await event.file.read()

        def work() -> Data:
            with TemporaryDirectory() as folder:
                (path := Path(folder) / "holdings").write_bytes(content)
                mark = DecimalMark(decimal.value) if decimal.value else None
                pruned = bool(prune.value)
                return kit.current_app().watch.import_file(path, decimal=mark, prune=pruned)

        upload.reset()
        await read(work)

    sources = await kit.fetch(_read_sources)
    with kit.dialog(t("Import holdings"), "gd-watchlist-import") as dialog:
        prune = ui.checkbox(t("Stop watching what was imported and is now sold"))
        kit.text(t("From an account"), "gd-label")
        with kit.row():
            kit.button(t("Paper account"), partial(from_account, sources["paper"]))
            for broker in sources["brokers"]:
                kit.button(broker, partial(from_account, broker))
        kit.text(t("From a CSV or xlsx file with a Symbol column, up to 1 MB"), "gd-label")
        too_large = partial(kit.toast, t("Choose one file of up to 1 MB."), "warn")
        upload = ui.upload(
            auto_upload=True,
            max_file_size=sources["max_bytes"],
            on_upload=from_file,
            on_rejected=lambda: too_large(),
        ).classes("hidden")
        with kit.row():
            pick = f"() => getElement({upload.id}).$refs.qRef.pickFiles()"
            kit.button(t("Choose a file"), icon="upload").on("click", js_handler=pick)
            marks = {"": t("Detect"), "point": "1,234.5", "comma": "1.234,5"}
            decimal = ui.select(marks, label=t("Numbers"), value="").classes("gd-grow")
        outcome = kit.stack("gd-region")
        with kit.row("gd-end"):
            kit.button(t("Close"), dialog.close)


def _imported(found: Data) -> None:
    counts = {name: len(found[name]) for name in ("holdings", "added", "removed")}
    read = t("Holdings read: {holdings}. Added: {added}. Removed: {removed}.", **counts)
    kit.notice(read, "good" if found["holdings"] else "warn")
    skipped = [t("Skipped, {reason}: {text}", **row) for row in found["skipped"]]
    parts.notes([*found["notes"], *skipped])
