"""One company as it stands at the clock, and what has changed for it. No model is called."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from glassdesk.core.clock import Clock
from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import GlassdeskError, MarketDataError
from glassdesk.core.facts import per_share
from glassdesk.core.symbols import market_of
from glassdesk.market.calendars import calendar_of
from glassdesk.market.history import Quote
from glassdesk.market.view import MarketView
from glassdesk.research.record.calls import Call, read_calls
from glassdesk.research.record.outcomes import last_session
from glassdesk.store.database import Store
from glassdesk.store.runs import Runs
from glassdesk.watch.filings import look_for_filings
from glassdesk.watch.findings import Findings
from glassdesk.watch.ledger import Ledger
from glassdesk.watch.readings import Readings
from glassdesk.watch.triggers import Tester
from glassdesk.watch.verdicts import PRICE, Verdict, latest_call
from glassdesk.watch.watchlist import Watched, Watchlist

Company = dict[str, Any]


@dataclass(frozen=True)
class Inspector:
    store: Store
    view: MarketView
    view_at: Callable[[Clock], MarketView]
    offline: bool

    def describe(self, watched: Watched) -> Company:
        """Writes nothing."""
        quote = self._quote(watched.symbol, Findings())
        return self._company(watched, self._verdict(watched.symbol), quote)

    def inspect(self, watched: Watched) -> Company:
        """Stores the events that it finds. `progress` is for whoever writes the digest to store."""
        symbol, found, ledger = watched.symbol, Findings(), Ledger(self.store)
        verdict, quote = self._verdict(symbol), self._quote(symbol, found)
        now = self.view.now(symbol)
        if verdict:
            readings = Readings(verdict, self.view, self.view_at)
            fired = {event["key"] for event in ledger.events(symbol)}
            Tester(verdict, readings, found).run(ledger.progress(verdict.call.run_id), fired, quote)
        else:
            found.gap("no_verdict")
        if watched.since > now:
            Watchlist(self.store).backdate(symbol, now)
        since = verdict.call.as_of if verdict else watched.since
        look_for_filings(self.view, symbol, since, found, offline=self.offline)
        ledger.record(symbol, found.events)
        kept = {"gaps": found.gaps, "notes": found.notes, "progress": found.progress}
        return self._company(watched, verdict, quote, found.progress) | dict(jsonable(kept))

    def failed(self, watched: Watched, error: GlassdeskError) -> Company:
        gap = {"kind": "error", "reason": error.message}
        return self._company(watched, None, None) | {"gaps": [gap], "notes": [], "progress": {}}

    @cached_property
    def _calls(self) -> dict[str, list[Call]]:
        by_symbol = defaultdict(list)
        for call in read_calls(self.store):
            by_symbol[call.symbol].append(call)
        return by_symbol

    def _verdict(self, symbol: str) -> Verdict | None:
        call = latest_call(self._calls[symbol], self.view.now(symbol))
        return Verdict.of(call, Runs(self.store).get(call.run_id).result) if call else None

    def _quote(self, symbol: str, found: Findings) -> Quote | None:
        try:
            quote = self.view.quote(symbol)
        except MarketDataError as error:
            found.gap("no_prices", reason=error.message)
            return None
        if quote.day < calendar_of(market_of(symbol)).last_closed_session(self.view.now(symbol)):
            found.gap("stale_prices", day=quote.day)
        return quote

    def _company(
        self,
        watched: Watched,
        verdict: Verdict | None,
        quote: Quote | None,
        progress: dict[str, Any] | None = None,
    ) -> Company:
        symbol, instrument = watched.symbol, self.view.instrument(watched.symbol)
        counts = list(watched.holdings.values())
        company: Company = {
            "symbol": symbol,
            "name": instrument.name,
            "as_of": self.view.now(symbol),
            "holdings": watched.holdings,
            "shares": sum(n for n in counts if n) if counts and all(counts) else None,
            "price": None,
            "verdict": None,
        }
        change = None
        if verdict:
            readings = Readings(verdict, self.view, self.view_at)
            company["verdict"] = self._standing(verdict, readings, progress)
            if quote and readings.same_basis and (then := verdict.value_of(PRICE)):
                change = round(quote.price * readings.factor / then - 1, 8)
        if quote:
            company["price"] = {
                "value": quote.price,
                "unit": per_share(instrument.currency or ""),
                "day": quote.day,
                "source": quote.source,
                "change_since_call": change,
            }
        return dict(jsonable(company))

    def _standing(
        self, verdict: Verdict, readings: Readings, progress: dict[str, Any] | None
    ) -> dict[str, Any]:
        call, ledger = verdict.call, Ledger(self.store)
        progress = ledger.progress(call.run_id) if progress is None else progress
        fired = {event["key"]: event["day"] for event in ledger.events(call.symbol, readings.now)}
        calendar = calendar_of(call.market)
        return verdict.described() | {
            "open": calendar.last_closed_session(readings.now) < last_session(call, calendar),
            "triggers": [
                trigger.described(readings.factor)
                | {"fired_on": fired.get(trigger.key)}
                | {"untested_days": progress.get(trigger.key, {}).get("missed", [])}
                for trigger in verdict.triggers
            ],
        }
