"""The OAuth 2 steps that Schwab and Robinhood share.

The person pastes back the address that the broker sent their browser to. Nothing listens there,
so signing in needs no open port or certificate, and works on a machine without a browser.
"""

import secrets
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from glassdesk.brokers.fields import understanding
from glassdesk.brokers.http import Client, quoted
from glassdesk.core.brokerage import LoginExpired
from glassdesk.core.clock import utc_now
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.secrets import register_secret

_LONGEST_ADDRESS = 8000
_USUAL_LIFETIME = 1800


def authorise(
    page: str, params: Mapping[str, str], show: Callable[[str], None], ask: Callable[[str], str]
) -> str:
    """Sends the person to the broker's page, and returns the code that they bring back."""
    state = secrets.token_urlsafe(24)
    query = urlencode({**params, "response_type": "code", "state": state})
    show(f"Open this address and sign in:\n{page}{'&' if '?' in page else '?'}{query}")
    show("Your browser then shows a page that fails to load. Copy its whole address.")
    pasted = ask("Paste that address").strip()[:_LONGEST_ADDRESS]
    try:
        answer = dict(parse_qsl(urlsplit(pasted).query))
    except ValueError:
        answer = {}
    if "error" in answer:
        raise LoginExpired(f"The sign-in was declined ({quoted(answer['error'])}). Try again.")
    if "code" not in answer:
        raise InvalidRequest("That address holds no code. Sign in again and paste all of it.")
    if answer.get("state") != state:
        raise InvalidRequest("That address belongs to another sign-in. Sign in again.")
    register_secret(answer["code"])
    return answer["code"]


def grant(client: Client, path: str, form: Mapping[str, str]) -> dict[str, Any]:
    """The fields of Tokens that a token endpoint gives. Asked once: a grant may be single-use."""
    reply = client.write("POST", path, form=form)
    if reply.status in (400, 401):
        raise LoginExpired(
            f"{client.name} refused the sign-in: {quoted(reply.text)}. Check the settings and "
            "sign in again, pasting the address promptly."
        )
    if reply.status != 200:
        raise client.failure(reply)
    with understanding(client.name, "the sign-in"):
        body = reply.json()
        lifetime = timedelta(seconds=int(body.get("expires_in") or _USUAL_LIFETIME))
        fields = {"access": _token(body["access_token"]), "renew_at": utc_now() + lifetime}
        if body.get("refresh_token"):  # otherwise the old one stays good
            fields["refresh"] = _token(body["refresh_token"])
        return fields


def _token(value: str) -> str:
    if not (value and value.isascii() and value.isprintable()):
        raise ValueError("not a token")
    return value
