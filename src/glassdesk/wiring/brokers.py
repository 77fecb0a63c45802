"""The brokers that the settings name, and the quotes that live orders are checked at."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from importlib import import_module
from typing import Any, TypeVar

from glassdesk.brokers.http import base_url
from glassdesk.core.brokerage import Broker, NotConfigured
from glassdesk.core.brokerages import BROKERAGES, INSTALLED, UNCHOSEN
from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.markets import US
from glassdesk.core.plugins import described
from glassdesk.core.sourcing import Need, Request
from glassdesk.market.history import Quote
from glassdesk.settings import Settings, invalid
from glassdesk.sources.alpaca import Alpaca
from glassdesk.sources.network import Network
from glassdesk.trading.money import exact

log = logging.getLogger(__name__)
_RECENT = timedelta(days=14)
T = TypeVar("T")


def adapter(name: str) -> Any:
    """A module with `connect`, and perhaps `login` and `login_expires`."""
    if name not in INSTALLED:
        return import_module(f"glassdesk.brokers.{name}")
    try:
        module = INSTALLED[name].load()
        _ = module.connect
    except Exception as error:
        raise NotConfigured(f"The plug-in {name} cannot be used: {described(error)}") from error
    return module


class Brokers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.folder = settings.home / "brokers"
        self._connected: dict[str, Broker] = {}
        self._lock = threading.Lock()

    def configured(self) -> list[str]:
        """Those with a setting of their own or a stored sign-in, complete or not."""
        names = [name for name in self._settings.names() if not name.startswith("ALPACA_DATA_")]
        chosen = (self._settings.text("BROKER") or "").lower()
        return [
            broker
            for broker in BROKERAGES
            if broker == chosen
            or any(name.startswith(f"{broker.upper()}_") for name in names)
            or any(self.folder.glob(f"{broker}*.json"))
        ]

    def default(self, usual: str | None = None) -> str:
        if found := self._settings.find("BROKER"):
            if found.value.lower() not in BROKERAGES:
                raise invalid(found, f"one of {', '.join(BROKERAGES)}")
            return found.value.lower()
        configured = self.configured()
        if len(configured) > 1:  # a stray switch from a sample file makes no second broker
            configured = [name for name in configured if self._is_complete(name)] or configured
        return configured[0] if len(configured) == 1 else usual or UNCHOSEN

    def broker(self, name: str) -> Broker:
        if name == UNCHOSEN:
            if several := self.configured():
                raise NotConfigured(f"Set BROKER to one of {', '.join(several)}, or name one.")
            raise NotConfigured("No broker is configured. `glassdesk broker status` says how.")
        with self._lock:
            if name not in self._connected:
                self._connected[name] = adapter(name).connect(self._settings.text, self.folder)
            return self._connected[name]

    def quote(self, symbol: str) -> Quote | None:
        request = Request(Need.QUOTE, symbol, Clock())
        if not (batch := self._from_alpaca(lambda alpaca: alpaca.fetch(request))):
            return None
        trade = batch.snapshots[0].payload
        time = datetime.fromisoformat(trade["time"])
        return Quote(symbol, trade["price"], time, US.day_of(time), "trade", batch.source)

    def closes(self, symbol: str) -> dict[date, Decimal]:
        start = US.day_of(utc_now()) - _RECENT
        closes = self._from_alpaca(lambda alpaca: alpaca.closes_since(symbol, start)) or {}
        return {day: exact(close) for day, close in sorted(closes.items())}

    def status(self, name: str, *, online: bool) -> dict[str, Any]:
        """`state` is off, ready (as far as the settings show), works or problem."""
        row: dict[str, Any] = {"venue": name, "state": "ready", "detail": ""}
        try:
            if name not in self.configured():
                with suppress(GlassdeskError):
                    self.broker(name)
                    return row | {"state": "off", "detail": f"Set BROKER={name} to use it."}
            broker = self.broker(name)
            row["sandbox"] = broker.sandbox
            if expires := getattr(adapter(name), "login_expires", None):
                row["login_expires"] = expires(self.folder)
            if online:
                account = broker.account()
                row |= {"account": f"…{account.account_id[-4:]}", "equity": account.equity}
                row |= {"state": "problem" if account.blocked else "works"}
                row["detail"] = account.blocked or ""
        except GlassdeskError as error:
            state = "problem" if name in self.configured() else "off"
            row |= {"state": state, "detail": error.message, "code": error.code}
        return row

    def _is_complete(self, name: str) -> bool:
        try:
            self.broker(name)
        except GlassdeskError as error:
            return not isinstance(error, NotConfigured)
        return True

    def _from_alpaca(self, read: Callable[[Alpaca], T]) -> T | None:
        """Past the feed's cache, and also under GLASSDESK_OFFLINE."""
        if self._alpaca is None:
            return None
        try:
            return read(self._alpaca)
        except GlassdeskError as error:
            log.warning("%s", error.message)
            return None

    @cached_property
    def _alpaca(self) -> Alpaca | None:
        text = self._settings.text
        key, secret = text("ALPACA_API_KEY"), text("ALPACA_API_SECRET")
        if not (key and secret):
            return None
        return Alpaca(Network(), self._data_url(), key, secret, feed=text("ALPACA_DATA_FEED"))

    def _data_url(self) -> str | None:
        """The trading keys go there too, and its prices size real orders."""
        name, text = "ALPACA_DATA_BASE_URL", self._settings.text
        return base_url(text, name, "") if text(name) else None
