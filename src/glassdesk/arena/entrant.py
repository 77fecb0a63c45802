"""One contestant's run: its account, its turns and its periods. Every step is journalled."""

import logging
from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from glassdesk.agents.runner import Runner
from glassdesk.agents.turns import BudgetSpent, ModelUnusable
from glassdesk.arena.config import Config
from glassdesk.arena.contestant import Briefing, Contestant
from glassdesk.arena.journal import ACCOUNT, PERIOD, TURN, ContestJournal, Name, period_of
from glassdesk.arena.record import Holding, Period, Trade
from glassdesk.arena.rules import policy_of, rules_in_words
from glassdesk.arena.seat import ContestSeat, Floor
from glassdesk.arena.tape import Tape
from glassdesk.core.errors import GlassdeskError, StoreError
from glassdesk.core.text import one_line, printable
from glassdesk.market.view import MarketView
from glassdesk.store.database import Store
from glassdesk.store.journal import NotRecorded, Steps
from glassdesk.trading.account import Account
from glassdesk.trading.desk import OrderDesk
from glassdesk.trading.orders import Order, Status
from glassdesk.trading.prices import Prices
from glassdesk.trading.records import Records

# Bounded, so that the last day's prompt costs what the first week's did.
NOTES_KEPT, NOTE_LENGTH = 5, 1200
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Venue:
    """What all entrants share."""

    config: Config
    currency: str
    store: Store
    journal: ContestJournal
    tape: Tape
    runner: Runner


