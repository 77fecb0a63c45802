import pytest
from starlette.requests import HTTPConnection

from glassdesk.api.credentials import (
    GUESS_SECONDS,
    MOST_GUESSES,
    SESSION_SECONDS,
    Access,
    Credentials,
    TooManyGuesses,
)
from glassdesk.settings import Settings
from glassdesk.wiring.server import server_settings
from tests.support.serving import bearer, serving

TOKEN = "the-operators-token"


class Desk:
    def __init__(self):
        self.now = 0
        settings = server_settings(Settings.load({"API_OPERATOR_TOKEN": TOKEN}))
        self.credentials = Credentials(settings, lambda: self.now)

    def owner_of(self, token, address="here"):
        return self.credentials.owner_of(token, request(address))


def request(address="here", cookie=""):
    headers = [(b"cookie", cookie.encode())]
    scope = {"type": "http", "client": (address, 1), "server": ("", 8000), "headers": headers}
    return HTTPConnection(scope)


def test_guessing_stops_one_address_for_a_minute():
    desk = Desk()
    assert {desk.owner_of(f"guess {n}") for n in range(MOST_GUESSES)} == {Access.ANYONE}
    desk.now = GUESS_SECONDS - 1
    with pytest.raises(TooManyGuesses, match="Wait 1 s"):
        desk.owner_of(TOKEN)
    assert desk.owner_of(TOKEN, "elsewhere") is Access.OPERATOR
    desk.now = GUESS_SECONDS
    assert desk.owner_of(TOKEN) is Access.OPERATOR


def test_one_stale_token_locks_nobody_out():
    desk = Desk()
    for _ in range(3 * MOST_GUESSES):
        desk.owner_of("yesterday's")
    assert desk.owner_of(TOKEN) is Access.OPERATOR


def test_a_session_runs_out():
    desk = Desk()
    browser = request(cookie=f"glassdesk_session_8000={desk.credentials.open_session()}")
    assert desk.credentials.is_signed_in(browser)
    assert not desk.credentials.is_signed_in(request())
    desk.now = SESSION_SECONDS
    assert not desk.credentials.is_signed_in(browser)


def test_the_server_says_how_long_to_wait():
    with serving(API_OPERATOR_TOKEN=TOKEN) as http:
        answers = [http.get("/api/portfolio", headers=bearer(n)) for n in range(MOST_GUESSES + 1)]
        assert http.get("/api/health").status_code == 200
    assert [answer.status_code for answer in answers] == [401] * MOST_GUESSES + [429]
    assert 0 < int(answers[-1].headers["retry-after"]) <= GUESS_SECONDS
