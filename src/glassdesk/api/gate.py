"""What every request passes before it is routed. A route that is not named needs the operator."""

import ipaddress
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlencode

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glassdesk.api.answers import failed
from glassdesk.api.credentials import Access, Credentials, TooManyGuesses
from glassdesk.core.errors import GlassdeskError
from glassdesk.wiring.server import ServerSettings, is_loopback

SIGN_IN = "/sign-in"
_REFUSED = 1008  # a websocket's "policy violation"
# NiceGUI starts from inline scripts and compiles templates in the browser. What this policy adds
# is that no page can load from, or send to, another host.
_BROWSER_RULES = {
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; object-src 'none'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(:[0-9]{1,5})?")


@dataclass
class _Check(ABC):
    app: ASGIApp
    settings: ServerSettings

    @abstractmethod
    def refusal(self, scope: Scope, headers: Headers) -> Response | None:
        """The answer that turns the request away, or None to let it through."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self.refusal(scope, Headers(scope=scope))
        if refusal is None:
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": _REFUSED})
        else:
            await refusal(scope, receive, send)


class SiteCheck(_Check):
    """Keeps other sites' pages out, also those whose name was pointed at this machine."""

    def refusal(self, scope: Scope, headers: Headers) -> Response | None:
        host = ",".join(headers.getlist("host")).lower()  # two of them match nothing
        if not self._is_ours(host):
            text = "This server does not answer to that Host. API_ALLOWED_HOSTS can add a name."
            return failed(GlassdeskError(text, code="host_not_allowed"), 421)
        allowed = {f"http://{host}", f"https://{host}", *self.settings.origins}
        if any(origin.lower() not in allowed for origin in headers.getlist("origin")):
            text = "Pages from that Origin may not call this server. API_CORS_ORIGINS can add it."
            return failed(GlassdeskError(text, code="origin_not_allowed"), 403)
        return None

    def _is_ours(self, host: str) -> bool:
        parts = _AUTHORITY.fullmatch(host)
        if parts is None:
            return False
        name = parts[1] or parts[2]
        if is_loopback(name) or name in self.settings.host_names:
            return True
        # Only a name can be rebound, and a public server has addresses that it cannot know.
        return not is_loopback(self.settings.host) and _is_address(name)


@dataclass
class TokenCheck(_Check):
    doors: Mapping[str, Access]  # by "METHOD /path", or by "/path" for every method
    credentials: Credentials

    def refusal(self, scope: Scope, headers: Headers) -> Response | None:
        path, request = scope["path"], HTTPConnection(scope)
        door = self.doors.get(f"{scope.get('method')} {path}") or self.doors.get(path)
        if door is Access.ANYONE or (door is Access.AGENT and not self.settings.agents_need_token):
            return None
        if self.credentials.is_signed_in(request) and not _is_embedded_elsewhere(headers):
            return None
        try:
            bearer = self._bearer(request)
        except TooManyGuesses as error:
            return failed(error, 429, {"Retry-After": str(error.seconds)})
        if bearer in (Access.OPERATOR, door):
            return None
        if door is Access.AGENT:
            return _unauthorized("agent", "API_AGENT_TOKEN")
        if f"GET {SIGN_IN}" in self.doors and _wants_a_page(scope, headers):
            return _to_sign_in(request)
        return _unauthorized("operator", "API_OPERATOR_TOKEN, or the one that `serve` printed")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            is_signed_in = partial(self.credentials.is_signed_in, HTTPConnection(scope))
            if is_signed_in():
                socket = _SessionSocket(is_signed_in, receive, send)
                receive, send = socket.receive, socket.send
        await super().__call__(scope, receive, send)

    def _bearer(self, request: HTTPConnection) -> Access:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return Access.ANYONE
        return self.credentials.owner_of(token.strip(), request)


class _SessionSocket:
    """Ends with its session, so that a tab that was left open approves and learns nothing more."""

    def __init__(self, is_signed_in: Callable[[], bool], receive: Receive, send: Send) -> None:
        self._is_signed_in, self._receive, self._send = is_signed_in, receive, send
        self._closed = False

    async def receive(self) -> Message:
        message = await self._receive()
        if message["type"] == "websocket.receive" and await self._has_ended():
            return {"type": "websocket.disconnect", "code": _REFUSED}
        return message

    async def send(self, message: Message) -> None:
        if not await self._has_ended():
            await self._send(message)

    async def _has_ended(self) -> bool:
        if not (self._closed or self._is_signed_in()):
            self._closed = True
            with suppress(OSError):  # the browser has gone already
                await self._send({"type": "websocket.close", "code": _REFUSED})
        return self._closed


@dataclass
class BrowserRules:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_rules(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _BROWSER_RULES.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.app(scope, receive, with_rules)


def _is_embedded_elsewhere(headers: Headers) -> bool:
    """A page on another port of this host gets our cookie sent with its images and scripts."""
    elsewhere = headers.get("sec-fetch-site") in ("same-site", "cross-site")
    return elsewhere and headers.get("sec-fetch-dest") != "document"


def _wants_a_page(scope: Scope, headers: Headers) -> bool:
    is_page = scope.get("method") == "GET" and not scope["path"].startswith("/api/")
    return is_page and "text/html" in headers.get("accept", "")


def _to_sign_in(request: HTTPConnection) -> Response:
    path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
    wanted = f"{path}?{query}" if query else path
    back = "" if wanted == "/" else f"?{urlencode({'next': wanted})}"
    return RedirectResponse(SIGN_IN + back, 303)


def _unauthorized(who: str, which: str) -> Response:
    text = f"Send the {who}'s token as `Authorization: Bearer TOKEN`. It is {which}."
    error = GlassdeskError(text, code=f"{who}_token_required")
    return failed(error, 401, {"WWW-Authenticate": "Bearer"})


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
