"""How a source is built from the settings, and what `glassdesk doctor` says about it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from glassdesk.core.sourcing import Need, Source
from glassdesk.sources.network import Network

Lookup = Callable[[str], str | None]


@dataclass(frozen=True)
class Provider:
    id: str  # as GLASSDESK_SOURCES spells it
    gives: str
    build: Callable[["Setup"], Source]
    trial: tuple[Need, str] | None  # a cheap request, for `doctor --online`
    base_urls: tuple[str, ...] = ()  # settings, of which the first that is set counts
    keys: tuple[tuple[str, ...], ...] = ()  # the settings it needs, each followed by its aliases
    options: tuple[str, ...] = ()  # other settings that it reads
    package: str = ""  # an optional module that it needs
    advice: str = ""  # how to get the keys or the package, as a sentence


@dataclass(frozen=True)
class Setup:
    """What a provider builds its source from."""

    provider: Provider
    setting: Lookup
    network: Network
    cache_folder: Path

    @property
    def base_url(self) -> str | None:
        url = self._first(self.provider.base_urls)
        return url and url.rstrip("/")

    @property
    def keys(self) -> list[str | None]:
        return [self._first(names) for names in self.provider.keys]

    @property
    def key(self) -> str | None:
        return self.keys[0]

    def _first(self, names: tuple[str, ...]) -> str | None:
        return next(filter(None, map(self.setting, names)), None)
