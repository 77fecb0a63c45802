"""Runs strategies in Monty: another process, with no files, network, environment or clock."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from types import TracebackType
from typing import Any, NamedTuple, Self

from pydantic_core import to_json
from pydantic_monty import Monty, MontyError, MontySession, OSPolicy, ResourceLimits

from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.core.text import one_line, printable
from glassdesk.lab import driver, indicators
from glassdesk.lab.bars import Bars
from glassdesk.lab.strategy import ENTRIES, BacktestError, Strategy

TIME_LIMIT, LONGEST_TIME_LIMIT = 10.0, 600.0  # seconds
BARS_PER_LIMIT = 100_000  # many runs together get the time limit once for each of these
MEMORY_LIMIT = 256 * 2**20
MOST_PRINTED = 2000
_BYTES_A_VALUE = 96  # what the driver itself needs for the bars
_RECURSION_LIMIT = 200
_SEARCH_SECONDS = 0.5
# The same dice in every run: a seed of the market's own would let a strategy rebuild its future.
_FROZEN: OSPolicy = {
    "datetime": datetime(2000, 1, 1, tzinfo=UTC),
    "sleep": "zero",
    "random_start": {"seed": 0},
}


class OutOfTime(BacktestError):
    """Many runs, each within the limit, took too long together."""


class Target(NamedTuple):
    bar: int  # decided at this bar's close
    weight: float


class Signals(NamedTuple):
    first: int  # the bar of the first call
    targets: list[Target]  # each differs from the one before
    printed: str


@dataclass(frozen=True)
class Loaded:
    strategy: Strategy
    entry: str
    declared: indicators.Declared


class Sandbox:
    """One worker process. Every run starts from an empty interpreter."""

    def __init__(self, time_limit: float = TIME_LIMIT) -> None:
        if not 0 < time_limit <= LONGEST_TIME_LIMIT:
            raise InvalidRequest(
                f"The time limit must be above 0 and at most {LONGEST_TIME_LIMIT:g} seconds."
            )
        self._limit = time_limit
        self._allowed, self._deadline = 0.0, float("inf")

    def __enter__(self) -> Self:
        try:
            self._pool = Monty(max_processes=1, request_timeout=self._limit + 10).__enter__()
        except (OSError, RuntimeError, MontyError) as error:
            raise GlassdeskError(f"The sandbox did not start: {error}") from None
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._pool.__exit__(kind, error, trace)

    def allow(self, bars: int) -> None:
        """Bound the time of the coming runs together, by the bars that they hold."""
        self._allowed = self._limit * max(1.0, bars / BARS_PER_LIMIT)
        self._deadline = time.monotonic() + self._allowed

    def load(self, strategy: Strategy) -> Loaded:
        inputs = {"source": driver.own_source(strategy.runnable)}
        with self._session(self._limit) as session:
            try:
                entries, declared = session.feed_run(
                    driver.DESCRIBE, inputs=inputs, print_callback=_discard
                )
            except MontyError as error:
                failure = error
            else:
                return _loaded(strategy, entries, declared)
        line = _line_in(failure) or self._busiest_loop(strategy, driver.DESCRIBE, inputs, None)
        raise self._explained(failure, strategy, line)

    def run(self, loaded: Loaded, bars: Bars) -> Signals:
        """With too few bars for its indicators, the strategy is never called."""
        if time.monotonic() > self._deadline:
            raise OutOfTime(
                f"The runs together passed their time limit of {self._allowed:g} s. Make the "
                "strategy faster, or ask for fewer runs."
            )
        first, columns = indicators.columns(bars, loaded.entry, loaded.declared)
        if first >= len(bars):
            return Signals(first, [], "")
        program, between = driver.programs(loaded.entry, tuple(columns))
        values = [column[first:].tolist() for column in columns.values()]
        inputs: dict[str, Any] = {
            "source": driver.own_source(loaded.strategy.runnable),
            "go_between": between,
            "data": to_json(values, inf_nan_mode="null").decode(),  # faster to send than lists
        }
        if loaded.entry == "on_bar":
            dates = "".join(label.ljust(driver.DATE_WIDTH) for label in bars.labels()[first:])
            inputs |= {"first": first, "dates": dates}
        printed = _Printed()
        with self._session(self._limit, len(bars) * len(columns)) as session:
            try:
                at, said, wrong, step = session.feed_run(
                    program, inputs=inputs, print_callback=printed.add
                )
            except MontyError as error:
                failure, step = error, _read(session, "i")
            else:
                if wrong:
                    raise _unknown_signal(loaded, wrong[0], bars, first + step)
                return Signals(first, _targets(at, said, first), printable(printed.text))
        line = (
            _line_in(failure)
            or self._busiest_loop(loaded.strategy, program, inputs, step)
            or loaded.strategy.line_of(loaded.entry)
        )
        place = {} if step is None else _place(bars, first + step)
        raise self._explained(failure, loaded.strategy, line, **place)

    def _session(self, seconds: float, values: int = 0) -> MontySession:
        limits: ResourceLimits = {
            "max_feed_duration_secs": seconds,
            "max_memory": MEMORY_LIMIT + values * _BYTES_A_VALUE,
            "max_recursion_depth": _RECURSION_LIMIT,
        }
        return self._pool.checkout(limits=limits, os_policy=_FROZEN)

    def _busiest_loop(
        self, strategy: Strategy, program: str, inputs: dict[str, Any], step: int | None
    ) -> int | None:
        """Runs the strategy again, briefly, and takes the loop that had turned most often."""
        with (
            suppress(TypeError, ValueError, RecursionError),
            self._session(min(self._limit, _SEARCH_SECONDS)) as session,
        ):
            counting = inputs | {"source": driver.counting_turns(strategy.runnable), "i": None}
            with suppress(MontyError):
                session.feed_run(program, inputs=counting, print_callback=_discard)
            turns, reached = _read(session, driver.READ_TURNS)
            if reached == step:
                return int(max(turns, key=lambda pair: pair[1])[0])
        return None

    def _explained(
        self, error: MontyError, strategy: Strategy, line: int | None, **place: Any
    ) -> BacktestError:
        text = str(error)
        if text.startswith("TimeoutError: feed time") or getattr(error, "timed_out", False):
            text = f"TimeoutError: the strategy passed its time limit of {self._limit:g} s"
        elif text.startswith("MemoryError: memory limit"):
            text = f"MemoryError: the strategy passed its memory limit of {MEMORY_LIMIT >> 20} MB"
        return _failure(one_line(text, 300), strategy, line, **place)


class _Printed:
    text = ""

    def add(self, _stream: str, text: str) -> None:
        self.text = (self.text + text[-MOST_PRINTED:])[-MOST_PRINTED:]


def _discard(_stream: str, _text: str) -> None:
    return None


def _loaded(strategy: Strategy, entries: list[str], declared: str) -> Loaded:
    if len(entries) != 1 or entries[0] not in ENTRIES:
        raise BacktestError(
            "Define either on_candle(close, rsi, state) or on_bar(bar, state), and not both."
        )
    if entries[0] == "on_candle":
        return Loaded(strategy, "on_candle", {"rsi": ("rsi", 14)})
    parsed = None
    with suppress(ValueError, RecursionError):
        parsed = json.loads(declared)
    return Loaded(strategy, "on_bar", indicators.declared(parsed))


def _targets(at: list[int], said: list[Any], first: int) -> list[Target]:
    targets, held = [], 0.0
    for step, signal in zip(at, said, strict=True):
        weight = driver.SIGNALS.get(signal, signal)
        if weight is not None and weight != held:
            held = float(weight)
            targets.append(Target(first + step, held))
    return targets


def _read(session: MontySession, expression: str) -> Any:
    """After a failure the worker may be gone."""
    try:
        return session.feed_run(expression, print_callback=_discard)
    except (MontyError, RuntimeError):
        return None


def _line_in(error: MontyError) -> int | None:
    frames = error.traceback() if hasattr(error, "traceback") else []
    lines = [f.line - driver.LINE_OFFSET for f in frames if f.filename == driver.STRATEGY_FILE]
    return next((line for line in reversed(lines) if line > 0), None)


def _place(bars: Bars, index: int) -> dict[str, Any]:
    return {"bar": index, "date": bars.labels([index])[0]}


def _unknown_signal(loaded: Loaded, signal: object, bars: Bars, index: int) -> BacktestError:
    huge = isinstance(signal, int) and abs(signal) > 1e30
    shown = "something else" if signal is ... or huge else repr(signal)
    known = "'buy', 'sell' or 'hold'"
    if loaded.entry == "on_bar":
        known = "a weight from 0 to 1, None, " + known
    line = loaded.strategy.line_of(loaded.entry, "" if signal is ... else signal)
    text = f"Unknown signal: {loaded.entry} must return {known}, and returned {shown}"
    return _failure(text, loaded.strategy, line, **_place(bars, index))


def _failure(text: str, strategy: Strategy, line: int | None, **place: Any) -> BacktestError:
    where = [f"line {line}"] if line else []
    if place:
        where.append(f"bar {place['bar']} ({place['date']})")
    lead = f"At {', '.join(where)}: " if where else ""
    source = strategy.text_of(line) if line else None
    return BacktestError(f"{lead}{text.rstrip('.')}.", line=line, source=source, **place)
