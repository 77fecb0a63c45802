"""A contest's result, worked out from its inputs and its journal alone."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np

from glassdesk.agents.usage import MODEL_CALL, total_cost
from glassdesk.arena.config import Config, parse_config
from glassdesk.arena.contest import baseline_names
from glassdesk.arena.journal import (
    BEFORE,
    CLOSING,
    MARKET,
    OPENING,
    PERIOD,
    WARNING,
    Name,
    period_of,
)
from glassdesk.arena.record import Holding, Period, Play, Trade
from glassdesk.arena.rules import costs_in_words
from glassdesk.arena.scoring.board import Benchmark, Board
from glassdesk.arena.scoring.leaderboard import score_plays
from glassdesk.arena.tape import Closing, Opening
from glassdesk.core.envelope import jsonable
from glassdesk.core.markets import CRYPTO
from glassdesk.core.records import DAILY
from glassdesk.core.symbols import is_index
from glassdesk.market.calendars import calendar_of
from glassdesk.store.journal import Entry

KIND = "contest"
Result = dict[str, Any]
_JUMP = 1.8  # from a close to the next open
_MARKET_NAMES = {"us": "US stocks", "cn": "A-shares", "hk": "Hong Kong stocks", "crypto": "crypto"}


def title_of(config: Config) -> str:
    bars = "daily" if config.bar_size == DAILY else config.bar_size
    return f"Arena: {_MARKET_NAMES[config.exchange.code]}, {bars} bars"


def assemble(run_id: str, inputs: dict[str, Any], entries: Sequence[Entry]) -> Result:
    config, record = parse_config(inputs["config"]), _Record.of(entries)
    contestants = [Name(**who) for who in inputs["entrants"]]
    baselines = baseline_names(config.baselines, record.before.get("benchmark"))
    names = [*contestants, *baselines.values()]
    # A stop in the middle of a close leaves some entrants a period ahead.
    count = min(
        len(record.periods[who.role, who.repeat]) for who in names if not _notional(who, record)
    )
    bars = record.bars[:count]
    plays = [_play(who, config, record, bars) for who in names]
    labels = [opening.label for opening, _ in bars]
    calls = [call for each in record.calls.values() for call in each]
    result = {
        "run_id": run_id,
        "kind": KIND,
        "title": title_of(config) + (" (fictional market)" if inputs["fictional"] else ""),
        "fictional": inputs["fictional"],
        "market": config.exchange.code,
        "timeframe": config.bar_size,
        "period": {"start": labels[0], "end": labels[-1], "periods": count} if labels else None,
        "currency": inputs["currency"],
        "costs": costs_in_words(config),
        "guard": config.guard,
        "benchmark": record.before.get("benchmark"),
        "left_out": inputs["left_out"],
        "leaderboard": score_plays(plays, _board(config, record, bars)) if bars else [],
        "warnings": [*record.warnings, *_gaps(config, bars), *_jumps(bars), *_failures(plays)],
        "usage": {
            "model_calls": len(calls),
            **{name: sum(c[name] for c in calls) for name in ("input_tokens", "output_tokens")},
            "cost_usd": total_cost(calls),
        },
    }
    return dict(jsonable(result))


@dataclass
class _Record:
    before: dict[str, Any]
    bars: list[tuple[Opening, Closing]]
    warnings: list[str]
    periods: defaultdict[tuple[str, int], list[Period]]
    calls: defaultdict[tuple[str, int], list[Any]]

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "_Record":
        market: defaultdict[str, list[Any]] = defaultdict(list)
        record = cls({}, [], market[WARNING], defaultdict(list), defaultdict(list))
        for entry in entries:
            if entry.role == MARKET:
                market[entry.kind].append(entry.payload)
            elif entry.kind == PERIOD:
                record.periods[entry.role, entry.sample].append(period_of(entry.payload))
            elif entry.kind == MODEL_CALL:
                record.calls[entry.role, entry.sample].append(entry.payload)
        record.before = market[BEFORE][0] if market[BEFORE] else {}
        pairs = zip(market[OPENING], market[CLOSING], strict=False)
        record.bars = [(Opening(**opening), Closing(**closing)) for opening, closing in pairs]
        return record


def _notional(who: Name, record: _Record) -> bool:
    return who.role == "/index" and is_index(record.before["benchmark"])


def _play(who: Name, config: Config, record: _Record, bars: list[tuple[Opening, Closing]]) -> Play:
    cash, key = config.agent_config.initial_cash, (who.role, who.repeat)
    periods = record.periods[key][: len(bars)]
    if _notional(who, record):
        periods = _index_held(record.before["benchmark"], cash, bars)
    cutoff = date.fromisoformat(who.training_cutoff) if who.training_cutoff else None
    calls = record.calls[key]
    return Play(
        who.name, cash, periods, who.repeat, who.kind, cutoff, len(calls), total_cost(calls)
    )


def _index_held(symbol: str, cash: float, bars: list[tuple[Opening, Closing]]) -> list[Period]:
    """An index cannot be bought, so it is followed from the first open, without costs."""
    periods, units, level = [], 0.0, 0.0
    for opening, closing in bars:
        trades = []
        if not units and (level := opening.opens.get(symbol, 0.0)):
            units, cash = cash / level, 0.0
            trades = [Trade(symbol, "buy", units, level, level, 0.0)]
        level = closing.closes.get(symbol, level)
        held = Holding(units, units * level, symbol not in closing.closes)
        period = Period(opening.label, opening.day, "played", cash, trades=trades)
        periods.append(replace(period, holdings={symbol: held}) if units else period)
    return periods


def _board(config: Config, record: _Record, bars: list[tuple[Opening, Closing]]) -> Board:
    """From the prices that the contest was played at, whatever the store holds by now."""
    benchmark = record.before["benchmark"]
    members = [{s for s in o.opens if s not in o.closed_to_buyers} for o, _ in bars]
    symbols = sorted(set().union(*members))
    columns = {symbol: i for i, symbol in enumerate(dict.fromkeys([*symbols, benchmark]))}
    opens, closes = np.full((2, len(bars), len(columns)), np.nan)
    shares, last = np.ones(len(columns)), np.full(len(columns), np.nan)  # of one bought at first
    for row, (opening, closing) in enumerate(bars):
        for symbol, kind, _, value in sorted(opening.actions, key=lambda a: a[1] != "split"):
            if (column := columns.get(symbol)) is None:
                continue
            if kind == "split":
                shares[column], last[column] = shares[column] * value, last[column] / value
            elif config.costs.dividends and value < last[column]:
                shares[column] /= 1 - value / last[column]
        opens[row] = shares * [opening.opens.get(symbol, np.nan) for symbol in columns]
        traded = np.array([closing.closes.get(symbol, np.nan) for symbol in columns])
        closes[row], last = shares * traded, np.where(np.isnan(traded), last, traded)
    index, width = columns[benchmark], len(symbols)
    bars_a_day = max(Counter(opening.day for opening, _ in bars).values())
    return Board(
        [opening.label for opening, _ in bars],
        symbols,
        opens[:, :width],
        closes[:, :width],
        (365 if config.exchange is CRYPTO else 252) * bars_a_day,
        benchmark and Benchmark(benchmark, opens[:, index], closes[:, index]),
        np.array([[symbol in listed for symbol in symbols] for listed in members], dtype=np.bool_),
    )


def _gaps(config: Config, bars: list[tuple[Opening, Closing]]) -> list[str]:
    if not bars:
        return []
    played, calendar = {opening.day for opening, _ in bars}, calendar_of(config.exchange)
    sessions = calendar.sessions(config.starts.date(), max(played))
    missed = [d for d in sessions if d not in played and calendar.hours(d).opens > config.starts]
    if not missed:
        return []
    days = ", ".join(map(str, missed[:5])) + (", …" if len(missed) > 5 else "")
    return [f"No symbol has a price on {len(missed)} of the sessions, which were skipped: {days}."]


def _jumps(bars: list[tuple[Opening, Closing]]) -> list[str]:
    """Raw vendor files carry no splits, and one that is missed looks like a crash."""
    found, closes = [], dict[str, float]()
    for opening, closing in bars:
        split = {action[0] for action in opening.actions if action[1] == "split"}
        for symbol, price in opening.opens.items():
            if symbol not in split and not 1 / _JUMP < price / closes.get(symbol, price) < _JUMP:
                found.append(f"{symbol} on {opening.label}")
        closes |= closing.closes
    if not found:
        return []
    return [
        f"Prices jump as if by a split that is not on record: {', '.join(found[:5])}. If so, "
        "import the split and run the contest with --fresh."
    ]


def _failures(plays: Sequence[Play]) -> list[str]:
    notes = []
    for play in plays:
        if failed := [period for period in play.periods if period.status == "failed"]:
            who = play.name + (f" (run {play.repeat})" if play.repeat > 1 else "")
            notes.append(
                f"{who} failed in {len(failed)} of {len(play.periods)} periods, first on "
                f"{failed[0].label}: {failed[0].error}"
            )
    return notes
