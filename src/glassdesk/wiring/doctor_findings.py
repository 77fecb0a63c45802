"""What `glassdesk doctor` says about one thing. It never holds a secret's value."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from urllib.parse import urlsplit

from glassdesk.core.text import one_line
from glassdesk.settings import Setting, Settings, is_secret


class Status(StrEnum):
    READY = "ready"  # as far as the settings show
    WORKS = "works"  # it was tried
    OFF = "off"
    WARNING = "warning"
    PROBLEM = "problem"


@dataclass(frozen=True)
class Shown:
    name: str
    origin: str
    value: str | None  # None where it is, or may be, a secret


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    detail: str
    next_step: str | None = None
    settings: list[Shown] = field(default_factory=list)

    def became(self, status: Status, detail: str, next_step: str | None = None) -> "Finding":
        return replace(self, status=status, detail=detail, next_step=next_step)


def shown(settings: Settings, names: Iterable[str]) -> list[Shown]:
    """Those of `names` that are set."""
    found = filter(None, map(settings.find, dict.fromkeys(names)))
    return [Shown(each.name, each.origin, _value(each)) for each in found]


def host_of(url: str) -> str | None:
    """Without the user, path and query, any of which may hold a key. None if it is no http URL."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return one_line(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", 100)
    except ValueError:
        pass
    return None


def _value(setting: Setting) -> str | None:
    if is_secret(setting.name) or setting.name.endswith("_CLIENT_ID"):
        return None
    if setting.name.endswith(("_URL", "_BASE")):
        return host_of(setting.value)
    return one_line(setting.value, 100)
