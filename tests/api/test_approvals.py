from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cli import data_of
from tests.support.serving import bearer, call, over_http, serving, talk

OPERATOR, AGENT = "the-operators-token", "the-agents-own-token"


@pytest.fixture
def http(apple):
    with serving(
        API_OPERATOR_TOKEN=OPERATOR,
        API_AGENT_TOKEN=AGENT,
        EXECUTION_APPROVAL_MODE="approve_each",
        GLASSDESK_CLOCK="2025-06-02",
    ) as client:
        client.headers.update(bearer(OPERATOR))
        yield client


@pytest.fixture
def proposal(http):
    async def propose(client):
        await call(client, "deposit_paper_funds", asset="USD", amount=100_000)
        return await call(client, "place_market_order", symbol="AAPL", side="buy", amount=10)

    order = talk(over_http(str(http.base_url.join("/mcp")), AGENT), propose)["data"]
    assert order["status"] == "pending_approval"
    return {name: order[name] for name in ("request_id", "confirm_token")} | {"approve": True}


def decide(http, body, **options):
    return http.post("/api/approve-trade", json=body, **options)


def held(http):
    return [p["amount"] for p in http.get("/api/portfolio").json()["data"]["positions"]]


def test_only_the_operator_with_the_right_request_approves_and_only_once(http, proposal):
    listing = http.get("/api/pending-approvals")
    assert [o["request_id"] for o in listing.json()["data"]["pending"]] == [proposal["request_id"]]
    assert proposal["confirm_token"] not in listing.text

    assert decide(http, proposal, headers=bearer(AGENT)).status_code == 401
    for change, status in [
        ({"request_id": "unknown"}, 404),
        ({"confirm_token": "wrong"}, 403),
        ({"confirm_token": ""}, 403),
        ({"confirm_token": None}, 422),
        *(({"approve": loose}, 422) for loose in ("true", "false", 1, None)),
    ]:
        refused = decide(http, proposal | change)
        assert (refused.status_code, refused.json()["ok"]) == (status, False), change
    assert held(http) == []

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda _: decide(http, proposal).status_code, range(4)))
    assert sorted(statuses) == [200, 409, 409, 409]
    assert held(http) == [10]


def test_a_rejected_order_cannot_be_approved(http, proposal):
    assert decide(http, proposal | {"approve": False}).json()["data"]["status"] == "rejected"
    assert decide(http, proposal).status_code == 409
    assert held(http) == []


def test_a_halt_stops_an_approval(http, proposal):
    data_of("halt")
    assert http.get("/api/health").json()["data"]["halted"] is True
    refused = decide(http, proposal)
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "trading_halted")
    assert held(http) == []


def test_every_failure_is_in_the_envelope(http):
    as_json = {"Content-Type": "application/json"}
    answers = [
        http.get("/api/nothing"),
        http.get("/api/approve-trade"),
        *(
            http.post("/api/approve-trade", content=body, headers=as_json)
            for body in (b"", b"{", b"[]", b'{"approve": NaN}', b"[" * 100_000, b"\xff\xfe\xfd")
        ),
    ]
    assert [a.status_code for a in answers[:3]] == [404, 405, 422]
    assert all(a.status_code < 500 and a.json()["error"]["message"] for a in answers)


def test_health_tells_of_a_bad_setting_without_quoting_it():
    with serving(RISK_PROFILE="reckless") as http:
        health = http.get("/api/health")
    assert (health.status_code, health.json()["error"]["code"]) == (503, "invalid_setting")
    assert "reckless" not in health.text
