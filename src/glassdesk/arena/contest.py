"""The course of a contest. To resume one is to run this again over the same journal."""

import asyncio
import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from glassdesk.arena.bars import Bars
from glassdesk.arena.contestant import Contestant
from glassdesk.arena.contestants.baselines import Cash, Hold, Momentum
from glassdesk.arena.entrant import Entrant, Venue
from glassdesk.arena.journal import BEFORE, CLOSING, MARKET, OPENING, TURN, WARNING, Name
from glassdesk.arena.logs import Logs
from glassdesk.arena.record import Period
from glassdesk.arena.tape import Closing, Opening
from glassdesk.arena.universe import ViewAt
from glassdesk.core.clock import Clock
from glassdesk.core.symbols import is_index
from glassdesk.market.view import MarketView

Settled = Callable[[Mapping[Name, Period]], None]


def baseline_names(wanted: list[Any], benchmark: str | None) -> dict[str, Name]:
    """No signature can hold a slash, so none can be taken for a baseline."""
    titles = {"index": f"index {benchmark}", "equal_weight": "equal weight"}
    return {
        key: Name(f"/{key}", 1, f"{titles.get(key, key)} (baseline)", "baseline")
        for key in wanted
        if benchmark or key != "index"
    }


class Contest:
    """All entrants play a bar before any plays the next, so a stop leaves them comparable."""

    def __init__(
        self,
        venue: Venue,
        contestants: Mapping[Name, Contestant],
        bars: Bars,
        view_at: ViewAt,
        log_root: Path | None,
    ) -> None:
        self._venue, self._bars, self._view_at = venue, bars, view_at
        self._market = venue.journal.steps(MARKET)
        self._entrants = [Entrant(who, each, venue) for who, each in contestants.items()]
        self._logs = {who: Logs(log_root, who, venue.journal) for who in contestants if log_root}
        self._index: list[str] = []

    async def run(self, settled: Settled = lambda _: None) -> None:
        for logs in self._logs.values():
            self.warn(logs.claim())
        tape, last, number = self._venue.tape, None, 0
        while opening := await self._opening(number := number + 1, last):
            if last is None:
                self._begin()
            tape.open(opening)
            view = self._view_at(Clock(tape.now))
            await self._play(view)
            if (closing := await self._closing(number, opening)) is None:
                return
            tape.close(closing)
            periods = {each.who: each.settle(view, closing.closes) for each in self._entrants}
            for who, logs in self._logs.items():
                logs.add(periods[who])
            settled(periods)
            last = opening

    def warn(self, text: str | None) -> None:
        if text:
            digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]
            self._market.record(f"{WARNING}/{digest}", WARNING, text)

    async def _opening(self, number: int, last: Opening | None) -> Opening | None:
        step = f"{number}/{OPENING}"
        record = self._market.find(step)
        if record is None:
            if (opening := await self._bars.opening_after(last)) is None:
                return None
            if not self._market.find(BEFORE):
                self._market.record(BEFORE, BEFORE, self._bars.before())
            record = self._market.record(step, OPENING, opening)
        return Opening(**record)

    async def _closing(self, number: int, opening: Opening) -> Closing | None:
        step = f"{number}/{CLOSING}"
        record = self._market.find(step)
        if record is None and (closing := await self._bars.closing_of(opening)):
            record = self._market.record(step, CLOSING, closing)
        return Closing(**record) if record else None

    def _begin(self) -> None:
        venue, before = self._venue, self._market.find(BEFORE) or {}
        tape, costs, benchmark = venue.tape, venue.config.trading_costs, before["benchmark"]
        tape.names = before["names"]
        for opening, closing in before["days"]:
            tape.open(Opening(**opening))
            tape.close(Closing(**closing))
        tape.actions.clear()  # nothing was held then
        for logs in self._logs.values():
            logs.begin(venue.config, before["symbols"])
        players: dict[str, Contestant] = {
            "equal_weight": Hold(tape, costs),
            "momentum": Momentum(tape, costs),
            "cash": Cash(),
        }
        if benchmark and not is_index(benchmark):
            self._index, players["index"] = [benchmark], Hold(tape, costs, [benchmark])
        names = baseline_names(venue.config.baselines, benchmark)
        self._entrants += [Entrant(names[k], players[k], venue) for k in names if k in players]

    async def _play(self, view: MarketView) -> None:
        turns = [
            asyncio.create_task(each.play(view, self._index if each.who.role == "/index" else ()))
            for each in self._entrants
        ]
        try:
            await asyncio.gather(*turns)
        finally:
            for turn in turns:
                turn.cancel()
            await asyncio.wait(turns)
        contestants = [each for each in self._entrants if each.who.kind != "baseline"]
        errors = [each.unusable for each in contestants if each.unusable]
        if len(errors) == len(contestants):
            raise errors[0]  # nobody is left to go on, so the turn stays open for a resume
        for each in contestants:
            if each.unusable and not each.steps.find(TURN):
                each.fail(each.unusable.message)
