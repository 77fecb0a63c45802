import json
import socket

import pytest
from fastapi import APIRouter

from glassdesk.api.body_limit import MAX_BODY_BYTES
from glassdesk.api.gate import SiteCheck
from glassdesk.settings import Settings
from glassdesk.wiring.server import server_settings
from tests.support.cli import error_of, run
from tests.support.serving import OLD_HELLO, bearer, serving, tool_call

OPERATOR, AGENT = "the-operators-token", "the-agents-own-token"
TOKENS = {"API_OPERATOR_TOKEN": OPERATOR, "API_AGENT_TOKEN": AGENT}
ACCEPT = {"Accept": "application/json, text/event-stream"}


def hello(http, headers=None, path="/mcp"):
    return http.post(path, json=OLD_HELLO, headers=ACCEPT | (headers or {}))


def outcome(response):
    return response.status_code, response.json()["error"]["code"]


def test_each_token_opens_only_its_doors():
    later = APIRouter()
    later.get("/added-later")(lambda: "reached")
    with serving(later, **TOKENS) as http:
        assert http.get("/api/health").json()["data"]["mode"] == "paper"
        assert "/api/approve-trade" in http.get("/openapi.json").json()["paths"]
        wrong = [{}, bearer(OPERATOR[:-1]), {"Authorization": b"Bearer \xe9"}]
        for path in ("/api/portfolio", "/api/pending-approvals", "/added-later"):
            for headers in (*wrong, bearer(AGENT), {"Authorization": OPERATOR}):
                assert outcome(http.get(path, headers=headers)) == (401, "operator_token_required")
            assert http.get(path, headers=bearer(OPERATOR)).status_code == 200
        assert [hello(http, headers).status_code for headers in wrong] == [401] * 3
        assert [hello(http, bearer(token)).status_code for token in (AGENT, OPERATOR)] == [200] * 2


@pytest.mark.parametrize("name", TOKENS)
def test_either_token_alone_closes_mcp(name):
    with serving(**{name: TOKENS[name]}) as http:
        assert hello(http).status_code == hello(http, bearer("None")).status_code == 401
        assert hello(http, bearer(TOKENS[name])).status_code == 200


def test_without_tokens_an_old_client_reaches_mcp_and_nothing_else():
    with serving() as http:
        for path in ("/mcp", "/mcp/"):
            assert hello(http, path=path).json()["result"]["protocolVersion"] == "2024-11-05"
        nan = json.dumps(tool_call(1, "deposit_paper_funds", asset="USD", amount=float("nan")))
        answer = http.post(
            "/mcp", content=nan, headers=ACCEPT | {"Content-Type": "application/json"}
        )
        assert "invalid_request" in answer.json()["result"]["content"][0]["text"]
        assert http.get("/api/portfolio").status_code == 401


def test_other_sites_are_kept_out():
    listed = {"Origin": "https://desk.example"}
    with serving(API_CORS_ORIGINS="https://Desk.example/", API_ALLOWED_HOSTS="desk.lan") as http:
        for host in ("other.example", "localhost.other.example", "a@localhost", "192.0.2.1"):
            assert outcome(hello(http, {"Host": host})) == (421, "host_not_allowed")
        for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
            assert outcome(hello(http, {"Origin": origin})) == (403, "origin_not_allowed")
        for host in ("localhost:9", "[::1]:9", "desk.lan"):
            assert hello(http, {"Host": host, "Origin": f"http://{host}"}).status_code == 200
        asking = listed | {
            "Access-Control-Request-Method": "GET",
            "Access-Control-Request-Headers": "authorization",
        }
        preflight = http.options("/api/portfolio", headers=asking)
        assert preflight.headers["access-control-allow-origin"] == listed["Origin"]
        assert http.get("/api/portfolio", headers=listed).status_code == 401


def test_a_public_server_answers_to_addresses_but_not_to_unlisted_names():
    check = SiteCheck(None, server_settings(Settings.load(TOKENS), "0.0.0.0"))  # binds nothing
    assert check._is_ours("192.0.2.1:8000")
    assert not check._is_ours("other.example:8000")


def test_large_bodies_are_refused_with_or_without_a_length():
    body = b" " * (MAX_BODY_BYTES + 1)
    with serving() as http:
        for content in (body, iter([body])):
            assert outcome(http.post("/mcp", content=content)) == (413, "invalid_request")


@pytest.fixture
def no_binding(monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It tried to bind."))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "desk.example", "0", " "])
def test_beyond_loopback_it_needs_the_operators_token(host, no_binding, monkeypatch):
    monkeypatch.setenv("API_AGENT_TOKEN", AGENT)
    assert error_of("serve", "--host", host)["code"] == "operator_token_required"
    assert "API_OPERATOR_TOKEN" in run("mcp", "--http", "--host", host).stderr


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"API_HOST": "0.0.0.0"}, "API_OPERATOR_TOKEN"),
        ({"API_OPERATOR_TOKEN": OPERATOR, "API_AGENT_TOKEN": OPERATOR}, "API_AGENT_TOKEN"),
        ({"API_OPERATOR_TOKEN": "口令"}, "API_OPERATOR_TOKEN"),
        ({"API_CORS_ORIGINS": "*"}, "API_CORS_ORIGINS"),
        ({"API_PORT": "http"}, "API_PORT"),
    ],
)
def test_bad_settings_stop_the_start(values, named, no_binding, monkeypatch):
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    assert error_of("serve")["data"] == {"setting": named}


def test_a_busy_port_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert error_of("serve", "--port", taken.getsockname()[1])["code"] == "address_unavailable"
