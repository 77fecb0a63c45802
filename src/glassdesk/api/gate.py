"""What every request passes before it is routed. A route that is not named needs the operator."""

import hashlib
import hmac
import ipaddress
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glassdesk.api.answers import failed
from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.wiring.server import ServerSettings, is_loopback

MAX_BODY_BYTES = 1_000_000
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(:[0-9]{1,5})?")


class Access(Enum):
    ANYONE = "anyone"
    AGENT = "agent"
    OPERATOR = "operator"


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
            await send({"type": "websocket.close", "code": 1008})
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

    def refusal(self, scope: Scope, headers: Headers) -> Response | None:
        path, settings = scope["path"], self.settings
        door = self.doors.get(f"{scope.get('method')} {path}") or self.doors.get(path)
        if door is Access.ANYONE or _bears(headers, settings.operator_token):
            return None
        if door is not Access.AGENT:
            return _unauthorized("operator", "API_OPERATOR_TOKEN, or the one that `serve` printed")
        if settings.agents_need_token and not _bears(headers, settings.agent_token):
            return _unauthorized("agent", "API_AGENT_TOKEN")
        return None


@dataclass
class BodyLimit:
    """Counts what arrives, since a chunked request declares no length."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > MAX_BODY_BYTES:
                error = InvalidRequest(f"The request is over {MAX_BODY_BYTES:,} bytes.")
                return await failed(error, 413)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, replay, send)


def _bears(headers: Headers, token: str | None) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if token is None or scheme.lower() != "bearer":
        return False
    return hmac.compare_digest(_digest(given.strip()), _digest(token))


def _digest(token: str) -> bytes:
    """Of one length, so that timing does not give away the token's."""
    return hashlib.sha256(token.encode()).digest()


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
