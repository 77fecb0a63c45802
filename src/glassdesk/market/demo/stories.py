"""Headlines that fit the results and the price moves. None runs ahead of what it reports."""

import math
from collections import deque
from collections.abc import Iterator
from datetime import date, time
from itertools import product

from glassdesk.core.formatting import format_value
from glassdesk.core.markets import US
from glassdesk.core.records import Article
from glassdesk.market.demo.companies import FIRST_DAY, SPLITS, Company
from glassdesk.market.demo.prices import SESSIONS_A_YEAR, SHOCKS, Move
from glassdesk.market.demo.quarters import Quarter

_WIRE, _JOURNAL = "Demo Wire (fictional)", "Demo Journal (fictional)"
_BEFORE_OPEN, _MIDDAY, _AFTER_CLOSE = time(7), time(12), time(16, 30)
_SESSIONS_BETWEEN_STORIES = 3
_STORIES_BEFORE_A_REPEAT = 12
_GOOD = (
    "{name} wins a large order for {product}",
    "Broker upgrades {name} on strong demand for {product}",
    "{name} gains market share in {product}",
    "{name} expands capacity for {product}",
    "{name} lifts its sales forecast for {product}",
    "Survey finds robust demand for {name}'s {product}",
)
_BAD = (
    "{name} loses a major customer for {product}",
    "Broker downgrades {name} on weak demand for {product}",
    "{name} warns of pricing pressure in {product}",
    "{name} delays its plan for {product}",
    "{name} cuts its sales forecast for {product}",
    "Costs climb in {name}'s {product} business",
)
_PLAIN = (
    "{name} to discuss {product} at an industry conference",
    "{name} names a new head of {product}",
    "What to watch in {name}'s {product} business",
    "{name} reviews its suppliers for {product}",
    "{name} publishes its yearly update on {product}",
)
_SHOCK = (
    "{name} plunges after its lead drug fails a late trial",
    "Brokers downgrade {name} as its shares tumble again",
    "{name} warns of layoffs after the trial failure",
)


def company_articles(company: Company, quarters: list[Quarter], moves: list[Move]) -> list[Article]:
    name = company.short_name
    told = [*_stories(company, moves), *_large_moves(company, moves)]
    told += [_results(company, quarter) for quarter in quarters if quarter.reported >= FIRST_DAY]
    for day, title in zip(SHOCKS.get(company.symbol, ()), _SHOCK, strict=False):
        told.append(_article(company.symbol, title.format(name=name), day, _AFTER_CLOSE))
    if company.symbol in SPLITS:
        day, ratio = SPLITS[company.symbol]
        title = f"{name} starts trading after its {ratio:g}-for-1 split"
        told.append(_article(company.symbol, title, day, _MIDDAY))
    return told


def market_articles(market: list[Move]) -> list[Article]:
    told, week = [], 0.0
    for day, change, _ in market:
        week += change
        if abs(change) > 0.02:
            verb = "rally" if change > 0 else "plunge"
            title = f"Stocks {verb} {_percent(change)} on {day:%A}"
            told.append(_article("", title, day, _AFTER_CLOSE))
        if day.weekday() == 4:
            verb = "gains" if week > 0 else "falls"
            title = f"Demo Market Index {verb} {_percent(week)} since its last Friday close"
            told.append(_article("", title, day, _AFTER_CLOSE))
            week = 0.0
    return told


def _stories(company: Company, moves: list[Move]) -> Iterator[Article]:
    dice = company.dice("stories")
    recent: deque[tuple[str, str]] = deque(maxlen=_STORIES_BEFORE_A_REPEAT)
    for index in range(0, len(moves), _SESSIONS_BETWEEN_STORIES):
        day = moves[index].day
        past_month = sum(move.change for move in moves[max(index - 21, 0) : index])
        mood = 0.8 * company.outlook_on(day) + 3 * past_month + dice.gauss(0, 0.7)
        templates = _GOOD if mood > 0.4 else _BAD if mood < -0.4 else _PLAIN
        fresh = [pair for pair in product(templates, company.products) if pair not in recent]
        recent.append(dice.choice(fresh))
        template, line = recent[-1]
        title = template.format(name=company.short_name, product=line)
        yield Article(company.symbol, title, US.at(day, _MIDDAY), _JOURNAL)


def _large_moves(company: Company, moves: list[Move]) -> Iterator[Article]:
    large = 3 * company.own_volatility / SESSIONS_A_YEAR**0.5
    for day, change, _ in moves:
        if abs(change) > large:
            verb = "jump" if change > 0 else "slide"
            title = f"{company.short_name} shares {verb} {_percent(change)} on {day:%A}"
            yield _article(company.symbol, title, day, _AFTER_CLOSE)


def _results(company: Company, quarter: Quarter) -> Article:
    verb = "beats" if quarter.surprise > 0.4 else "misses" if quarter.surprise < -0.4 else "meets"
    title = (
        f"{company.short_name} {verb} Q{quarter.number} estimates as revenue "
        f"{'rises' if quarter.growth > 0 else 'falls'} {abs(quarter.growth):.1%}"
    )
    summary = (
        f"Revenue for the quarter was {format_value(quarter.revenue, 'USD')}, with a net "
        f"{'profit' if quarter.net_income > 0 else 'loss'} of "
        f"{format_value(abs(quarter.net_income), 'USD')}."
    )
    return _article(company.symbol, title, quarter.reported, _BEFORE_OPEN)._replace(summary=summary)


def _article(symbol: str, title: str, day: date, at: time) -> Article:
    return Article(symbol, title, US.at(day, at), _WIRE)


def _percent(change: float) -> str:
    return f"{abs(math.expm1(change)):.1%}"
