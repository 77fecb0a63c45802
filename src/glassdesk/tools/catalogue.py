"""Every tool by name. Importing this loads no database and no numerical library."""

from collections.abc import Collection
from difflib import get_close_matches
from inspect import iscoroutinefunction

from glassdesk.core import plugins
from glassdesk.core.errors import InvalidRequest, NotFound
from glassdesk.tools import arena, bars, company, lab, market, news, reports, research, trading
from glassdesk.tools.definition import Effect, Tool


def _plugged_in(name: str, found: object) -> Tool:
    if not isinstance(found, Tool) or found.name != name:
        raise TypeError(f"it must be a function named {name}, decorated with @tool")
    if found.group == arena.GROUP:
        raise ValueError("a contestant brings its own tools, so choose a group other than arena")
    if iscoroutinefunction(found.function):
        raise TypeError("it is async, and tools run in a thread")
    _ = found.input_schema, found.data_schema  # a missing annotation shows now
    return found


# The order is fixed, because providers cache a request's tools as part of its prefix.
CATALOGUE: dict[str, Tool] = {
    tool.name: tool
    for module in (market, bars, company, news, trading, lab, reports, research, arena)
    for tool in vars(module).values()
    if isinstance(tool, Tool)
}
CATALOGUE |= {tool.name: tool for tool in plugins.loaded(plugins.TOOLS, _plugged_in, CATALOGUE)}
# The arena's tools come with a contestant's seat, and cannot be selected.
GROUPS = tuple(dict.fromkeys(t.group for t in CATALOGUE.values() if t.group != arena.GROUP))


def select_tools(groups: Collection[str] | None = None, effect: Effect | None = None) -> list[Tool]:
    if unknown := sorted(set(groups or ()) - set(GROUPS)):
        raise InvalidRequest(
            f"There is no tool group {unknown[0][:40]!r}. The groups are {', '.join(GROUPS)}.",
            {"groups": GROUPS},
        )
    wanted = GROUPS if groups is None else groups
    return [
        tool
        for tool in CATALOGUE.values()
        if tool.group in wanted and effect in (None, tool.effect)
    ]


def find_tool(name: str) -> Tool:
    if name in CATALOGUE:
        return CATALOGUE[name]
    similar = get_close_matches(name[:80].lower().replace("-", "_"), CATALOGUE)
    hint = f"Did you mean {' or '.join(similar)}? " if similar else ""
    raise NotFound(
        f"There is no tool {name[:80]!r}. {hint}`glassdesk tool` lists them all.",
        {"candidates": similar},
    )
