"""A vendor that needs a key: names the setting that is missing or refused, and hides its value."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.secrets import MASK, redact, register_secret
from glassdesk.core.text import one_line
from glassdesk.sources.failures import NeedsSetting, NoKey
from glassdesk.sources.http import Limits, Reply, Vendor
from glassdesk.sources.network import Network

_NOT_IN_PLAN = (402, 403, 426, 432, 433)
_MESSAGE_FIELDS = ("errors", "error", "detail", "message", "title")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?")


class KeyedVendor(Vendor):
    def __init__(
        self,
        name: str,
        setting: str,
        network: Network,
        limits: Limits,
        keys: Mapping[str, str | None],
    ) -> None:
        super().__init__(name, setting, network, limits)
        self._keys = keys
        for value in keys.values():
            register_secret(value)

    def keys(self) -> list[str]:
        """Their values, checked before anything is sent."""
        if missing := [name for name, value in self._keys.items() if not value]:
            kind = NoKey if len(missing) == len(self._keys) else NeedsSetting
            raise kind(f"{self.name} needs {' and '.join(missing)}.")
        for name, value in self._keys.items():
            if not re.fullmatch(r"[!-~]{1,2000}", value or ""):
                raise NeedsSetting(f"{name} holds characters that no key has. Paste it again.")
        return [value or "" for value in self._keys.values()]

    def read(self, reply: Reply, what: str) -> Any:
        """The JSON of a successful reply."""
        status = reply.status_code
        if status == 200:
            return self.json(replace(reply, content=self._masked(reply.content)), what)
        if status == 401:
            raise self.refused_key()
        said = f": {message}" if (message := self.message(reply)) else ""
        advice = " Check the key and what its plan allows." if status in _NOT_IN_PLAN else ""
        raise MarketDataError(f"{self.name} refused the {what} (HTTP {status}{said}).{advice}")

    def refused_key(self) -> NeedsSetting:
        return NeedsSetting(f"{self.name} refused {' and '.join(self._keys)}. Check the key.")

    def message(self, reply: Reply) -> str:
        """What an error reply says, wherever this vendor puts it."""
        try:
            said = json.loads(reply.content)
            while not isinstance(said, str):
                listed = isinstance(said, list)
                said = said[0] if listed else next(filter(None, map(said.get, _MESSAGE_FIELDS)))
        except (ValueError, LookupError, AttributeError, StopIteration, RecursionError):
            return ""
        return self.quoted(said)

    def quoted(self, text: str) -> str:
        """Masked before it is cut, so that no part of a key is left.

        Dates go too: "your plan reaches back to ..." would tell an agent in a replay today's.
        """
        for value in filter(None, self._keys.values()):
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", MASK, text)
        return one_line(_DATE.sub("[date]", redact(text)), 200).rstrip(".")

    def _masked(self, content: bytes) -> bytes:
        """A key echoed in a link would be stored. A short one could be any word or number."""
        for value in self._keys.values():
            if value and len(value) >= 12:
                content = content.replace(value.encode(), MASK.encode())
        return content


class OneKeySource:
    """The part that all sources with one host and one key share."""

    name: str
    host: str
    prefix = ""  # of every path. A base URL may be given with it or without
    url_setting: str
    key_setting: str
    limits: Limits

    def __init__(
        self,
        network: Network,
        base_url: str | None = None,
        key: str | None = None,
        limits: Limits | None = None,
    ) -> None:
        self._url = (base_url or self.host).removesuffix(self.prefix) + self.prefix
        keys = {self.key_setting: key}
        self._vendor = KeyedVendor(
            self.name, self.url_setting, network, limits or self.limits, keys
        )

    def _key(self) -> str:
        return self._vendor.keys()[0]
