"""The prices that ledgers are checked against and valued at, as they traded."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from glassdesk.arena.ledgers.reading import Ledger, files_under
from glassdesk.arena.scoring.board import day_of, find_history, labels_of
from glassdesk.core.clock import Clock
from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.records import DAILY, TIMEFRAME_SECONDS
from glassdesk.market.files.importer import import_files
from glassdesk.market.history import History
from glassdesk.market.price_reader import CorporateAction
from glassdesk.market.view import MarketView
from glassdesk.store.database import Store

_PRICE_FILES = ("*merged*.jsonl*", "daily_prices_*.json", "index_daily_*.json")


class Bar(NamedTuple):
    open: float  # NaN if it is missing, as the high and low may be
    high: float
    low: float
    close: float


class Prices:
    def __init__(self, view: MarketView, ledgers: Sequence[Ledger]) -> None:
        self._view = view
        stamps = {entry.label for ledger in ledgers for entry in ledger.entries}
        since = max(day_of(min(stamps)), date(1900, 1, 1)) - timedelta(14)
        listed = dict.fromkeys(symbol for ledger in ledgers for symbol in ledger.symbols)
        timeframes = _timeframes(ledgers)
        for self.timeframe in timeframes:
            found = (find_history(view, s, self.timeframe, since, "none") for s in listed)
            histories = [history for history in found if history]
            if histories:
                break
        self._bars = {history.symbol: _bars(history) for history in histories}
        self._known = {symbol: sorted(bars) for symbol, bars in self._bars.items()}
        self._actions: dict[str, list[CorporateAction]] = {}
        self.symbols = list(self._bars)
        self.unpriced = [symbol for symbol in listed if symbol not in self._bars]
        self.labels = sorted({label for bars in self._bars.values() for label in bars})
        self._starts = _starts_by_end(histories, stamps, self.labels)
        held = {symbol for ledger in ledgers for symbol in ledger.held()}
        if lacking := sorted(held - set(self._bars)) or (not histories and self.unpriced):
            raise no_prices(lacking, self.timeframe if histories else timeframes[0], sorted(stamps))

    def bar(self, symbol: str, label: str) -> Bar | None:
        return self._bars.get(symbol, {}).get(label)

    def last_close(self, symbol: str, label: str) -> float:
        known = self._known.get(symbol, [])
        if not (count := bisect_right(known, label)):
            raise no_prices([symbol], self.timeframe, [label])
        return self._bars[symbol][known[count - 1]].close

    def period_of(self, stamp: str) -> str:
        return self._starts.get(stamp, stamp)

    def actions(self, symbol: str, after: date, until: date) -> list[CorporateAction]:
        if symbol not in self._actions:
            self._actions[symbol] = self._view.corporate_actions(symbol)
        return [action for action in self._actions[symbol] if after < action.ex_date <= until]


def no_prices(symbols: list[str], timeframe: str, stamps: list[str]) -> MarketDataError:
    named = ", ".join(symbols[:8]) + (f" and {len(symbols) - 8} more" if len(symbols) > 8 else "")
    kind = "daily prices" if timeframe == DAILY else f"{timeframe} bars"
    days = " to ".join(dict.fromkeys([stamps[0][:10], stamps[-1][:10]]))
    return MarketDataError(
        f"No {kind} for {named or 'any symbol'} cover {days}. Import them with `glassdesk data "
        "import` (a merged.jsonl, a folder of Alpha Vantage JSON, or CSV), or name the files "
        "with --prices.",
        {"symbols": symbols},
    )


def price_files_in(paths: Sequence[Path]) -> list[Path]:
    """The price files that lie with the ledgers in the folders named."""
    files = (file for path in paths if path.is_dir() for file in files_under(path))
    return [file for file in files if any(fnmatch(file.name, form) for form in _PRICE_FILES)]


@contextmanager
def view_of_files(files: Sequence[Path], clock: Clock) -> Iterator[MarketView]:
    """A store that lasts only as long as the scoring."""
    with TemporaryDirectory(prefix="glassdesk-") as folder:
        store = Store(Path(folder, "prices.db"))
        try:
            import_files(store, files)
            yield MarketView(store, clock)
        finally:
            store.close()


def _timeframes(ledgers: Sequence[Ledger]) -> list[str]:
    """The bar sizes that fit the ledgers' stamps, longest first."""
    traded = [[e.label for e in ledger.entries[1:] or ledger.entries] for ledger in ledgers]
    timed = [Counter(" " in label for label in labels).most_common(1)[0][0] for labels in traded]
    if not any(timed):
        return [DAILY]
    if not all(timed):
        raise InvalidRequest("Some ledgers are daily and some intraday. Score each kind apart.")
    moments = sorted({datetime.fromisoformat(label) for labels in traded for label in labels})
    gap = min((later - earlier for earlier, later in pairwise(moments)), default=timedelta(1))
    fitting = [
        name for name, size in TIMEFRAME_SECONDS.items() if size <= max(gap.total_seconds(), 60)
    ]
    return fitting[::-1]


def _bars(history: History) -> dict[str, Bar]:
    columns = (getattr(history, name).tolist() for name in Bar._fields)
    return dict(zip(labels_of(history), map(Bar, *columns), strict=True))


def _starts_by_end(histories: list[History], stamps: set[str], labels: list[str]) -> dict[str, str]:
    """Empty, unless the ledgers name each bar by its end, as A-share sources do."""
    if not histories or histories[0].timeframe == DAILY:
        return {}
    longest = max(histories, key=len)
    starts = dict(zip(labels_of(longest, longest.ends), labels_of(longest), strict=True))
    return starts if len(stamps & set(starts)) > len(stamps & set(labels)) else {}
