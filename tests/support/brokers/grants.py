"""The OAuth 2 side of a stand-in, and a person who signs in through it."""

import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.brokers.exchange import Response


class Grants:
    def __init__(self, single_use):
        self.single_use = single_use  # whether a refresh token is spent by using it
        self.lifetime = 1800
        self.access, self.refresh, self.codes = set(), set(), {}
        self.renewals = 0

    def consent(self, page):
        """The address that the browser is sent to."""
        asked = dict(parse_qsl(urlsplit(page).query))
        assert asked["response_type"] == "code"
        code = f"{secrets.token_hex(8)}@"  # Schwab's end so, and arrive percent-encoded
        self.codes[code] = asked
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def token(self, form, proven=lambda asked: True):
        if form["grant_type"] == "authorization_code":
            asked = self.codes.pop(form["code"], None)
            good = asked and asked["redirect_uri"] == form["redirect_uri"] and proven(asked)
            refresh = secrets.token_hex(16)
        else:
            refresh = form["refresh_token"]
            good = refresh in self.refresh
            self.renewals += 1
            if self.single_use:
                self.refresh.discard(refresh)
                refresh = secrets.token_hex(16)
        if not good:
            return Response(400, {"error": "invalid_grant"})
        access = secrets.token_hex(16)
        self.access.add(access)
        self.refresh.add(refresh)
        tokens = {"access_token": access, "refresh_token": refresh, "expires_in": self.lifetime}
        return Response(200, {**tokens, "token_type": "Bearer"})

    def admits(self, request):
        return request.headers.get("Authorization", "").removeprefix("Bearer ") in self.access


def sign_in(adapter, settings, folder, consent):
    """`consent` turns the page that was shown into what the person types."""
    shown = []

    def ask(_):
        return consent(next(word for word in " ".join(shown).split() if word.startswith("http")))

    adapter.login(settings.get, folder, shown.append, ask)
