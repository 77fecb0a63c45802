import socket

import pytest

from glassdesk.brokers import http
from glassdesk.core.brokerage import NotConfigured, NotSent
from glassdesk.core.secrets import register_secret
from tests.support.brokers.exchange import Exchange, Response, Server
from tests.support.brokers.tickets import hurry, reader


class Canned(Server):
    response = Response(body={})

    def route(self, request):
        return "account", lambda _: self.response


@pytest.fixture
def server(monkeypatch):
    hurry(monkeypatch, max_bytes=1000)
    with Canned(Exchange()) as server:
        yield server


def client(url, key="key"):
    return http.Client("Broker", url, lambda *_: {"Key": key}, "Sign in.")


def test_a_read_is_repeated(server):
    server.exchange.fail("account", "drop", "5xx")
    assert client(server.url).read("/").status == 200
    assert len(server.requests) == 3


def test_a_redirect_is_neither_followed_nor_a_refusal(server):
    server.response = Response(307, headers={"Location": f"{server.url}/again"})
    reply = client(server.url).write("POST", "/", json={})
    assert not isinstance(client(server.url).failure(reply), NotSent)
    assert len(server.requests) == 1


def test_no_connection_means_nothing_was_sent(monkeypatch):
    hurry(monkeypatch, connect_timeout=0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(NotSent, match="cannot be reached"):
            client(f"http://127.0.0.1:{deaf.getsockname()[1]}").write("POST", "/")


def test_an_oversized_answer_leaves_the_outcome_open(server):
    server.response = Response(body="x" * 1001)
    with pytest.raises(http.NoAnswer):
        client(server.url).write("POST", "/")


def test_a_key_with_a_stray_character_is_not_sent(server):
    with pytest.raises(NotConfigured, match="stray character"):
        client(server.url, "key\u200b").write("POST", "/")
    assert server.requests == []


def test_a_brokers_words_lose_secrets_and_control_characters():
    register_secret("echoed-broker-key")
    assert http.quoted("bad key\n\x1becho: echoed-broker-key") == "bad key echo: [redacted]"


@pytest.mark.parametrize("url", ["http://broker.invalid", "broker.invalid", "https://x.invalid:y"])
def test_keys_never_travel_in_the_clear(url):
    with pytest.raises(NotConfigured, match="X_BASE_URL"):
        http.base_url(reader({"X_BASE_URL": url}), "X_BASE_URL", "https://broker.invalid")
