"""Invented markets that agree up to a clock and differ in everything after it.

    one = build_world(folder / "one", clock, seed=1, future=None)  # nothing after the clock
    other = build_world(folder / "other", clock, seed=1, future=7)

When a record became public is decided here, from the exchange's hours and the agencies' habits,
and never from the product's own stamps. Listings carry no date, so all worlds have the same ones.
"""

import math
from datetime import date, datetime, time, timedelta
from functools import cache
from random import Random
from zoneinfo import ZoneInfo

from glassdesk.app import App
from glassdesk.core import records
from glassdesk.core.records import Bar, Basis, Observation, PriceSeries
from glassdesk.market.demo import filings, snapshots
from glassdesk.market.demo.companies import companies
from glassdesk.market.demo.quarters import quarters_of
from glassdesk.market.ingest import ingest
from glassdesk.market.price_writer import Policy
from glassdesk.settings import Settings
from glassdesk.store.database import Store
from glassdesk.tools.definition import ToolContext
from glassdesk.wiring.store import STORE_FILE

# Between these days New York has no holiday and no short day.
FIRST_CLOCK, LAST_CLOCK = date(2025, 7, 14), date(2025, 8, 22)
NEW_YORK, OPEN, CLOSE = ZoneInfo("America/New_York"), time(9, 30), time(16)

TRADED, ADJUSTED, INDEX = "ACME", "BOLT", "SPY"  # BOLT's file has every split folded in
LISTED_EARLY, UNBORN = "SOON", "LATE"  # both start trading after the clock
NAMES = {TRADED: "Acme Anvils Inc.", ADJUSTED: "Boltwright Corp", LISTED_EARLY: "Soonfield Inc."}
SYMBOLS = (TRADED, ADJUSTED, UNBORN, LISTED_EARLY, INDEX)
_RATIOS = (2, 3, 7, 1.5, 0.1)
_NEWS = ("beats estimates", "shares plunge on weak sales", "wins a record order", "faces a lawsuit")


def build_world(home, clock, seed, future):
    """`clock` is a time with a zone, or a date for that day's end. Returns `home`."""
    world = _World(clock, seed, future)
    store = Store(home / STORE_FILE)
    saved_on = world.today + timedelta(0 if future is None else 12)
    ingest(store, [world.batch()], Policy(basis_stated=True, saved_on=saved_on))
    store.close()
    return home


def app_in(home):
    return App(Settings.load().overridden("the test", {"GLASSDESK_HOME": str(home)}))


def tool_context(app, clock):
    if hasattr(app, "tool_context"):
        return app.tool_context(as_of=clock.isoformat())
    return ToolContext(app.view(clock.isoformat()))


def at(day, moment=time.max):
    return datetime.combine(day, moment, NEW_YORK)


