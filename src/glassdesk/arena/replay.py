"""Plays an archived contest again, with no model and no network, and compares the two."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from glassdesk.agents.runner import Runner
from glassdesk.agents.usage import MODEL_CALL
from glassdesk.arena.archive import Archive
from glassdesk.arena.config import parse_config
from glassdesk.arena.contest import Contest
from glassdesk.arena.contestant import Seat
from glassdesk.arena.entrant import Venue
from glassdesk.arena.journal import CLOSING, MARKET, OPENING, PERIOD, ContestJournal, Name
from glassdesk.arena.result import KIND, Result, assemble
from glassdesk.arena.seat import ContestSeat
from glassdesk.arena.tape import Opening, Tape
from glassdesk.core.clock import utc_now
from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.market.view import MarketView
from glassdesk.store.database import Store
from glassdesk.store.journal import Entry
from glassdesk.store.runs import Runs

_MOST_DIFFERENCES = 20


async def replay(archive: Archive) -> Result:
    """Sends the recorded orders through the desk again, in a scratch store.

    A mismatch is raised, with the whole result as the error's data.
    """
    with TemporaryDirectory() as folder:
        store = Store(Path(folder) / "replay.db")
        try:
            result = await _replay(archive, store)
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise InvalidRequest(
                f"The exported contest is damaged ({type(error).__name__}: {str(error)[:80]}). "
                "Export it again."
            ) from error
        finally:
            store.close()
    if differences := result["replay"]["differences"]:
        raise GlassdeskError(
            f"The replay does not match the record. It differs in: {'; '.join(differences[:5])}.",
            result,
            code="replay_mismatch",
        )
    return result


async def _replay(archive: Archive, store: Store) -> Result:
    inputs, count = archive["inputs"], (archive["period"] or {}).get("periods", 0)
    if not count:
        raise InvalidRequest("The contest has no finished period, so there is nothing to replay.")
    config = parse_config(inputs["config"])
    recorded = [Entry(**entry, recorded_at=utc_now()) for entry in archive["journal"]]
    periods = _periods(recorded)
    with Runs(store).start(KIND, "replay", {}, {}) as run_id:
        journal = ContestJournal(store, run_id)
        for entry in (entry for entry in recorded if entry.role == MARKET):
            _check_prices(entry.payload)
            if entry.kind not in (OPENING, CLOSING) or int(entry.step.partition("/")[0]) <= count:
                journal.append(MARKET, 0, entry.step, entry.kind, entry.payload)
        names = [Name(**who) for who in inputs["entrants"]]
        venue = Venue(config, inputs["currency"], store, journal, Tape(config.exchange), Runner())
        players = {who: _Recorded(who, periods) for who in names}
        await Contest(venue, players, _NoBars(), lambda clock: MarketView(store, clock), None).run()
    calls = [entry for entry in recorded if entry.kind == MODEL_CALL]
    result = assemble(archive["run_id"], inputs, [*journal.entries(), *calls])
    differences = _differences(periods, _periods(journal.entries()))
    if not _alike(jsonable(archive["leaderboard"]), result["leaderboard"]):
        differences.append("the leaderboard")
    verdict = {"matches": not differences, "differences": differences[:_MOST_DIFFERENCES]}
    return result | {"status": archive["status"], "replay": verdict}


def _check_prices(payload: dict[str, Any]) -> None:
    """Or a damaged one would fail later, inside an order, and pass for a fault of the desk."""
    for day in (payload, *(half for pair in payload.get("days", ()) for half in pair)):
        for name in ("opens", "closes", "volumes"):
            if not all(isinstance(value, int | float) for value in day.get(name, {}).values()):
                raise TypeError(f"its {name} are not all numbers")


Periods = Mapping[tuple[str, int, str], dict[str, Any]]


def _periods(entries: list[Entry]) -> Periods:
    return {(e.role, e.sample, e.payload["label"]): e.payload for e in entries if e.kind == PERIOD}


def _differences(recorded: Periods, replayed: Periods) -> list[str]:
    return [
        f"{role.lstrip('/')} on {label}: {', '.join(fields)}"
        for (role, repeat, label), now in replayed.items()
        for then in [recorded.get((role, repeat, label), {})]
        if (fields := [name for name in now if now[name] != then.get(name)])
    ]


def _alike(one: Any, other: Any) -> bool:
    """Accounts must be equal. Statistics may differ in the last digit on another processor."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_alike(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_alike, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return abs(one - other) <= 2e-6
    return bool(one == other)


@dataclass(frozen=True)
class _Recorded:
    who: Name
    periods: Periods

    async def play(self, seat: Seat) -> None:
        period = self.periods[self.who.role, self.who.repeat, seat.briefing.label]
        floor = cast(ContestSeat, seat).floor
        for number, (side, symbol, amount) in enumerate(period["orders"]):
            floor.order(side, symbol, amount, seat.steps.key(f"order/{number}"))
        if period["status"] == "failed":
            raise GlassdeskError(period["error"])


class _NoBars:
    async def opening_after(self, last: Opening | None) -> None:
        return None

    async def closing_of(self, opening: Opening) -> None:
        return None

    def before(self) -> dict[str, Any]:
        return {}
