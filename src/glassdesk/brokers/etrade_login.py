"""Signing in to E*TRADE with OAuth 1. A token sleeps after two idle hours and dies at midnight."""

from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import Any, cast
from urllib.parse import parse_qsl, urlencode

from glassdesk.brokers.fields import Setting, in_sandbox, required, understanding
from glassdesk.brokers.http import Client, Reply, base_url
from glassdesk.brokers.tokens import TokenFile, Tokens
from glassdesk.core.brokerage import NotConfigured
from glassdesk.core.clock import utc_now
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.markets import US
from glassdesk.core.secrets import register_secret

NAME = "E*TRADE"
_LIVE, _SANDBOX = "https://api.etrade.com", "https://apisb.etrade.com"
_CONSENT_PAGE = "https://us.etrade.com/e/t/etws/authorize"
_RENEW_AFTER = timedelta(minutes=90)


class EtradeLogin:
    def __init__(self, setting: Setting, folder: Path) -> None:
        self._key, self._secret = required(
            setting, NAME, "ETRADE_CONSUMER_KEY", "ETRADE_CONSUMER_SECRET"
        )
        register_secret(self._secret)
        self.sandbox = in_sandbox(setting, "ETRADE_SANDBOX")
        self.host = base_url(setting, "ETRADE_BASE_URL", _SANDBOX if self.sandbox else _LIVE)
        if self.sandbox and self.host.lower().startswith(_LIVE):
            raise NotConfigured(
                "ETRADE_BASE_URL is the live host, but ETRADE_SANDBOX is not false. Change one."
            )
        # The live host issues the sandbox's tokens too.
        self._issuer = _LIVE if self.host == _SANDBOX else self.host
        self.file = TokenFile(folder, "etrade")

    def sign_in(self, show: Callable[[str], None], ask: Callable[[str], str]) -> None:
        token, secret = _pair(self._ask_issuer("request_token", callback_uri="oob"))
        query = urlencode({"key": self._key, "token": token})
        show(f"Open this address, sign in and accept:\n{_CONSENT_PAGE}?{query}")
        code = ask("Type the verification code").strip()
        if not (code.isascii() and code.isalnum() and len(code) <= 64):
            raise InvalidRequest("The code is a few letters and digits. Sign in again.")
        token, secret = _pair(self._ask_issuer("access_token", token, secret, verifier=code))
        now = utc_now()
        tomorrow = US.day_of(now) + timedelta(days=1)
        self.file.save(
            Tokens(
                access=token,
                refresh=secret,
                renew_at=now + _RENEW_AFTER,
                login_expires=datetime.combine(tomorrow, time(), US.zone).astimezone(UTC),
                host=self.host,
            )
        )

    def headers(self, method: str, url: str) -> dict[str, str]:
        tokens = self.file.current(self.host, self._renew)
        return self._signed(method, url, tokens.access, tokens.refresh)

    def _renew(self, tokens: Tokens) -> Tokens:
        self._ask_issuer("renew_access_token", tokens.access, tokens.refresh)
        return tokens.model_copy(update={"renew_at": utc_now() + _RENEW_AFTER})

    def _ask_issuer(
        self, step: str, token: str | None = None, secret: str | None = None, **extra: str
    ) -> Reply:
        def headers(method: str, url: str) -> dict[str, str]:
            return {"Accept": "*/*", **self._signed(method, url, token, secret, **extra)}

        hint = "Check the consumer key, ETRADE_SANDBOX and this computer's clock; sign in again."
        client = Client(NAME, self._issuer, headers, hint)
        reply = client.write("GET", f"/oauth/{step}")
        if reply.status != 200:
            raise client.failure(reply)
        return reply

    def _signed(
        self, method: str, url: str, token: str | None, secret: str | None, **extra: Any
    ) -> dict[str, str]:
        from oauthlib import oauth1

        signer = oauth1.Client(self._key, self._secret, token, secret, **extra)
        return dict(signer.sign(url, cast(Any, method))[1])


def _pair(reply: Reply) -> tuple[str, str]:
    with understanding(NAME, "the sign-in"):
        answer = dict(parse_qsl(reply.text.strip()))
        register_secret(answer["oauth_token_secret"])
        return answer["oauth_token"], answer["oauth_token_secret"]
