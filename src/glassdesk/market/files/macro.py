"""Macro series: FRED and ALFRED downloads, and the FRED API's replies."""

import re
from datetime import date
from typing import Any

from glassdesk.core.records import Observation
from glassdesk.market.files.dates import looks_like_date
from glassdesk.market.files.naming import SERIES_ID, series_for
from glassdesk.market.files.numbers import is_number
from glassdesk.market.files.reading import BadFile, BadRow, Kind, Reading
from glassdesk.market.files.rows import Rows
from glassdesk.market.files.table import Table
from glassdesk.sources.fred_payloads import parse_observations

_WITH_VINTAGE = re.compile(r"(.+)_(\d{8})")  # ALFRED heads a column GDP_20240130
_MACRO_MEANINGS = {"date", "value", "series", "vintage"}


def holds_fred_reply(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("observations"), list)


def read_fred_reply(document: dict[str, Any], reading: Reading) -> None:
    named = document.get("series_id")
    in_content = named if isinstance(named, str) and SERIES_ID.fullmatch(named) else None
    series = series_for(reading, in_content)
    reading.kind = Kind.MACRO
    observations = parse_observations(document, series, reading.batch.source).observations
    if len({one.vintage for one in observations}) == 1:  # the download day, not a release
        for one in observations:
            if one.value is None:
                reading.skip("no value", str(one.period))
        observations = [one._replace(vintage=None) for one in observations if one.value is not None]
    if not observations:
        raise BadFile("It holds no values.")
    reading.batch.observations = observations


def holds_macro(table: Table) -> bool:
    only_macro = table.has("date") and table.columns.keys() <= _MACRO_MEANINGS
    return only_macro and bool(_value_columns(table))


def read_macro(table: Table, reading: Reading) -> None:
    reading.kind = Kind.MACRO
    columns = _value_columns(table)
    if len(columns) > 1:  # or the text would be split again for each of them
        table.rows = list(table.rows()).__iter__
    names = {_heading_parts(table.header[at])[0] for at in columns}
    if reading.options.series and len(names) > 1:
        raise BadFile("It holds several series, which its header names. Leave out --series.")
    # A plain API reply saved as CSV repeats the day of the download, which is no release date.
    dated = table.has("vintage") and len(set(table.cells(table.columns["vintage"]))) > 1
    named = table.has("value")
    for at in columns:
        heading, vintage = (None, None) if named else _heading_parts(table.header[at])
        table.columns["value"] = at
        reading.batch.observations += _read_column(table, reading, heading, vintage, dated)
    reading.columns["value"] = ", ".join(table.header[at] for at in columns)
    reading.batch.observations = _once_each(reading.batch.observations)


def _read_column(
    table: Table, reading: Reading, heading: str | None, vintage: date | None, dated: bool
) -> list[Observation]:
    texts = ("date", "series", "vintage") if dated else ("date", "series")
    rows = Rows(table, reading, texts=texts, numbers=("value",))
    series = None if table.has("series") else series_for(reading, heading)

    def read_row() -> Observation:
        period, value = rows.day(), rows.number("value")
        if value is None and not dated:
            raise BadRow("no value", str(period))
        name = series or reading.options.series or rows.text("series").upper()
        if not SERIES_ID.fullmatch(name):
            raise BadRow("no series id", name)
        return Observation(name, period, value, rows.day("vintage") if dated else vintage)

    return rows.collect(read_row, "values")


def _value_columns(table: Table) -> list[int]:
    if table.has("value"):
        return [table.columns["value"]]
    taken = table.columns.values()
    others = {at: name for at, name in enumerate(table.header) if name and at not in taken}
    ids = [at for at, name in others.items() if SERIES_ID.fullmatch(name)]
    if len(others) == 1:
        return ids
    capitals = {at for at in ids if others[at].isupper()}
    unproven = set(capitals)
    for _, cells in table.rows():
        if not unproven:
            break
        unproven -= {at for at, c in enumerate(cells) if at in unproven and is_number(c)}
    return sorted(capitals - unproven)


def _heading_parts(heading: str) -> tuple[str, date | None]:
    match = _WITH_VINTAGE.fullmatch(heading)
    if match and looks_like_date(match[2]):
        return match[1], date.fromisoformat(match[2])
    return heading, None


def _once_each(observations: list[Observation]) -> list[Observation]:
    kept: dict[tuple[str, date, date | None], Observation] = {}
    for one in observations:
        if kept.setdefault((one.series_id, one.period, one.vintage), one) != one:
            raise BadFile(f"It has two values of {one.series_id} for {one.period}. Remove one.")
    return list(kept.values())
