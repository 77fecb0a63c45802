"""Sources that plug-ins provide."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from glassdesk.core import plugins
from glassdesk.core.errors import GlassdeskError, MarketDataError
from glassdesk.core.records import Batch
from glassdesk.core.sourcing import Request, Source
from glassdesk.sources.provider import Provider, Setup


def installed_providers(taken: Collection[str]) -> list[Provider]:
    return plugins.loaded(plugins.SOURCES, _checked, taken)


def _checked(name: str, provider: Any) -> Provider:
    if not isinstance(provider, Provider) or provider.id != name.replace("_", "-"):
        raise TypeError(f"it must be a Provider whose id is {name.replace('_', '-')!r}")
    return replace(provider, build=lambda setup: _Contained(provider, setup))


class _Contained:
    """A fault in a plug-in is that source's failure, so the next source is still asked."""

    def __init__(self, provider: Provider, setup: Setup) -> None:
        self._source: Source | None = None
        self.name = provider.id
        if all(setup.keys):
            try:
                self._source = provider.build(setup)
                self.name = self._source.name
            except Exception as error:
                self._source = None
                plugins.log.warning("%s", self._fault(error).message)

    def offers(self, request: Request) -> bool:
        try:
            return self._source is not None and self._source.offers(request)
        except Exception as error:
            plugins.log.warning("%s", self._fault(error).message)
            return False

    def window(self, request: Request) -> str:
        try:
            return str(getattr(self._source, "window", lambda _: "")(request))
        except Exception as error:
            plugins.log.warning("%s", self._fault(error).message)
            return str(request.clock.today())  # one day's fetch must not pass for another's

    def fetch(self, request: Request) -> Batch:
        if self._source is None:
            raise MarketDataError(f"The plug-in {self.name} could not be set up.")
        try:
            batch: object = self._source.fetch(request)
            if not isinstance(batch, Batch):
                raise TypeError(f"fetch returned {type(batch).__name__}, not a Batch")
        except MarketDataError:
            raise
        except Exception as error:
            raise self._fault(error) from error
        return batch

    def _fault(self, error: Exception) -> MarketDataError:
        cause = error.message if isinstance(error, GlassdeskError) else plugins.described(error)
        return MarketDataError(f"The plug-in {self.name} failed: {cause}")
