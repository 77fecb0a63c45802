"""What other installed packages add through entry points."""

import logging
import re
from collections.abc import Callable, Collection
from functools import cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from typing import Any, TypeVar

from glassdesk.core.text import one_line

SOURCES, BROKERS = "glassdesk.sources", "glassdesk.brokers"
TOOLS, CONTESTANTS = "glassdesk.tools", "glassdesk.contestants"
GROUPS = (SOURCES, BROKERS, TOOLS, CONTESTANTS)
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
T = TypeVar("T")

log = logging.getLogger(__name__)
# By group and name, why a plug-in was left out. `glassdesk doctor` shows it.
problems: dict[tuple[str, str], str] = {}


def declared(group: str, taken: Collection[str] = ()) -> dict[str, EntryPoint]:
    """Imports nothing. A plug-in adds to what is built in, and never takes a name in `taken`."""
    found: dict[str, EntryPoint] = {}
    for point in sorted(_installed().select(group=group), key=lambda each: each.name):
        if point.name in taken or point.name in found:
            _leave_out(point, "its name is taken")
        elif not _NAME.fullmatch(point.name):
            _leave_out(point, "its name must be up to 40 small letters, digits, - and _")
        else:
            found[point.name] = point
    return found


def loaded(group: str, check: Callable[[str, Any], T], taken: Collection[str] = ()) -> list[T]:
    """`check` gets each name and object, and raises to refuse it. The rest still load."""
    found = []
    for name, point in declared(group, taken).items():
        try:
            found.append(check(name, point.load()))
        except (Exception, SystemExit) as error:  # importing runs the plug-in's code
            _leave_out(point, described(error).rstrip("."))
    return found


def described(error: BaseException) -> str:
    return one_line(f"{type(error).__name__}: {error}", 500).rstrip(".") + "."


def package_of(point: EntryPoint) -> str:
    return point.dist.name if point.dist else point.module


def _leave_out(point: EntryPoint, reason: str) -> None:
    if (point.group, point.name) not in problems:
        problem = f"Left out: {reason}. Correct or uninstall {package_of(point)}."
        problems[point.group, point.name] = problem
        log.warning("The plug-in %s in %s: %s", one_line(point.name, 60), point.group, problem)


@cache
def _installed() -> EntryPoints:
    """One pass over the installed packages serves every group."""
    everything: Any = entry_points()
    return EntryPoints(point for group in GROUPS for point in everything.select(group=group))
