"""The limit on a request's size."""

import re
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glassdesk.api.a2a.errors import too_large as too_large_for_a2a
from glassdesk.api.answers import failed
from glassdesk.core.errors import InvalidRequest

MAX_BODY_BYTES = 1_000_000
MAX_UPLOAD_BYTES = 200_000_000
_UPLOAD = re.compile(r"/_nicegui/client/[0-9a-f-]+/upload/[0-9]+")


@dataclass
class BodyLimit:
    """Counts what arrives, since a chunked request declares no length."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if _UPLOAD.fullmatch(scope["path"]) and (length := _declared_length(scope)):
            # The HTTP server holds a request to its length, so a file need not be held in memory.
            answer = self.app if length <= MAX_UPLOAD_BYTES else _too_large(MAX_UPLOAD_BYTES)
            return await answer(scope, receive, send)
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > MAX_BODY_BYTES:
                refuse = too_large_for_a2a if scope["path"] == "/" else _too_large
                return await refuse(MAX_BODY_BYTES)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, replay, send)


def _declared_length(scope: Scope) -> int | None:
    headers = Headers(scope=scope)
    length = headers.get("content-length", "")
    return int(length) if length.isdecimal() and "transfer-encoding" not in headers else None


def _too_large(limit: int) -> Response:
    return failed(InvalidRequest(f"The request is over {limit:,} bytes."), 413)
