"""Settings that are unreadable, ignored, or a letter away from one that guards money."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import partial

from glassdesk.agents.choice import choose_model
from glassdesk.core.env_file import SAFETY
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.text import one_line
from glassdesk.research.request import Options
from glassdesk.settings import DATABASE_URL, Settings, invalid
from glassdesk.sources.live import ORDER_SETTING, in_order
from glassdesk.wiring.brokers import Brokers
from glassdesk.wiring.configuration.catalogue import IGNORED, by_name, catalogue, entries_of
from glassdesk.wiring.configuration.entries import Entry
from glassdesk.wiring.doctor_findings import Finding, Shown, Status, host_of, shown
from glassdesk.wiring.research import analysis_request
from glassdesk.wiring.server import server_settings
from glassdesk.wiring.trading import trading_policy
from glassdesk.wiring.watch import channels

_ELSEWHERE = ("role_models",)  # among the findings on models
_BY_WORDS = {frozenset(name.split("_")): name for name in SAFETY}
# Short forms that are too far off for a comparison of letters.
_MISTAKEN = {
    "HALT": "TRADING_HALTED",
    "HALTED": "TRADING_HALTED",
    "HALT_TRADING": "TRADING_HALTED",
    "PAPER_TRADING": "PAPER_MODE",
    "LIVE_TRADING": "LIVE_TRADING_ENABLED",
    "APPROVAL_MODE": "EXECUTION_APPROVAL_MODE",
}


def settings_findings(settings: Settings) -> list[Finding]:
    """Models, sources, brokers and the store have findings of their own."""
    sections = catalogue(plugins=False)
    groups = [g for each in sections.values() for g in each if g.id not in _ELSEWHERE]
    entries = entries_of(group for group in groups if group.service is None)
    unreadable = list(_unreadable(settings))
    skipped = {DATABASE_URL, *(finding.name for finding in unreadable)}
    read = [_read(settings, entry) for entry in entries if entry.name not in skipped]
    known = by_name(sections)
    unread = [_unread(settings, name) for name in settings.names() if name not in known]
    sandboxes = shown(settings, (name for name in SAFETY if known[name] not in entries))
    switches = [Finding(each.name, Status.READY, "", settings=[each]) for each in sandboxes]
    return [*unreadable, *filter(None, [*unread, *read]), *switches]


def clashes(settings: Settings) -> list[str]:
    """Faults between settings that the Settings page edits, each of which may be fine alone."""
    readers = (channels, lambda s: choose_model("any", s.text))
    return [error.message for read in readers if (error := _error_of(read, settings))]


def _read(settings: Settings, entry: Entry) -> Finding | None:
    if (found := settings.find(entry.name)) is None:
        return None
    (each,) = shown(settings, [entry.name])
    if entry.secret or entry.form.is_url:
        each = replace(each, value=None if entry.secret else host_of(found.value))
    elif not entry.form.accepts(found.value):
        problem = invalid(found, entry.form.expected).message
        return Finding(entry.name, Status.PROBLEM, problem, settings=[each])
    return Finding(entry.name, Status.READY, "", settings=[each])


def _unreadable(settings: Settings) -> Iterator[Finding]:
    readers: list[Callable[[Settings], object]] = [
        trading_policy,
        server_settings,
        channels,
        lambda s: Brokers(s).default(),
        lambda s: s.switch("TRADING_HALTED", False),
        lambda s: s.offline,
        lambda s: s.clock,
        lambda s: in_order(s.text(ORDER_SETTING)),
        lambda s: analysis_request("AAPL", Options(model="rules"), s, Settings({}).clock),
    ]
    for read in readers:
        left = settings
        while error := _error_of(read, left):  # a reader stops at its first fault
            name = error.data.get("setting") or error.message.split()[0]
            yield Finding(name, Status.PROBLEM, error.message, settings=shown(settings, [name]))
            if left.find(name) is None:
                break
            left = _without(left, name)


def _error_of(read: Callable[[Settings], object], settings: Settings) -> GlassdeskError | None:
    try:
        read(settings)
    except GlassdeskError as error:
        return error
    return None


def _without(settings: Settings, unwanted: str) -> Settings:
    layers: dict[str, dict[str, str]] = {}
    for each in filter(None, map(settings.find, settings.names())):
        if each.name != unwanted:
            layers.setdefault(each.origin, {})[each.name] = each.value
    return Settings(layers)


def _unread(settings: Settings, name: str) -> Finding | None:
    """The value is not shown: under a name that we do not know it may be a secret."""
    if (found := settings.find(name)) is None:
        return None
    label = one_line(name, 60)
    finding = partial(Finding, label, settings=[Shown(label, found.origin, None)])
    if any(fnmatchcase(name, ignored) for ignored in IGNORED):
        return finding(Status.OFF, "Ignored: glassdesk has one store and one port.")
    if meant := _meant(name):
        detail = f"Nothing reads {label}, so it has no effect."
        return finding(
            Status.WARNING, detail, f"If you meant {meant}, rename it in {found.origin}."
        )
    return None


def _meant(name: str) -> str | None:
    bare = name.removeprefix("GLASSDESK_").replace("-", "_")
    known = _MISTAKEN.get(bare) or _BY_WORDS.get(frozenset(bare.split("_")))
    return known or next(iter(get_close_matches(name[:60], SAFETY, 1, cutoff=0.84)), None)
