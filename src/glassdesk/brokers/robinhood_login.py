"""Signing in to Robinhood's MCP endpoint: discovery, registration, then OAuth 2 with PKCE.

The MCP client's own OAuth is not used, because it repeats a request after a 401.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from glassdesk.brokers import oauth2
from glassdesk.brokers.caution import refuse_sandbox
from glassdesk.brokers.fields import Setting, understanding
from glassdesk.brokers.http import Client, base_url
from glassdesk.brokers.tokens import TokenFile, Tokens
from glassdesk.core.brokerage import BrokerError, LoginExpired

NAME = "Robinhood"
_CALLBACK = "http://127.0.0.1:8183/callback"


class RobinhoodLogin:
    def __init__(self, setting: Setting, folder: Path) -> None:
        refuse_sandbox(setting, NAME, "ROBINHOOD_SANDBOX")
        host = base_url(setting, "ROBINHOOD_BASE_URL", "https://agent.robinhood.com")
        self.endpoint = host.removesuffix("/mcp/trading") + "/mcp/trading"
        self.file = TokenFile(folder, "robinhood")

    def sign_in(self, show: Callable[[str], None], ask: Callable[[str], str]) -> None:
        from mcp.client.auth import PKCEParameters

        with understanding(NAME, "the sign-in"):
            server, scopes = self._discover()
            page = _private(server["authorization_endpoint"])
            token_url = _private(server["token_endpoint"])
            client_id = self._register(_private(server["registration_endpoint"]))
        proof = PKCEParameters.generate()
        common = {"client_id": client_id, "redirect_uri": _CALLBACK, "resource": self.endpoint}
        params = {**common, "code_challenge": proof.code_challenge, "code_challenge_method": "S256"}
        code = oauth2.authorise(page, {**params, "scope": scopes} if scopes else params, show, ask)
        form = {"grant_type": "authorization_code", "code": code}
        granted = oauth2.grant(
            self._at(token_url), "", {**common, **form, "code_verifier": proof.code_verifier}
        )
        self.file.save(
            Tokens(**granted, host=self.endpoint, client_id=client_id, token_url=token_url)
        )

    def access_token(self) -> str:
        return self.file.current(self.endpoint, self._renew).access

    def _renew(self, tokens: Tokens) -> Tokens:
        if not tokens.refresh:
            raise LoginExpired("There is no refresh token.")
        form = {
            "grant_type": "refresh_token",
            "refresh_token": tokens.refresh,
            "client_id": tokens.client_id,
            "resource": self.endpoint,
        }
        return tokens.model_copy(update=oauth2.grant(self._at(tokens.token_url), "", form))

    def _discover(self) -> tuple[Any, str]:
        """The authorisation server's metadata, and the scopes to ask it for."""
        from mcp.client.auth import utils

        resource = self._first(
            utils.build_protected_resource_metadata_discovery_urls(None, self.endpoint)
        )
        issuer = _private(resource["authorization_servers"][0])
        server = self._first(
            utils.build_oauth_authorization_server_metadata_discovery_urls(issuer, self.endpoint)
        )
        if "S256" not in server.get("code_challenge_methods_supported", ()):
            raise BrokerError(f"{NAME} no longer offers a sign-in with PKCE. Update glassdesk.")
        return server, " ".join(resource.get("scopes_supported", ()))

    def _first(self, urls: Iterable[str]) -> Any:
        for url in urls:
            reply = self._at(url).read("")
            if reply.status == 200:
                return reply.json()
        raise BrokerError(f"{NAME} does not say how to sign in. Check ROBINHOOD_BASE_URL.")

    def _register(self, url: str) -> str:
        client = self._at(url)
        description = {
            "client_name": "glassdesk",
            "redirect_uris": [_CALLBACK],
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": "none",
        }
        reply = client.write("POST", "", json=description)
        if reply.status not in (200, 201):
            raise client.failure(reply, reply.text)
        return str(reply.json()["client_id"])

    def _at(self, url: str) -> Client:
        return Client(NAME, url, lambda *_: {}, self.file.hint)


def _private(url: str) -> str:
    """The address as it is, once it is known not to expose a token."""
    base_url(lambda _: url, f"The sign-in address that {NAME} names", "")
    return url
