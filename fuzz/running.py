"""Tries inputs under caps on time and memory. Windows has neither cap, and is only timed."""

import logging
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random
from time import process_time
from typing import NamedTuple

from fuzz.mutation import mutated
from glassdesk.core.errors import GlassdeskError


class Target(NamedTuple):
    read: Callable[[bytes], object]  # asserts what it can about the result
    seeds: Sequence[str | bytes]
    largest: int  # bytes: the input's stated limit, or as much as is read in a second or so
    refusals: tuple[type[Exception], ...] = (GlassdeskError,)


class Outcome(NamedTuple):
    place: str  # how and where the reading ended
    is_finding: bool
    data: bytes
    detail: str = ""


class TooSlow(BaseException):
    """Not an Exception, so that no parser catches it."""


class Faults(logging.Handler):
    """A tool turns a fault into an answer and only logs it, which would hide it from `attempt`."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            _logged.append(record.exc_info[1])


_logged: list[BaseException] = []


def fuzz(target: Target, seed: int, seconds: float, each: float) -> tuple[list[Outcome], int]:
    """The shortest input for each outcome, and the number tried. A new refusal becomes a seed."""
    random, seen = Random(seed), dict[str, Outcome]()
    parents = [text.encode() if isinstance(text, str) else text for text in target.seeds]

    def inputs() -> Iterator[bytes]:
        yield from list(parents)
        deadline = process_time() + seconds
        while process_time() < deadline:
            yield mutated(random, parents, target.largest)

    attempt(target, parents[0], 60)  # pays for most lazy imports
    tried = 0
    for data in inputs():
        outcome, tried = attempt(target, data, each), tried + 1
        earlier = seen.get(outcome.place)
        if not (earlier or outcome.is_finding or data in parents):
            parents.append(data)
        if earlier is None or len(data) < len(earlier.data):
            seen[outcome.place] = outcome
    return list(seen.values()), tried


def attempt(target: Target, data: bytes, seconds: float) -> Outcome:
    _logged.clear()
    try:
        with _within(seconds):
            try:
                target.read(data)
            finally:
                if _logged:
                    raise _logged[0]
    except target.refusals as error:
        return Outcome(_place(error), False, data)
    except (Exception, TooSlow) as error:
        return Outcome(_place(error), True, data, str(error))
    return Outcome("read", False, data)


def cap_memory(megabytes: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))


@contextmanager
def _within(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TooSlow(f"over {seconds:g} s")

    started, has_timer = process_time(), hasattr(signal, "setitimer")
    if has_timer:
        signal.signal(signal.SIGPROF, stop)
        signal.setitimer(signal.ITIMER_PROF, seconds, 1)  # again, if a library swallows it
    try:
        yield
    finally:
        if has_timer:
            signal.setitimer(signal.ITIMER_PROF, 0)
    if process_time() - started > seconds:
        stop()


def _place(error: BaseException) -> str:
    """The error's class and the innermost line of glassdesk, where a refusal was first raised."""
    while isinstance(error, GlassdeskError) and isinstance(error.__cause__, GlassdeskError):
        error = error.__cause__
    lines = [(Path(f.f_code.co_filename), n) for f, n in traceback.walk_tb(error.__traceback__)]
    own = [(path, n) for path, n in lines if "src" in path.parts and "glassdesk" in path.parts]
    path, number = (own or lines)[-1]
    return f"{type(error).__name__} at {path.parent.name}/{path.name}:{number}"