class Entrant:
    def __init__(self, who: Name, contestant: Contestant, venue: Venue) -> None:
        self.who = who
        self.unusable: ModelUnusable | None = None
        self._contestant, self._venue = contestant, venue
        self._policy = policy_of(venue.config, guarded=who.kind != "baseline")
        self._rules = rules_in_words(venue.config)
        self._notes: deque[tuple[str, str]] = deque(maxlen=NOTES_KEPT)
        self._periods: deque[Period] = deque(maxlen=2)

    @property
    def steps(self) -> Steps:
        label = self._venue.tape.opening.label
        return self._venue.journal.steps(self.who.role, f"{label}/", self.who.repeat)

    async def play(self, view: MarketView, also_buyable: Collection[str] = ()) -> None:
        """Takes the turn, unless it is on record. An unusable model's turn is left open."""
        if self.steps.find(TURN):
            return
        seat = self._seat(view, also_buyable)
        if self.unusable and self.unusable.data.get("cause") != "unreachable":
            return
        self.unusable = None
        try:
            note = await self._contestant.play(seat)
        except ModelUnusable as error:
            self.unusable = error
        except (BudgetSpent, NotRecorded, StoreError):
            raise
        except GlassdeskError as error:
            self.fail(error.message.removesuffix(" Resume the run later."))
        except (Exception, SystemExit) as error:  # a user's own class may raise anything
            log.debug("%s failed", self.who.name, exc_info=True)
            self.fail(f"{type(error).__name__}: {error}")
        else:
            text = printable(note if isinstance(note, str) else "").strip()[:NOTE_LENGTH]
            self.steps.record(TURN, TURN, {"status": "played", "note": text, "error": None})
        finally:
            seat.floor.is_open = False

    def fail(self, error: str) -> None:
        self.steps.record(TURN, TURN, {"status": "failed", "note": "", "error": one_line(error)})

    def settle(self, view: MarketView, closed: Collection[str]) -> Period:
        """At the close. `closed` are the symbols that traded in this bar."""
        steps = self.steps
        record = steps.find(PERIOD) or steps.record(PERIOD, PERIOD, self._closed(view, closed))
        period = period_of(record)
        self._periods.append(period)
        if note := self._recorded(TURN)["note"]:
            self._notes.append((period.label, note))
        return period

    def _recorded(self, step: str) -> dict[str, Any]:
        return dict(self.steps.find(step) or {})

    def _account(self, view: MarketView) -> Account:
        venue, who = self._venue, self.who
        account_id = f"arena/{venue.journal.run_id}/{who.role}/{who.repeat}"
        return Account(venue.store, view, self._policy, account_id, venue.tape)

    def _seat(self, view: MarketView, also_buyable: Collection[str]) -> ContestSeat:
        venue, tape, account = self._venue, self._venue.tape, self._account(view)
        # Recorded before any order, so that a resumed turn is briefed as it was at first.
        held = self._recorded(ACCOUNT) or self.steps.record(ACCOUNT, ACCOUNT, self._opened(account))
        positions, all_opens = held["positions"], tape.opening.opens
        buyable = tape.tradable | {s: all_opens[s] for s in also_buyable if s in all_opens}
        opens = buyable | {s: all_opens[s] for s in positions if s in all_opens}
        briefing = Briefing(
            label=tape.opening.label,
            now=tape.now,
            currency=venue.currency,
            cash=held["cash"],
            equity=held["cash"] + sum(n * tape.last[s] for s, n in positions.items()),
            positions=dict(positions),
            previous_closes={s: tape.closes[s] for s in (*opens, *positions) if s in tape.closes},
            opens=dict(opens),
            previous_profit=self._last_profit(),
            notes=tuple(self._notes),
            rules=self._rules,
        )
        caller = f"arena:{self.who.name}"
        floor = Floor(OrderDesk(account), tape, caller, venue.config.bar_size, opens, buyable)
        return ContestSeat(briefing, view, self.steps, venue.runner, floor)

    def _opened(self, account: Account) -> dict[str, Any]:
        """The account after this open's splits and dividends."""
        if not self._periods and not account.inspect(lambda records, _: records.book().units):
            cash = str(self._venue.config.agent_config.initial_cash)
            account.deposit(self._venue.currency, cash, "arena")
        book, changes = account.inspect(account.current_book)
        dividends: defaultdict[str | None, float] = defaultdict(float)
        for entry in (entry for entry in changes.entries if entry.kind == "dividend"):
            dividends[entry.symbol] += float(entry.cash)
        positions = {symbol: position.amount for symbol, position in book.positions.items()}
        return {"cash": book.cash(book.currency), "positions": positions, "dividends": dividends}

    def _closed(self, view: MarketView, closed: Collection[str]) -> dict[str, Any]:
        account, tape = self._account(view), self._venue.tape

        def work(records: Records, prices: Prices) -> tuple[Any, list[Order]]:
            book, changes = account.current_book(records, prices)
            account.save(records, book, changes)
            return book, _filled_now(records, account)

        book, orders = account.transact(work)
        turn = self._recorded(TURN)
        amounts = {symbol: float(position.amount) for symbol, position in book.positions.items()}
        period = Period(
            tape.opening.label,
            tape.opening.day,
            turn["status"],
            float(book.cash(book.currency)),
            {
                s: Holding(n, round(n * tape.last[s], 8), s not in closed)
                for s, n in amounts.items()
            },
            [_trade(order, tape.opening.opens[order.request.symbol]) for order in orders],
            self._recorded(ACCOUNT)["dividends"],
            turn["error"],
        )
        # As text, since a replay must send the very same decimals.
        sent = [[o.request.side, o.request.symbol, f"{o.request.amount:f}"] for o in orders]
        return vars(period) | {"orders": sent}

    def _last_profit(self) -> dict[str, float]:
        if not self._periods:
            return {}
        *before, last = self._periods
        profit = last.profits_since(before[0] if before else None)
        return {symbol: round(value, 2) for symbol, value in profit.items()}


def _filled_now(records: Records, account: Account) -> list[Order]:
    """From the desk's own records, which hold also an order whose answer a crash lost."""
    now, limit = account.now(), 4
    while True:
        newest = records.newest_orders(now, limit)
        if len(newest) < limit or newest[-1].market_time < now:
            return [o for o in newest[::-1] if o.market_time == now and o.status is Status.FILLED]
        limit *= 4


def _trade(order: Order, quoted: float) -> Trade:
    request, price = order.request, round(float(order.fill_price or 0), 10)
    return Trade(
        request.symbol, request.side, float(request.amount), price, quoted, float(order.fees)
    )
