"""Finds `position.jsonl` files and reads their lines. A broken line is flagged and skipped."""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from glassdesk.core.errors import GlassdeskError, InvalidRequest, NotFound
from glassdesk.core.symbols import try_symbol
from glassdesk.core.text import one_line
from glassdesk.market.files.loading import load_text

LEDGER_FILE = "position.jsonl"
MAX_LEDGERS = 200
MAX_SYMBOLS = 5000
_LARGEST = 1e15
_CASH = "CASH"
_STAMP = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)(?:[ T](\d\d?):(\d\d)(?::(\d\d))?)?")
_SIDES: dict[str, Literal["buy", "sell"]] = {
    "buy": "buy",
    "buy_crypto": "buy",
    "sell": "sell",
    "sell_crypto": "sell",
}


class Order(NamedTuple):
    side: Literal["buy", "sell"]
    symbol: str
    amount: float
    fees: float = 0.0

    @property
    def change(self) -> float:
        return self.amount if self.side == "buy" else -self.amount


class Entry(NamedTuple):
    """One line: an action, and the account after it."""

    line: int
    label: str
    id: str | None
    order: Order | None
    failed: bool
    cash: float
    shares: dict[str, float]  # without the zeros


class Flag(NamedTuple):
    line: int
    date: str | None
    kind: str
    message: str


@dataclass
class Ledger:
    name: str
    path: Path
    entries: list[Entry] = field(default_factory=list)
    symbols: dict[str, None] = field(default_factory=dict)  # all that it lists, in order
    flags: list[Flag] = field(default_factory=list)

    def flag(self, entry: Entry, kind: str, message: str) -> None:
        self.flags.append(Flag(entry.line, entry.label, kind, message))

    def held(self) -> set[str]:
        return {symbol for entry in self.entries for symbol in entry.shares}


def files_under(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names]
        if len(found) > 500_000:
            raise InvalidRequest(f"{folder} holds too many files. Name the ledgers' own folder.")
    return sorted(found)


def read_ledgers(paths: Iterable[Path]) -> list[Ledger]:
    """A folder stands for every `position.jsonl` under it."""
    files = list(dict.fromkeys(file for path in paths for file in _ledger_files(path)))
    if not 1 <= len(files) <= MAX_LEDGERS:
        raise InvalidRequest(f"Name between 1 and {MAX_LEDGERS} ledgers, not {len(files):,}.")
    return [_read(name, file) for name, file in zip(_names(files), files, strict=True)]


def _ledger_files(path: Path) -> list[Path]:
    try:
        if not path.exists():
            raise NotFound(f"There is no file or folder {path}.", {"file": str(path)})
        path = path.resolve()
        if not path.is_dir():
            return [path]
    except (OSError, ValueError) as error:
        raise InvalidRequest(f"Cannot open {str(path)[:200]}. Check the path.") from error
    if found := [file for file in files_under(path) if file.name == LEDGER_FILE]:
        return found
    raise NotFound(f"{path} holds no {LEDGER_FILE}. Name the ledger's file itself.")


def _names(files: list[Path]) -> list[str]:
    """Each file's nearest folder not called `position`, and more of its path if two share that."""
    folders = [[p.name for p in file.parents if p.name not in ("position", "")] for file in files]
    trails = [
        [*reversed(names), *([file.stem] if not names or _has_sibling(file, files) else [])]
        for file, names in zip(files, folders, strict=True)
    ]
    names = [trail[-1] for trail in trails]
    for depth in range(2, max(map(len, trails)) + 1):
        uses = Counter(names)
        names = [
            "/".join(trail[-depth:]) if uses[name] > 1 else name
            for name, trail in zip(names, trails, strict=True)
        ]
    uses = Counter(names)
    return [str(file) if uses[name] > 1 else name for name, file in zip(names, files, strict=True)]


def _has_sibling(file: Path, files: list[Path]) -> bool:
    return sum(other.parent == file.parent for other in files) > 1


def _read(name: str, path: Path) -> Ledger:
    try:
        text = load_text(path)
    except GlassdeskError as error:
        cause = error.message.partition(". ")[0].rstrip(".")
        raise InvalidRequest(f"{path} is not a ledger. {cause}.", {"file": str(path)}) from error
    ledger, spellings = Ledger(name, path), _Spellings()
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                ledger.entries.append(_entry(number, line, spellings))
        except ValueError as error:
            ledger.flags.append(Flag(number, None, "broken_line", f"Skipped, because {error}."))
    if not ledger.entries:
        raise InvalidRequest(
            f'{path} is not a ledger: no line is a JSON object with a "date" and "positions" '
            f"that include CASH. Name a {LEDGER_FILE}, or a folder that holds one.",
            {"file": str(path)},
        )
    ledger.symbols = dict.fromkeys(spellings.values())
    return ledger


class _Spellings(dict[str, str]):
    """Each symbol as written, and its one spelling."""

    def __missing__(self, written: str) -> str:
        symbol = try_symbol(written)
        if symbol is None:
            raise ValueError(f"{one_line(written, 30)!r} is not a symbol")
        if len(self) >= MAX_SYMBOLS:
            raise ValueError(f"the ledger names over {MAX_SYMBOLS:,} symbols")
        self[written] = symbol
        return symbol


def _entry(number: int, line: str, spellings: _Spellings) -> Entry:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON, or was cut short") from None
    positions = record.get("positions") if isinstance(record, dict) else None
    if not isinstance(positions, dict) or _CASH not in positions:
        raise ValueError('it has no "positions" with CASH')
    label = _label(record.get("date"))
    cash = _number(positions.pop(_CASH), _CASH)
    amounts = {spellings[symbol]: _number(amount, symbol) for symbol, amount in positions.items()}
    action = record.get("this_action")
    action = action if isinstance(action, dict) else {}
    return Entry(
        number,
        label,
        None if record.get("id") is None else one_line(str(record["id"]), 40),
        _order(action, spellings),
        action.get("action") == "failed",
        cash,
        {symbol: amount for symbol, amount in amounts.items() if abs(amount) > 1e-10},
    )


def _order(action: dict[str, Any], spellings: _Spellings) -> Order | None:
    side = _SIDES.get(str(action.get("action")).lower())
    if side is None:
        return None
    fees = _number(action.get("fees") or 0, "the fee")
    symbol = spellings[str(action.get("symbol") or "")]
    return Order(side, symbol, _number(action.get("amount"), "the amount"), fees)


def _label(written: Any) -> str:
    if match := _STAMP.fullmatch(str(written).strip()):
        year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
        with suppress(ValueError):
            moment = datetime(year, month, day, hour, minute, second)  # noqa: DTZ001
            return str(moment if match[4] else moment.date())
    raise ValueError('its "date" is not like 2025-10-06 or 2025-10-06 10:00:00')


def _number(value: Any, what: str) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not abs(number) < _LARGEST:
        raise ValueError(f"{one_line(what, 30)} is not a usable number")
    return number
