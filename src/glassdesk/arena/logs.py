"""The ledger and transcript files. They are written from the journal, and never read back."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from glassdesk.agents.recorded import TOOL_RESULT
from glassdesk.agents.usage import MODEL_CALL
from glassdesk.arena.config import Config, folder_name, wrong
from glassdesk.arena.journal import ACCOUNT, PROMPT, ContestJournal, Name
from glassdesk.arena.record import Period
from glassdesk.core.errors import GlassdeskError
from glassdesk.store.journal import Entry

OWNER_FILE = ".glassdesk-run"


def folder_of(root: Path, who: Name) -> Path:
    name = folder_name(who.name, who.repeat)
    return root / (name.replace(":", "_") if os.name == "nt" else name)


def check_folders(root: Path, names: Iterable[Name], is_running: Callable[[str], bool]) -> None:
    try:
        root.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "not a path"
        raise wrong("log_config.log_path", f"cannot make the folder {root}: {reason}.") from None
    if not os.access(root, os.W_OK):
        raise wrong("log_config.log_path", f"cannot write to {root}.")
    for folder in (folder_of(root, who) for who in names):
        if (owner := owner_of(folder)) and is_running(owner):
            raise GlassdeskError(
                f"Run {owner} is writing to {folder}. Wait for it, or use another log_path.",
                code="run_in_progress",
            )


class Logs:
    """One entrant's files. A resumed run writes them anew, so no line appears twice."""

    def __init__(self, root: Path, who: Name, journal: ContestJournal) -> None:
        self.folder = folder_of(root, who)
        self._who, self._journal = who, journal
        self._ids = count()
        self._written: set[Path] = set()
        self._empty: dict[str, float] = {}

    def claim(self) -> str | None:
        """Moves aside what another run left in the folder, and says so."""
        folder, moved = self.folder, None
        if owner_of(folder) == self._journal.run_id and not folder.is_symlink():
            return None
        try:
            if (
                folder.is_symlink()
                or folder.is_file()
                or (folder.is_dir() and any(folder.iterdir()))
            ):
                names = (folder.with_name(f"{folder.name}.earlier-{n}") for n in count(1))
                moved = folder.rename(next(name for name in names if not os.path.lexists(name)))
        except OSError as error:
            raise _unwritable(folder, error) from error
        self._write(folder / OWNER_FILE, self._journal.run_id)
        if moved is None:
            return None
        return f"{folder} held the files of another run. They are now in {moved.name}."

    def begin(self, config: Config, symbols: Sequence[str]) -> None:
        self._empty = dict.fromkeys(symbols, 0)
        cash = config.agent_config.initial_cash
        self._write_rows([self._row(config.date_range.init_date, None, {}, cash)])

    def add(self, period: Period) -> None:
        entries = self._journal.of_turn(self._who, period.label)
        opened = next(entry.payload for entry in entries if entry.kind == ACCOUNT)
        self._write_rows(self._rows(period, dict(opened["positions"]), opened["cash"]))
        lines = (
            {"signature": self._who.name, "date": period.label, "new_messages": messages}
            for messages in _messages(entries, period)
        )
        self._write(self.folder / "log" / str(period.day) / "log.jsonl", _as_lines(lines))

    def _rows(self, period: Period, held: dict[str, float], cash: float) -> Iterator[Any]:
        for trade in period.trades:
            shares = trade.amount if trade.side == "buy" else -trade.amount
            held[trade.symbol] = held.get(trade.symbol, 0) + shares
            cash -= shares * trade.price + trade.fees
            action = {"action": trade.side, "symbol": trade.symbol, "amount": _plain(trade.amount)}
            yield self._row(
                period.label, action, held, period.cash if trade is period.trades[-1] else cash
            )
        nothing = {"symbol": "", "amount": 0}
        if period.status == "failed":
            action = {"action": "failed", **nothing, "error": period.error}
            yield self._row(period.label, action, held, period.cash)
        elif not period.trades:
            yield self._row(period.label, {"action": "no_trade", **nothing}, held, period.cash)

    def _row(self, label: str, action: object, held: dict[str, float], cash: float) -> Any:
        positions = self._empty | {symbol: _plain(amount) for symbol, amount in held.items()}
        return {
            "date": label,
            "id": next(self._ids),
            **({"this_action": action} if action else {}),
            "positions": positions | {"CASH": round(cash, 8)},
        }

    def _write_rows(self, rows: Iterable[Any]) -> None:
        self._write(self.folder / "position" / "position.jsonl", _as_lines(rows))

    def _write(self, path: Path, text: str) -> None:
        mode = "ab" if path in self._written else "wb"
        try:
            if path not in self._written:
                path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(mode) as file:
                file.write(text.encode("utf-8", "backslashreplace"))
        except OSError as error:
            raise _unwritable(path, error) from error
        self._written.add(path)


def _messages(entries: Sequence[Entry], period: Period) -> Iterator[Any]:
    """The first is a list, and the rest are single messages, as in AI-Trader's logs."""
    prompt = next((entry.payload for entry in entries if entry.kind == PROMPT), None)
    yield [{"role": "user", "content": prompt["user"] if prompt else f"Turn of {period.label}."}]
    for entry in entries:
        payload = entry.payload
        if entry.kind == MODEL_CALL:
            calls = {"tool_calls": payload["invocations"]} if payload["invocations"] else {}
            yield {"role": "assistant", "content": payload["text"], **calls}
        elif entry.kind == TOOL_RESULT:
            content = f"Tool results: {json.dumps(payload['answer'], ensure_ascii=False)}"
            call = {"tool": payload["name"], "arguments": payload["arguments"]}
            yield {"role": "user", "content": content, **call}
    if period.error:
        yield {"role": "system", "content": f"The turn failed: {period.error}"}


def owner_of(folder: Path) -> str | None:
    """The id of the contest that wrote the folder."""
    try:
        with (folder / OWNER_FILE).open("rb") as file:
            return file.read(64).decode("ascii", "replace")
    except OSError:
        return None


def _plain(amount: float) -> float:
    amount = round(amount, 8)
    return int(amount) if amount == int(amount) else amount


def _as_lines(rows: Iterable[Any]) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _unwritable(path: Path, error: OSError) -> GlassdeskError:
    return GlassdeskError(
        f"Cannot write {path}: {error.strerror}. Check the disk and log_config.log_path.",
        code="store_error",
    )
