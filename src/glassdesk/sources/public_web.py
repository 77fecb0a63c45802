"""Fetches a URL that a model or a feed chose, and only from the public web."""

import socket
import time
import zlib
from collections.abc import Callable, Sequence
from ipaddress import IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING, NamedTuple

from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.text import one_line
from glassdesk.core.threads import within
from glassdesk.sources.http import USER_AGENT

if TYPE_CHECKING:
    import httpx

MAX_URL_LENGTH = 2000
MAX_REDIRECTS = 5
MAX_BYTES = 2_000_000
SECONDS = 15.0
_GLOBAL_IPV6 = ip_network("2000::/3")
# `ipaddress` calls these global: protocol assignments, a cloud's host agent, tunnels to IPv4.
_NOT_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "168.63.129.16/32", "2002::/16", "2001::/32")))
_LOCAL_ENDINGS = (".localhost", ".local", ".internal", ".home.arpa")

Resolver = Callable[[str], Sequence[str]]


class Target(NamedTuple):
    url: "httpx.URL"
    address: str  # the one to connect to, since a second look-up could give another


def _look_up(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def check_url(text: str, resolve: Resolver = _look_up) -> Target:
    """Raises InvalidRequest unless it is http(s) and every address of its host is public."""
    url = _parsed(text)
    host = url.raw_host.decode("ascii")
    addresses = _addresses(host, resolve)
    if not all(map(_is_public, addresses)):
        raise _refusal(f"{one_line(host, 80)} is not on the public web")
    return Target(url, min(addresses, key=lambda address: ":" in address))  # IPv4 first


def fetch_public(
    url: str,
    check: Callable[[str], Target] = check_url,
    max_bytes: int = MAX_BYTES,
    seconds: float = SECONDS,
) -> bytes:
    """In a thread, because no timeout covers a name look-up or headers that trickle in."""
    download = _Download(check, max_bytes, seconds)
    try:
        return within(seconds, lambda: download.follow(url))
    except TimeoutError:
        raise MarketDataError(f"That URL took over {seconds:g} seconds to answer.") from None


class _Download:
    def __init__(self, check: Callable[[str], Target], max_bytes: int, seconds: float) -> None:
        self._check = check
        self._max_bytes = max_bytes
        self._deadline = time.monotonic() + seconds

    def follow(self, url: str) -> bytes:
        import httpx

        try:
            for _ in range(MAX_REDIRECTS + 1):
                target = self._check(url)
                found = self._get(target)
                if isinstance(found, bytes):
                    return found
                url = str(target.url.join(found))
        except httpx.TimeoutException:
            raise TimeoutError from None
        except (httpx.HTTPError, httpx.InvalidURL, zlib.error, ValueError) as error:
            raise MarketDataError(f"That URL could not be read ({type(error).__name__}).") from None
        raise MarketDataError(f"That URL redirects more than {MAX_REDIRECTS} times.")

    def _get(self, target: Target) -> bytes | str:
        """The body, or where a redirect leads. A bare transport has no proxy and no cookies."""
        import httpx

        url, left = target.url, self._time_left()
        request = httpx.Request(
            "GET",
            url.copy_with(host=target.address),
            headers={"Host": url.netloc.decode(), "User-Agent": USER_AGENT},
            extensions={
                "sni_hostname": url.raw_host.decode(),
                "timeout": httpx.Timeout(left).as_dict(),
            },
        )
        with httpx.HTTPTransport() as transport:
            response = transport.handle_request(request)
            if response.has_redirect_location:
                return response.headers["location"]
            if response.status_code != 200:
                raise MarketDataError(f"That URL answered HTTP {response.status_code}.")
            return self._body(response)

    def _body(self, response: "httpx.Response") -> bytes:
        body = bytearray()
        for chunk in response.iter_raw():
            body += chunk
            self._check_size(body)
            self._time_left()
        if response.headers.get("content-encoding", "").lower() in ("gzip", "deflate"):
            unpacked = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, self._max_bytes + 1)
            self._check_size(unpacked)
            return unpacked
        return bytes(body)

    def _check_size(self, body: bytes | bytearray) -> None:
        if len(body) > self._max_bytes:
            raise MarketDataError(f"That URL holds over {self._max_bytes:,} bytes, too many.")

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left


def _parsed(text: str) -> "httpx.URL":
    import httpx

    if len(text) > MAX_URL_LENGTH:
        raise _refusal(f"it has over {MAX_URL_LENGTH:,} characters")
    try:
        url = httpx.URL(text.strip())
    except (httpx.InvalidURL, ValueError):
        raise _refusal("it is not a URL") from None
    if url.scheme not in ("http", "https") or not url.raw_host:
        raise _refusal("it does not start with http:// or https:// and a host")
    if url.userinfo:
        raise _refusal("it holds a user name or a password")
    if url.port is not None and not 0 < url.port < 65_536:
        raise _refusal("its port does not exist")
    return url


def _addresses(host: str, resolve: Resolver) -> Sequence[str]:
    try:
        return [str(ip_address(host))]
    except ValueError:
        name = host.rstrip(".")
    # A last label of digits is an address in disguise, such as 127.1 or 0x7f.1.
    if "." not in name or name.endswith(_LOCAL_ENDINGS) or name.rpartition(".")[2][:1].isdigit():
        raise _refusal(f"{one_line(host, 80)} is not on the public web")
    try:
        found = resolve(host)
    except (OSError, ValueError):
        found = ()
    if not found:
        raise MarketDataError(f"The host {one_line(host, 80)} was not found. Check the URL.")
    return found


def _is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address) and (address not in _GLOBAL_IPV6 or address.scope_id):
        return False
    special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not special


def _refusal(cause: str) -> InvalidRequest:
    return InvalidRequest(f"That URL was not fetched: {cause}. Give a public http(s) address.")
