from datetime import date
from types import SimpleNamespace

from glassdesk.core import plugins
from glassdesk.core.clock import Clock
from glassdesk.core.records import Article, Batch
from glassdesk.market.feed import LiveFeed
from glassdesk.market.view import MarketView
from glassdesk.sources.installed import installed_providers
from glassdesk.sources.network import Network
from glassdesk.sources.provider import Provider, Setup


class Wire:
    name = "Wire"

    def offers(self, request):
        return True

    def fetch(self, request):
        return Batch(self.name, articles=[Article("ABC", "Abc rises", date(2025, 6, 2))])


class Crashing(Wire):
    name = "Crashing"

    def window(self, request):
        return 1 / 0

    def fetch(self, request):
        return Batch(self.name)


def test_a_plug_in_whose_window_fails_does_not_stop_the_next(store, home, monkeypatch, caplog):
    point = SimpleNamespace(load=lambda: Provider("crashing", "news", lambda _: Crashing(), None))
    monkeypatch.setattr(plugins, "declared", lambda *_: {"crashing": point})
    (provider,) = installed_providers(())
    crashing = provider.build(Setup(provider, {}.get, Network(), home))

    view = MarketView(store, Clock.parse("2025-06-02"), LiveFeed(store, [crashing, Wire()]))

    assert view.articles("ABC")[0].source == "Wire"
    assert "The plug-in Crashing failed: ZeroDivisionError" in caplog.text
