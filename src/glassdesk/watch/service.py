"""The watchlist as the doors see it: who is on it, its schedule, and its checks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glassdesk.core.clock import Clock
from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.symbols import try_symbol
from glassdesk.core.text import one_line
from glassdesk.market.files.reading import DecimalMark
from glassdesk.market.resolve import resolve
from glassdesk.market.view import MarketView
from glassdesk.watch import schedule
from glassdesk.watch.checks import Checks
from glassdesk.watch.digest import trigger_text
from glassdesk.watch.holdings import Holdings, read_holdings
from glassdesk.watch.inspection import Inspector
from glassdesk.watch.watchlist import MAX_WATCHED, Watchlist
from glassdesk.watch.wording import Words

PAPER = "paper"
Answer = dict[str, Any]


@dataclass(frozen=True)
class Watch(Checks):
    clock: Callable[[str | None], Clock]
    portfolio_of: Callable[[str], Mapping[str, Any]]  # a broker's, or PAPER
    scheduler: Callable[[], schedule.Scheduler]

    def add(self, companies: Sequence[str]) -> Answer:
        """By symbol or name. If one is unknown, none is added."""
        view = self._view()
        symbols = _each(companies, lambda typed: resolve(view, typed).symbol)
        added = Watchlist(self.store).add(symbols, view.now())
        return {"added": added, "already_watched": [s for s in symbols if s not in added]}

    def remove(self, companies: Sequence[str]) -> Answer:
        view, watched = self._view(), {entry.symbol for entry in Watchlist(self.store).entries()}

        def symbol_of(typed: str) -> str:
            symbol = try_symbol(typed)
            return symbol if symbol and symbol in watched else resolve(view, typed).symbol

        Watchlist(self.store).remove(symbols := _each(companies, symbol_of))
        return {"removed": symbols}

    def list(self, as_of: str | None = None, lang: str = "en") -> Answer:
        """Each company with its stored price and its latest verdict. It asks no vendor."""
        stored = self._stored_view(self.clock(as_of))
        inspector, say = Inspector(self.store, stored, self._stored_view, True), Words(lang)
        companies = [inspector.describe(entry) for entry in Watchlist(self.store).entries()]
        for company in companies:
            for trigger in company["verdict"]["triggers"] if company["verdict"] else ():
                trigger["text"] = trigger_text(trigger, say)
        return {"companies": companies} | self.schedules()

    def import_file(
        self,
        path: Path,
        *,
        account: str = "file",
        decimal: DecimalMark | None = None,
        prune: bool = False,
    ) -> Answer:
        """It replaces that account's last file, whose name was most likely another."""
        origin = one_line(account, 40).lower() or "file"
        return self._hold(origin, read_holdings(path, decimal), prune)

    def import_account(self, name: str, *, prune: bool = False) -> Answer:
        """`name` is a broker's, or `paper`. Nothing is sent but a read."""
        name = name.strip().lower()
        portfolio, found = self.portfolio_of(name), Holdings()
        for position in portfolio["positions"]:
            if symbol := try_symbol(position["symbol"]):
                found.add(symbol, float(position["amount"]))
            else:
                text = one_line(position["symbol"], 60)
                found.skipped.append({"line": None, "reason": "no symbol", "text": text})
        found.notes += portfolio["warnings"]
        return self._hold(name, found, prune)

    def schedule(self, market: str = "us", at: str | None = None) -> Answer:
        schedule.set_schedule(self.scheduler(), market, at)
        return self.schedules()

    def unschedule(self, market: str | None = None) -> Answer:
        schedule.clear_schedule(self.scheduler(), market)
        return self.schedules()

    def schedules(self) -> Answer:
        return {"schedules": jsonable(schedule.schedules(self.scheduler()))}

    def _view(self) -> MarketView:
        return self.view_at(self.clock(None))

    def _stored_view(self, clock: Clock) -> MarketView:
        return MarketView(self.store, clock)

    def _hold(self, origin: str, found: Holdings, prune: bool) -> Answer:
        changes = Watchlist(self.store).hold(origin, found.shares, self._view().now(), prune=prune)
        read = {"holdings": found.shares, "skipped": found.skipped, "notes": found.notes}
        return {"origin": origin, **read, **changes}


def _each(companies: Sequence[str], symbol_of: Callable[[str], str]) -> list[str]:
    if not 0 < len(companies) <= MAX_WATCHED:
        raise InvalidRequest(f"Name 1 to {MAX_WATCHED} companies.")
    return list(dict.fromkeys(map(symbol_of, companies)))
