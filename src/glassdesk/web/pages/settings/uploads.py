"""Data files go through the importer, which says what it read and what it assumed."""

import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nicegui import events, ui
from nicegui.elements.upload_files import FileUpload

from glassdesk.api.body_limit import MAX_UPLOAD_BYTES
from glassdesk.core.clock import Clock
from glassdesk.core.envelope import jsonable
from glassdesk.core.records import Basis
from glassdesk.market.files.reading import DateOrder, DecimalMark, ImportOptions
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages.settings.outcomes import Outcome, Refresh

t = kit.Phrases("settings")
MAX_FILES = 100
_MAX_BYTES = MAX_UPLOAD_BYTES - 1_000_000  # the form around the files counts too
_BASES = {
    Basis.TRADED: t.later("As traded"),
    Basis.SPLIT_ADJUSTED: t.later("Adjusted for splits"),
    Basis.ADJUSTED: t.later("Adjusted for splits and dividends"),
}
_ORDERS = {
    DateOrder.DMY: t.later("Day, month, year"),
    DateOrder.MDY: t.later("Month, day, year"),
    DateOrder.YMD: t.later("Year, month, day"),
}
_MARKS = {
    DecimalMark.POINT: t.later("Point: 1,234.5"),
    DecimalMark.COMMA: t.later("Comma: 1.234,5"),
}
_FIELDS = {
    "--symbol": t.later("Symbol"),
    "--series": t.later("Macro series"),
    "--known-at": t.later("Saved on"),
    "--basis": t.later("Prices"),
    "--date-order": t.later("Dates"),
    "--decimal": t.later("Decimal mark"),
    "--replace": t.later("Overrule what is stored"),
}
_CHOICES = {str(value): name for value, name in [*_ORDERS.items(), *_MARKS.items()]}
_FLAG = re.compile(rf"({'|'.join(_FIELDS)})\b(?: ({'|'.join(_CHOICES)})\b| traded\|[\w|-]+)?")


async def uploads() -> Refresh:
    return _Importer(fictional=await kit.fetch(lambda: kit.current_app().view().fictional)).clear