class _World:
    def __init__(self, clock, seed, future):
        self.now = clock.astimezone(NEW_YORK) if isinstance(clock, datetime) else at(clock)
        self.today, self.seed, self.future = self.now.date(), seed, future
        self.out = records.Batch("an invented world")

    def dice(self, public_at, *key):
        """What a record's values are drawn from, or None if this world lacks the record."""
        if public_at <= self.now:
            return Random(f"{self.seed} {public_at} {key}")
        return None if self.future is None else Random(f"future {self.future} {public_at} {key}")

    def days(self, back, ahead):
        return [self.today + timedelta(offset) for offset in range(-back, ahead + 1)]

    def sessions(self, back, ahead):
        return [day for day in self.days(back, ahead) if day.weekday() < 5]

    def moments(self):
        """Crowded around the clock, where a slip of a second or of a time zone shows."""
        seconds = (-400_000, -200_000, -90_000, -7200, -60, 0, 1, 600, 10_000, 90_000, 900_000)
        return [self.now + timedelta(seconds=offset) for offset in seconds]

    def batch(self):
        self.out.listings += [
            records.Listing(symbol, name, "NYSE", "USD", "Tools", str(filer))
            for filer, (symbol, name) in enumerate(NAMES.items(), 1)
        ]
        for symbol in SYMBOLS:
            self.prices(symbol)
            self.headlines(symbol)
        for filer, symbol in enumerate(NAMES, 1):
            self.filings(symbol, str(filer))
            self.snapshots(symbol)
            self.documents(symbol, str(filer))
            self.posts(symbol)
        self.headlines("")
        self.economy()
        return self.out

    def exists(self, symbol, public_at):
        return symbol not in (LISTED_EARLY, UNBORN) or public_at > self.now

    def prices(self, symbol):
        splits = self.actions(symbol) if symbol in (TRADED, ADJUSTED) else []
        daily = [(day, at(day, OPEN), at(day, CLOSE)) for day in self.sessions(380, 12)]
        spans = {"1d": daily}
        if symbol != INDEX:
            for timeframe, seconds in (("30m", 1800), ("1h", 3600)):
                step = timedelta(seconds=seconds)
                spans[timeframe] = [
                    (start, start, min(start + step, at(day, CLOSE)))
                    for day in self.sessions(4, 2)
                    for count in range(math.ceil(6.5 * 3600 / seconds))
                    for start in [at(day, OPEN) + count * step]
                ]
        basis = Basis.SPLIT_ADJUSTED if symbol == ADJUSTED else Basis.TRADED
        for timeframe, listed in spans.items():
            bars = [bar for span in listed if (bar := self.bar(symbol, splits, *span))]
            self.out.prices.append(PriceSeries(symbol, bars, basis, timeframe))

    def bar(self, symbol, splits, label, starts, ends):
        if not (self.exists(symbol, starts) and (opening := self.dice(starts, symbol, "open"))):
            return None
        folded = [s for s in splits if symbol == ADJUSTED or s.ex_date <= starts.date()]
        ratio = math.prod(split.ratio for split in folded)
        open_ = round(200 + 20 * math.sin(starts.toordinal() / 40) + opening.uniform(-4, 4), 2)
        if not (rest := self.dice(ends, symbol, starts)):
            return Bar(label, open_ / ratio, None, None, None, None)
        close = round(open_ + rest.uniform(-4, 4), 2)
        high, low = max(open_, close) + rest.randint(0, 3), min(open_, close) - rest.randint(0, 3)
        prices = (price / ratio for price in (open_, high, low, close))
        return Bar(label, *prices, rest.randint(1000, 9000) * 1000 * ratio)

    def actions(self, symbol):
        """The very next open brings a split, and so may the last one before the clock."""
        opens = [at(day, OPEN) for day in self.sessions(60, 12)]
        first_ahead = next(index for index, moment in enumerate(opens) if moment > self.now)
        splits = []
        for index in (first_ahead - 30 + self.seed % 2 * 29, first_ahead, first_ahead + 6):
            if dice := self.dice(opens[index], symbol, "split"):
                splits.append(records.Split(symbol, opens[index].date(), dice.choice(_RATIOS)))
        for moment in opens[first_ahead - 2 : first_ahead + 3]:
            if dice := self.dice(moment, symbol, "dividend"):
                amount = dice.randint(5, 90) / 100
                self.out.dividends.append(records.Dividend(symbol, moment.date(), amount))
        self.out.splits += splits
        return splits

    def filings(self, symbol, filer):
        """A filing has only a date, so it may have come at any time up to that day's end."""
        index, facts, _ = _company()
        last_two = sorted({f.filed for f in facts if f.filed < self.today - timedelta(2)})[-2:]
        restatements = [
            fact._replace(accession=f"{fact.accession}-{day}", form=f"{fact.form}/A", filed=day)
            for day in self.days(1, 1)
            for fact in facts
            if fact.filed in last_two
        ]
        amendments = [
            records.Filing(filer, f"amendment-{day}", "10-Q/A", day) for day in self.days(1, 1)
        ]
        for fact in (*facts, *restatements):
            public_at = at(fact.filed)
            if self.exists(symbol, public_at) and (dice := self.dice(public_at, filer, fact)):
                self.out.filing_facts.append(_varied(fact._replace(filer=filer), dice))
        for filing in (*index, *amendments):
            public_at = at(filing.filed)
            if self.exists(symbol, public_at) and (dice := self.dice(public_at, filer, filing)):
                accession = f"{filing.accession}-{dice.randrange(10**6)}"
                self.out.filings.append(filing._replace(filer=filer, accession=accession))

    def documents(self, symbol, filer):
        for moment in self.moments():
            if not (self.exists(symbol, moment) and (dice := self.dice(moment, filer, "filed"))):
                continue
            size = {"shares": dice.randrange(1, 10**5), "value": dice.randrange(1, 10**7)}
            trade = {"date": str(self.today - timedelta(9)), "kind": "purchase", **size}
            payloads = {
                records.INSIDER_FILING: {"insider": "A", "role": "Director", "trades": [trade]},
                records.FUND_POSITION: {"security": "COM", **size},
                records.ANNUAL_REPORT: _varied(_company()[2][records.PRODUCTS], dice),
            }
            self.out.snapshots += [
                records.Snapshot(filer, f"{family}:{dice.random()}", moment, payload)
                for family, payload in payloads.items()
            ]

    def snapshots(self, symbol):
        for moment in self.moments():
            if not (self.exists(symbol, moment) and (dice := self.dice(moment, symbol, "seen"))):
                continue
            payloads = {kind: _varied(payload, dice) for kind, payload in _company()[2].items()}
            payloads[records.PROFILE]["description"] = f"Sells anvils of mark {dice.random()}."
            if symbol == TRADED:  # whose products must come from its annual reports
                del payloads[records.PRODUCTS]
            if symbol != ADJUSTED:  # whose price must come from its bars
                price = round(dice.uniform(90, 110), 2)
                payloads[records.QUOTE] = {"price": price, "time": moment.isoformat()}
            self.out.snapshots += [
                records.Snapshot(symbol, kind, moment, payload)
                for kind, payload in payloads.items()
            ]

    def posts(self, symbol):
        """A sample taken after the clock holds posts dated before it, which must stay unseen."""
        for moment in self.moments():
            if self.exists(symbol, moment) and (dice := self.dice(moment, symbol, "posts")):
                earlier = moment - timedelta(1)
                texts = [f"${symbol} {dice.choice(_NEWS)} {dice.random()}" for _ in range(12)]
                posts = [{"text": t, "posted_at": earlier.isoformat(), "url": ""} for t in texts]
                period = {"day": str(earlier.date()), "mentions": 20, "score": dice.uniform(-1, 1)}
                self.out.snapshots += [
                    records.Snapshot(symbol, records.X_POSTS, moment, {"posts": posts}),
                    records.Snapshot(symbol, records.MENTIONS, moment, {"periods": [period]}),
                ]

    def headlines(self, symbol):
        for published in (*self.moments(), *self.days(3, 2)):
            public_at = published if isinstance(published, datetime) else at(published)
            if self.exists(symbol, public_at) and (dice := self.dice(public_at, symbol, "news")):
                towns = " ".join(f"{dice.getrandbits(24):x}ville" for _ in range(4))
                title = f"{NAMES.get(symbol, symbol or 'Market')} {dice.choice(_NEWS)} in {towns}"
                self.out.articles.append(records.Article(symbol, title, published, "The Wire"))

    def economy(self):
        months = [day for day in self.days(520, 60) if day.day == 1]
        for month in months:
            self.value("UNRATE", month, at(month + timedelta(38), time(8, 30)), 4)
            self.vintages("CPIAUCSL", month, 43, 300)
            self.vintages("FEDFUNDS", month, 32, 5)
            if month.month % 3 == 1:
                self.vintages("A191RL1Q225SBEA", month, 120, 2)
        for day in self.sessions(30, 10):
            self.value("VIXCLS", day, at(day, time(16, 15)), 20)
            self.value("DGS10", day, at(day + timedelta(1), time(16, 15)), 4)
            self.vintages("T10Y2Y", day, 0, 1)

    def vintages(self, series, period, lag, level):
        """The first release, and a revision on each of the days around the clock."""
        first = period + timedelta(lag)
        for day in (first, *(day for day in self.days(1, 1) if day > first)):
            self.value(series, period, at(day), level, vintage=day)

    def value(self, series, period, public_at, level, vintage=None):
        if dice := self.dice(public_at, series, period):
            value = round(level * dice.uniform(0.9, 1.1), 3)
            self.out.observations.append(Observation(series, period, value, vintage))


@cache
def _company():
    """A demo company lends the shape of its filings and snapshots."""
    company = next(each for each in companies() if each.split_after(date(2000, 1, 1)) == 1)
    quarters = quarters_of(company)
    facts = [fact for fact in filings.filing_facts(company, quarters) if fact.end.year >= 2023]
    seen = snapshots.snapshots(company, quarters)
    payloads = {each.kind: each.payload for each in seen if each.known_at.date() < FIRST_CLOCK}
    return filings.filings(company, quarters), facts, payloads


def _varied(value, dice):
    if isinstance(value, records.FilingFact):
        return value._replace(value=_varied(value.value, dice))
    if isinstance(value, dict):
        return {name: _varied(item, dice) for name, item in value.items()}
    if isinstance(value, list):
        return [_varied(item, dice) for item in value]
    if isinstance(value, int | float):
        return type(value)(round(value * dice.uniform(0.97, 1.03), 4))
    return value
