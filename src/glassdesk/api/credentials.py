"""Who a request is from: tokens, the sessions that a token opens, and a brake on guessing."""

import hashlib
import hmac
import math
import secrets
import time
from collections.abc import Callable
from enum import Enum
from typing import Any

from starlette.requests import HTTPConnection

from glassdesk.core.errors import GlassdeskError
from glassdesk.wiring.server import ServerSettings

SESSION_SECONDS = 7 * 24 * 3600
MOST_GUESSES, GUESS_SECONDS = 10, 60
_MOST_SESSIONS, _MOST_ADDRESSES = 100, 10_000


class Access(Enum):
    ANYONE = "anyone"
    AGENT = "agent"
    OPERATOR = "operator"


class TooManyGuesses(GlassdeskError):
    code = "rate_limited"

    def __init__(self, seconds: int) -> None:
        super().__init__(
            f"Too many wrong tokens came from this address. Wait {seconds} s.",
            {"retry_after_seconds": seconds},
        )
        self.seconds = seconds


class Credentials:
    """Used from the event loop only. Sessions end with the process."""

    def __init__(self, settings: ServerSettings, now: Callable[[], float] = time.monotonic) -> None:
        self._tokens = {
            Access.OPERATOR: settings.operator_token,
            Access.AGENT: settings.agent_token,
        }
        self._now = now
        self._session_ends: dict[bytes, float] = {}
        self._guesses: dict[str, dict[bytes, float]] = {}

    def owner_of(self, token: str, request: HTTPConnection) -> Access:
        """After too many guesses the right token waits too, or waiting would slow nobody down."""
        address, now = request.client.host if request.client else "", self._now()
        earlier = self._guesses.get(address, {})
        recent = {guess: at for guess, at in earlier.items() if now - at < GUESS_SECONDS}
        if len(recent) >= MOST_GUESSES:
            raise TooManyGuesses(math.ceil(min(recent.values()) + GUESS_SECONDS - now))
        given = _digest(token)
        for owner, known in self._tokens.items():
            if known is not None and hmac.compare_digest(given, _digest(known)):
                return owner
        # A client that repeats one stale token makes one guess, and locks nobody out.
        self._guesses[address] = recent | {given: now}
        _keep_newest(self._guesses, _MOST_ADDRESSES)
        return Access.ANYONE

    def open_session(self) -> str:
        """The cookie's value, which tells nothing about the token."""
        session = secrets.token_urlsafe(32)
        self._session_ends[_digest(session)] = self._now() + SESSION_SECONDS
        _keep_newest(self._session_ends, _MOST_SESSIONS)
        return session

    def close_session(self, request: HTTPConnection) -> None:
        self._session_ends.pop(_session_of(request), None)

    def is_signed_in(self, request: HTTPConnection) -> bool:
        return self._now() < self._session_ends.get(_session_of(request), -math.inf)


def cookie_name(request: HTTPConnection) -> str:
    """Cookies ignore ports, and two servers on one host must not sign each other out."""
    _, port = request.scope.get("server") or ("", "")
    return f"glassdesk_session_{port}"


def _session_of(request: HTTPConnection) -> bytes:
    return _digest(request.cookies.get(cookie_name(request), ""))


def _digest(token: str) -> bytes:
    """Of one length, so that timing does not give away the token's."""
    return hashlib.sha256(token.encode("utf-8", "replace")).digest()


def _keep_newest(entries: dict[Any, Any], most: int) -> None:
    while len(entries) > most:
        del entries[next(iter(entries))]