class _Importer:
    """Files wait here until they are imported, so that a refusal can be answered with an option."""

    def __init__(self, *, fictional: bool) -> None:
        self._files: dict[str, FileUpload] = {}
        about = t(
            "Prices, SEC files, FRED series, headlines, splits and dividends. The kind of each "
            "file is detected."
        )
        with kit.card(t("Import files"), about):
            if fictional:
                kit.notice(t("These files would join the demo's fictional market."), "warn")
            self._drop_zone()
            self._waiting = kit.row()
            self._options()
            self._outcome = Outcome(reword=_by_field)
            with kit.row("gd-end"):
                kit.button(t("Import"), self._import, kind="primary")
        self._reports = kit.stack("gd-region")

    async def clear(self) -> None:
        self._outcome.place.clear()

    def _drop_zone(self) -> None:
        limits = t("Up to {n} files and {mb} MB.", n=MAX_FILES, mb=_MAX_BYTES // 10**6)
        self._upload = ui.upload(
            multiple=True,
            auto_upload=True,
            max_files=MAX_FILES,
            max_total_size=_MAX_BYTES,
            on_multi_upload=self._received,
            on_rejected=lambda: self._outcome.say(limits, "bad"),
        ).classes("gd-settings-drop")
        self._upload.on("failed", lambda: self._outcome.say(t("The upload failed."), "bad"), [])
        with (
            self._upload.add_slot("header"),
            kit.empty(t("Drop files here"), limits, "upload_file"),
        ):
            pick = f"() => getElement({self._upload.id}).$refs.qRef.pickFiles()"
            kit.button(t("Choose files")).on("click", js_handler=pick)
            ui.element("q-uploader-add-trigger").props("tabindex=-1")

    def _options(self) -> None:
        def choice(flag: str, names: Mapping[Any, str]) -> ui.select:
            options = {"": t("From the file"), **{str(n): t(each) for n, each in names.items()}}
            return ui.select(options, label=t(_FIELDS[flag]), value="")

        def typed(flag: str, example: str) -> ui.input:
            hint = t("Such as {example}", example=example)
            return ui.input(t(_FIELDS[flag]), placeholder=hint).props("stack-label")

        with kit.box(tag="details") as self._more:
            kit.text(t("Options"), "gd-link gd-info gd-settings-more", "summary")
            with kit.stack():
                with kit.grid("3"):
                    self._symbol = typed("--symbol", "AAPL")
                    self._series = typed("--series", "UNRATE")
                    self._known_at = typed("--known-at", "2025-06-02")
                    self._basis = choice("--basis", _BASES)
                    self._order = choice("--date-order", _ORDERS)
                    self._mark = choice("--decimal", _MARKS)
                self._replace = ui.checkbox(t(_FIELDS["--replace"]))

    def _received(self, event: events.MultiUploadEventArguments) -> None:
        self._upload.reset()
        files = self._files | {file.name: file for file in event.files}
        if len(files) > MAX_FILES or sum(file.size() for file in files.values()) > _MAX_BYTES:
            self._outcome.say(t("That is too much at once. Import these files first."), "bad")
            return
        self._files = files
        self._outcome.place.clear()
        with self._waiting.clear():
            for name in files:
                ui.chip(name, color=None, removable=True).classes("gd-settings-file").on(
                    "remove", lambda name=name: self._files.pop(name, None)
                )

    def _chosen(self) -> ImportOptions:
        known_at = (self._known_at.value or "").strip()
        return ImportOptions(
            (self._symbol.value or "").strip() or None,
            (self._series.value or "").strip() or None,
            Basis(self._basis.value) if self._basis.value else None,
            Clock.parse(known_at, "--known-at") if known_at else None,
            bool(self._replace.value),
            DateOrder(self._order.value) if self._order.value else None,
            DecimalMark(self._mark.value) if self._mark.value else None,
        )

    async def _import(self) -> None:
        if not (files := list(self._files.values())):
            self._outcome.say(t("Choose a file first."), "info")
            return
        self._reports.clear()
        with TemporaryDirectory() as folder:
            places = {Path(folder, str(n)): file for n, file in enumerate(files)}
            for place, file in places.items():
                await file.save(place)
            named = {place: file.name for place, file in places.items()}
            reports = await self._outcome.of(lambda: _imported(named, self._chosen()))
        if reports is None:
            self._more.props["open"] = True
            return
        self._files = {}
        self._waiting.clear()
        with self._reports:
            for report in reports:
                _report(report)


def _by_field(message: str) -> str:
    """The importer names flags, and each of them is a field under Options."""

    def named(flag: re.Match[str]) -> str:
        choice = f": {t(_CHOICES[flag[2]])}" if flag[2] else ""
        return f"“{t(_FIELDS[flag[1]])}{choice}”"

    return _FLAG.sub(named, message)


def _imported(files: Mapping[Path, str], options: ImportOptions) -> Any:
    from glassdesk.wiring.configuration.uploads import import_uploads

    return jsonable(import_uploads(kit.current_app().store, files, options))


def _report(report: dict[str, Any]) -> None:
    added = sum(report["added"].values())
    with kit.card(report["file"], report["kind"]) as beside:
        with beside:
            label = t("New rows: {n}", n=f"{added:,}") if added else t("Nothing new")
            kit.badge(label, "good" if added else "neutral")
        symbols = report["symbols"]
        basis = report["basis"] and t(_BASES[report["basis"]])
        facts = {
            t("About"): ", ".join(symbols[:5]) + (" …" if symbols[5:] else ""),
            t("From"): report["first"] and f.day(report["first"]),
            t("To"): report["last"] and f.day(report["last"]),
            t("Read"): ", ".join(f"{kind}: {n:,}" for kind, n in report["read"].items()),
            t("Prices, assumed") if report["basis_assumed"] else t("Prices"): basis,
        }
        kit.facts(*((label, value) for label, value in facts.items() if value))
        columns = ", ".join(f"{meaning} ← {name}" for meaning, name in report["columns"].items())
        skipped = [
            f"{each['rows']:,} × {each['reason']} ({'; '.join(each['examples'])})"
            for each in report["skipped"]
        ]
        _lines(t("Columns"), [columns] if columns else [])
        _lines(t("Assumed and noted"), report["notes"])
        _lines(t("Skipped rows"), skipped)
        for warning in report["warnings"]:
            kit.notice(_by_field(warning), "warn")


def _lines(label: str, lines: list[str]) -> None:
    if lines:
        with kit.box():
            kit.text(label, "gd-label")
            for line in lines:
                kit.text(_by_field(line), "gd-pre")
