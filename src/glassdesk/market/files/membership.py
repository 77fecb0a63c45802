"""The members of an index: a year's changes in YAML, or Tushare's table of weights."""

import re
from collections import defaultdict
from datetime import date
from typing import Any

from glassdesk.core.records import NASDAQ_100, IndexList, Listing
from glassdesk.core.symbols import try_symbol
from glassdesk.market.files.headings import heading_key
from glassdesk.market.files.reading import BadFile, BadRow, Kind, Reading
from glassdesk.market.files.rows import Rows
from glassdesk.market.files.table import Table

MAX_YAML_CHARACTERS = 200_000
MAX_CHANGES, MAX_MEMBERS = 366, 5_000  # each change stores the whole list again
_FIRST_LIST = "tickers_on_Jan_1"
_HAS_FIRST_LIST = re.compile(rf"^{_FIRST_LIST}:", re.MULTILINE)
_NAMES_NASDAQ_100 = re.compile(r"n100|ndx|nasdaq", re.IGNORECASE)
_WEIGHT_COLUMNS = {"indexcode": "index", "concode": "member", "stockname": "name"}


def holds_year_of_changes(text: str) -> bool:
    return _HAS_FIRST_LIST.search(text, 0, 10_000) is not None


def read_year_of_changes(text: str, reading: Reading) -> None:
    reading.kind = Kind.MEMBERSHIP
    index, document = _index_named(reading), _parse_yaml(text)
    first_day = _day(f"{document.get('year')}-01-01")
    members = _symbols(document, _FIRST_LIST)
    lists = {first_day: members}
    changes = document.get("changes") or {}
    if not members or not isinstance(changes, dict):
        raise BadFile(f"It needs a list under {_FIRST_LIST}, and dates under changes.")
    if len(changes) > MAX_CHANGES:
        raise BadFile(f"It has over {MAX_CHANGES} days of changes. Give each year a file.")
    for written in sorted(changes, key=_day):
        day, change = _day(written), changes[written]
        if day < first_day:
            raise BadFile(f"Its change of {day} comes before its year, {first_day.year}.")
        leaving = _symbols(change, "difference")
        if strangers := leaving - members:
            reading.warnings.append(f"{min(strangers)} leaves on {day}, but is not a member.")
        lists[day] = members = (members - leaving) | _symbols(change, "union")
        if len(members) > MAX_MEMBERS:
            raise BadFile(f"The index has over {MAX_MEMBERS:,} members on {day}.")
    reading.batch.index_lists += [
        IndexList(index, day, tuple(sorted(symbols))) for day, symbols in lists.items()
    ]


def holds_weights(table: Table) -> bool:
    return table.has("date") and {"indexcode", "concode"} <= set(map(heading_key, table.header))


def read_weights(table: Table, reading: Reading) -> None:
    reading.kind = Kind.MEMBERSHIP
    keys = enumerate(map(heading_key, table.header))
    table.columns |= {_WEIGHT_COLUMNS[key]: at for at, key in keys if key in _WEIGHT_COLUMNS}
    rows = Rows(table, reading, texts=("date", *_WEIGHT_COLUMNS.values()))

    def symbol(meaning: str) -> str:
        if found := try_symbol(rows.text(meaning)):
            return found
        raise BadRow("no symbol", rows.text(meaning))

    lists, names = defaultdict(set), {}
    for index, day, member, name in rows.collect(
        lambda: (symbol("index"), rows.day(), symbol("member"), rows.text("name")), "members"
    ):
        lists[index, day].add(member)
        names[member] = name
    reading.batch.listings += [Listing(member, name) for member, name in names.items() if name]
    reading.batch.index_lists += [
        IndexList(index, day, tuple(sorted(members)), announced=False)
        for (index, day), members in lists.items()
    ]


def _index_named(reading: Reading) -> str:
    if reading.options.symbol:
        return reading.options.symbol
    if not _NAMES_NASDAQ_100.search(reading.name):
        raise BadFile(
            f"Its name does not say which index it lists. For the NASDAQ-100, add --symbol "
            f"{NASDAQ_100}.",
            {"flag": "--symbol"},
        )
    return NASDAQ_100


def _parse_yaml(text: str) -> dict[str, Any]:
    import yaml

    if len(text) > MAX_YAML_CHARACTERS:
        raise BadFile(f"It is over {MAX_YAML_CHARACTERS:,} characters. Give each year a file.")
    try:
        # This loader builds only text, lists and maps, so the ticker ON does not become true.
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise BadFile(f"Its YAML breaks{f' at line {mark.line + 1}' if mark else ''}.") from error
    return document if isinstance(document, dict) else {}


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise BadFile(f"{text[:40]!r} is not a date. Check its year and its changes.") from None


def _symbols(section: Any, key: str) -> set[str]:
    written = (section.get(key) or []) if isinstance(section, dict) else None
    if not isinstance(written, list) or not all(isinstance(item, str) for item in written):
        raise BadFile(f"Its {key} is not a list of tickers.")
    if len(written) > MAX_MEMBERS:
        raise BadFile(f"Its {key} lists over {MAX_MEMBERS:,} tickers.")
    symbols = {item: try_symbol(item) for item in written}
    for item, symbol in symbols.items():
        if symbol is None:
            raise BadFile(f"{item[:40]!r} under {key} is not a ticker.")
    return set(filter(None, symbols.values()))
