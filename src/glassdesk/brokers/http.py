"""Every HTTP call to a broker. A read may be repeated; a write is transmitted at most once."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode, urlsplit

from glassdesk import __version__
from glassdesk.core.addresses import exposes_keys, is_this_computer
from glassdesk.core.brokerage import BrokerError, LoginExpired, NotConfigured, NotSent, Throttled
from glassdesk.core.secrets import redact
from glassdesk.core.text import one_line

if TYPE_CHECKING:
    import ssl

# Given the method and the whole URL, and asked anew for each attempt, as a signature must be.
Headers = Callable[[str, str], Mapping[str, str]]

_REFUSALS = (400, 403, 404, 422)  # not 408 or 409, which leave open what became of the request


@dataclass(frozen=True)
class Limits:
    connect_timeout: float = 5.0
    read_timeout: float = 15.0
    total_timeout: float = 30.0
    pauses: tuple[float, ...] = (0.5, 1.5)  # before each repeat of a read
    max_bytes: int = 16_000_000


LIMITS = Limits()


class NoAnswer(BrokerError):
    """The request may have arrived."""


class Unreachable(NotSent):
    """No connection was made, so nothing was transmitted."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # names in any case
    content: bytes

    @property
    def text(self) -> str:
        return self.content.decode("utf-8", "replace")

    def json(self) -> Any:
        """With exact decimals. None if the body is not JSON."""
        try:
            return json.loads(self.content, parse_float=Decimal)
        except (ValueError, RecursionError):
            return None


def quoted(text: object) -> str:
    """A broker's own words, fit to show and to store."""
    return one_line(redact(str(text)), 300)


def segment(text: object) -> str:
    """An id as one part of a path."""
    return quote(str(text), safe="")


def base_url(setting: Callable[..., str | None], name: str, default: str) -> str:
    url = (setting(name) or default).rstrip("/")
    if problem := exposes_keys(url, name):
        raise NotConfigured(problem)
    return url


def venue_url(
    setting: Callable[..., str | None], name: str, switch: str, chosen: str, other: str
) -> str:
    """`base_url`, unless it would lead to real money while `switch` says sandbox, or back."""
    url = base_url(setting, name, chosen)
    if (urlsplit(url).hostname or "").rstrip(".") == urlsplit(other).hostname:
        raise NotConfigured(f"{name} contradicts {switch}. Remove {name}.")
    return url


class Client:
    """Errors never quote a URL, which may hold an account number."""

    def __init__(self, name: str, url: str, headers: Headers, login_hint: str) -> None:
        self.name = name
        self._url = url
        self._headers = headers
        self._login_hint = login_hint

    def read(self, path: str, params: Mapping[str, Any] | None = None) -> Reply:
        """A GET, repeated after silence, a 429 or a 5xx. The last reply is returned as it is."""
        for pause in LIMITS.pauses:
            try:
                reply = self._send("GET", path, params)
                if reply.status != 429 and reply.status < 500:
                    return reply
            except (NoAnswer, Unreachable):
                pass
            time.sleep(pause)
        return self._send("GET", path, params)

    def write(
        self,
        method: str,
        path: str,
        *,
        json: Any = None,
        form: Mapping[str, str] | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> Reply:
        """One attempt. Returns any reply; raises Unreachable (a NotSent) or NoAnswer."""
        return self._send(method, path, params, json=json, data=form)

    def failure(self, reply: Reply, detail: object = None) -> BrokerError:
        """The error for an unwanted reply: a NotSent only if its status is a plain refusal."""
        said = f"HTTP {reply.status}" + (f": {quoted(detail)}" if detail else "")
        if reply.status == 401:
            return LoginExpired(f"{self.name} refused the login ({said}). {self._login_hint}")
        if reply.status == 429:
            return Throttled(f"{self.name} is limiting requests ({said}). Wait a minute.")
        if reply.status in _REFUSALS:
            return NotSent(f"{self.name} refused the request ({said}).")
        return BrokerError(f"{self.name} gave no usable answer ({said}).")

    def _send(self, method: str, path: str, params: Mapping[str, Any] | None, **body: Any) -> Reply:
        import httpx

        url = self._url + path + (f"?{urlencode(params, quote_via=quote)}" if params else "")
        headers = {
            "User-Agent": f"glassdesk/{__version__}",
            "Accept": "application/json",
            **self._headers(method, url),
        }
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise NotConfigured(f"A key for {self.name} holds a stray character. Copy it again.")
        deadline = time.monotonic() + LIMITS.total_timeout
        try:
            # A new connection each time: on a kept one that has died, nobody can tell whether
            # an order left. A redirect would send the order, and the keys, a second time.
            with (
                httpx.Client(
                    verify=_certificates(),
                    timeout=httpx.Timeout(LIMITS.read_timeout, connect=LIMITS.connect_timeout),
                    follow_redirects=False,
                    trust_env=not is_this_computer(url),
                ) as client,
                client.stream(method, url, headers=headers, **body) as response,
            ):
                content = bytearray()
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > LIMITS.max_bytes or time.monotonic() > deadline:
                        raise NoAnswer(f"{self.name}'s answer was too long to read.")
                return Reply(response.status_code, response.headers, bytes(content))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL):
            raise Unreachable(f"{self.name} cannot be reached. Check the network.") from None
        except (httpx.HTTPError, OSError):
            raise NoAnswer(f"{self.name} did not answer.") from None


@cache
def _certificates() -> "ssl.SSLContext":
    import httpx

    return httpx.create_ssl_context()
