"""Settings that are unreadable, ignored, or a letter away from one that guards money."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import partial

from glassdesk.core.env_file import SAFETY
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.text import one_line
from glassdesk.research.request import Options
from glassdesk.research.roster import ROLE_NAMES
from glassdesk.settings import Settings
from glassdesk.sources.live import ORDER_SETTING, in_order
from glassdesk.wiring.brokers import Brokers
from glassdesk.wiring.doctor_findings import Finding, Shown, Status, shown
from glassdesk.wiring.research import analysis_request
from glassdesk.wiring.server import server_settings
from glassdesk.wiring.trading import trading_policy

_OTHERS = (
    *"BROKER GLASSDESK_HOME MAX_DEBATE_ROUNDS MAX_RISK_DEBATE_ROUNDS AGENT_MAX_STEP DEBUG_MODE "
    "VERBOSE_LOGGING API_HOST API_PORT API_CORS_ORIGINS API_ALLOWED_HOSTS".split(),
    ORDER_SETTING,
    *(f"{role.upper()}_MCP" for role in ROLE_NAMES),
)
_IGNORED = ("RUNTIME_ENV_PATH", "EXECUTION_DB_PATH", "EXECUTION_SESSION_ID", "EXECUTION_MODE")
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
    unreadable = list(_unreadable(settings))
    faulty = {finding.name for finding in unreadable}
    read = [
        Finding(each.name, Status.READY, "", settings=[each])
        for each in shown(settings, (*SAFETY, *_OTHERS))
        if each.name not in faulty
    ]
    return [*unreadable, *filter(None, map(partial(_unread, settings), settings.names())), *read]


def _unreadable(settings: Settings) -> Iterator[Finding]:
    readers: list[Callable[[Settings], object]] = [
        trading_policy,
        server_settings,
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
    if name in SAFETY or name in _OTHERS or (found := settings.find(name)) is None:
        return None
    label = one_line(name, 60)
    finding = partial(Finding, label, settings=[Shown(label, found.origin, None)])
    if name in _IGNORED or name.endswith("_HTTP_PORT"):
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
