"""Failures that lie on our side, so that no later command should be held to them."""

from glassdesk.core.errors import MarketDataError


class Unreachable(MarketDataError):
    """No answer came at all."""


class NeedsSetting(MarketDataError):
    """A setting is missing or was refused."""


class NoKey(NeedsSetting):
    """The source was never set up, so its silence is no news where another serves."""
