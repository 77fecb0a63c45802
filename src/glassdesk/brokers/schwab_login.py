"""Signing in to Schwab. Access lasts 30 minutes and is renewed; the sign-in lasts seven days."""

from base64 import b64encode
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from glassdesk.brokers import oauth2
from glassdesk.brokers.caution import refuse_sandbox
from glassdesk.brokers.fields import Setting, required
from glassdesk.brokers.http import Client, base_url
from glassdesk.brokers.tokens import TokenFile, Tokens
from glassdesk.core.clock import utc_now
from glassdesk.core.secrets import register_secret

NAME = "Schwab"
_TOKEN_PATH = "/v1/oauth/token"
_SIGN_IN_LASTS = timedelta(days=7)  # renewing does not extend it


class SchwabLogin:
    def __init__(self, setting: Setting, folder: Path) -> None:
        self._key, secret = required(setting, NAME, "SCHWAB_APP_KEY", "SCHWAB_APP_SECRET")
        refuse_sandbox(setting, NAME, "SCHWAB_SANDBOX")
        self.host = base_url(setting, "SCHWAB_BASE_URL", "https://api.schwabapi.com")
        self.file = TokenFile(folder, "schwab")
        self._callback = setting("SCHWAB_CALLBACK_URL") or "https://127.0.0.1:8182"
        basic = b64encode(f"{self._key}:{secret}".encode()).decode()
        register_secret(secret)
        register_secret(basic)
        self._client = Client(
            NAME, self.host, lambda *_: {"Authorization": f"Basic {basic}"}, self.file.hint
        )

    def sign_in(self, show: Callable[[str], None], ask: Callable[[str], str]) -> None:
        params = {"client_id": self._key, "redirect_uri": self._callback}
        code = oauth2.authorise(f"{self.host}/v1/oauth/authorize", params, show, ask)
        form = {"grant_type": "authorization_code", "code": code, "redirect_uri": self._callback}
        expires = utc_now() + _SIGN_IN_LASTS
        granted = oauth2.grant(self._client, _TOKEN_PATH, form)
        self.file.save(Tokens(**granted, login_expires=expires, host=self.host))

    def headers(self, method: str, url: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.file.current(self.host, self._renew).access}"}

    def _renew(self, tokens: Tokens) -> Tokens:
        form = {"grant_type": "refresh_token", "refresh_token": tokens.refresh}
        return tokens.model_copy(update=oauth2.grant(self._client, _TOKEN_PATH, form))
