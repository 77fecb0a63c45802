"""Every call to a data vendor goes through here: paced, retried, timed and limited in size."""

import json
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar
from urllib.parse import urlsplit

from glassdesk import __version__
from glassdesk.core.errors import MarketDataError
from glassdesk.core.retry_after import retry_after
from glassdesk.sources.failures import NeedsSetting, Unreachable
from glassdesk.sources.network import Network

USER_AGENT = f"glassdesk/{__version__} (open-source research tool)"
_LONGEST_REST = 3600.0


@dataclass(frozen=True)
class Limits:
    interval: float = 0.25  # seconds between two requests
    pauses: tuple[float, ...] = (0.5, 1.5)  # before each retry, unless Retry-After says otherwise
    longest_pause: float = 5.0
    rest: float = 60.0  # after the vendor has kept refusing
    connect_timeout: float = 5.0
    read_timeout: float = 20.0
    total_timeout: float = 90.0
    max_bytes: int = 64_000_000


class Response(Protocol):
    @property
    def status_code(self) -> int: ...

    @property
    def headers(self) -> Any: ...


@dataclass(frozen=True)
class Reply:
    status_code: int
    headers: Mapping[str, str]
    content: bytes


class NoAnswer(Exception):
    """Raised by an attempt that could not connect or timed out."""


class BrokenReply(Exception):
    """Raised by an attempt that was cut off, which is worth another."""


R = TypeVar("R", bound=Response)


class Vendor:
    """Errors never quote a URL, which may hold a key."""

    def __init__(
        self,
        name: str,
        setting: str,
        network: Network,
        limits: Limits,
        user_agent: str = USER_AGENT,
    ) -> None:
        self.name = name
        self.limits = limits
        self._setting = setting  # the one that holds its base URL
        self._network = network
        self._headers = {"User-Agent": user_agent}
        self._lock = threading.Lock()
        self._next_turn = 0.0
        self._resting: tuple[float, str] = (0.0, "")

    def get(
        self,
        url: str,
        params: Mapping[str, str | int] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """Any reply but a 429 or a 5xx, which are retried and then raised."""
        return self.send(url, lambda: self._download("GET", url, headers, params=params))

    def post(
        self,
        url: str,
        *,
        json: Any = None,
        form: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """Retried like `get`, so only for queries."""
        return self.send(url, lambda: self._download("POST", url, headers, json=json, data=form))

    def content(self, reply: Reply, what: str) -> bytes:
        if reply.status_code == 404:
            raise MarketDataError(f"{self.name} has no {what}.")
        if reply.status_code != 200:
            raise MarketDataError(f"{self.name} refused the {what} (HTTP {reply.status_code}).")
        return reply.content

    def json(self, reply: Reply, what: str) -> Any:
        try:
            return json.loads(self.content(reply, what))
        except (ValueError, RecursionError):
            raise MarketDataError(
                f"{self.name} sent something other than JSON for the {what}. Try again later."
            ) from None

    def send(self, url: str, attempt: Callable[[], R]) -> R:
        """For a vendor whose library brings its own HTTP client."""
        pauses = iter(self.limits.pauses)
        while True:
            self.check_available(url)
            self._wait_turn()
            try:
                response = attempt()
            except NoAnswer:
                self._network.record(self.name, answered=False)
                raise self._unreachable() from None
            except BrokenReply:
                status, asked = None, None
            else:
                self._network.record(self.name, answered=True)
                status = response.status_code
                if status != 429 and status < 500:
                    return response
                asked = retry_after(response.headers)
            pause = next(pauses, None)
            if pause is None or (asked or 0) > self.limits.longest_pause:
                raise self._give_up(status, asked)
            time.sleep(pause if asked is None else asked)

    def check_available(self, url: str) -> None:
        until, reason = self._resting
        if time.monotonic() < until:
            raise MarketDataError(reason)
        if not self._network.reaches(self.name, self._origin(url), self._headers):
            raise self._unreachable()

    def rest(self, reason: str, seconds: float = 0) -> MarketDataError:
        """Leave the vendor alone for a while. Requests until then fail with `reason`."""
        pause = min(max(seconds, self.limits.rest), _LONGEST_REST)
        self._resting = (time.monotonic() + pause, reason)
        return MarketDataError(reason)

    def too_large(self) -> MarketDataError:
        return MarketDataError(f"{self.name} sent over {self.limits.max_bytes:,} bytes, too many.")

    def _origin(self, url: str) -> str:
        try:
            parts = urlsplit(url)
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                return f"{parts.scheme}://{parts.netloc}/"
        except ValueError:
            pass
        raise NeedsSetting(f"{self._setting} is not a URL. Write it like https://host:port.")

    def _wait_turn(self) -> None:
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self._next_turn = turn + self.limits.interval
        time.sleep(turn - now)

    def _give_up(self, status: int | None, asked: float | None) -> MarketDataError:
        if status == 429:
            reason = f"{self.name} is limiting requests (HTTP 429). Try again in a few minutes."
        else:
            fault = f"HTTP {status}" if status else "its reply broke off"
            reason = f"{self.name} is failing ({fault}). Try again later."
        return self.rest(reason, asked or 0) if status == 429 or asked else MarketDataError(reason)

    def _unreachable(self) -> Unreachable:
        return Unreachable(f"{self.name} cannot be reached.")

    def _download(
        self, method: str, url: str, headers: Mapping[str, str] | None, **request: Any
    ) -> Reply:
        import httpx

        limits = self.limits
        deadline = time.monotonic() + limits.total_timeout
        try:
            with self._network.client.stream(
                method,
                url,
                headers={**self._headers, **(headers or {})},
                timeout=httpx.Timeout(limits.read_timeout, connect=limits.connect_timeout),
                # A redirect would carry a key in a header or a body on to another host.
                follow_redirects=method == "GET" and not headers,
                **request,
            ) as response:
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > limits.max_bytes:
                        raise self.too_large()
                    if time.monotonic() > deadline:
                        raise NoAnswer
                return Reply(response.status_code, response.headers, bytes(body))
        except (httpx.TimeoutException, httpx.ConnectError, httpx.ProxyError):
            raise NoAnswer from None
        except (httpx.HTTPError, httpx.InvalidURL):
            raise BrokenReply from None
