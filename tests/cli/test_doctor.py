"""Every base URL points at a loopback stand-in, whether or not --online is given."""

import json
from pathlib import Path

import pytest

from glassdesk.agents.choice import PROVIDERS as MODEL_PROVIDERS
from tests.support import keyed_vendors as replies
from tests.support.cli import data_of, error_of, run
from tests.support.keyed_vendors import KEY
from tests.support.vendors import Answer, Vendors, dead_url, go_online


@pytest.fixture(autouse=True)
def vendors(monkeypatch):
    with Vendors() as running:
        go_online(monkeypatch, running.url)
        monkeypatch.setenv("GLASSDESK_OFFLINE", "true")
        for name, provider in MODEL_PROVIDERS.items():
            monkeypatch.setenv(provider.url_settings[0], f"{running.url}/{name}")
        yield running


def findings(section, *flags):
    return {finding["name"]: finding for finding in data_of("doctor", *flags)[section]}


def test_origins_are_shown_but_no_secret_and_nothing_is_touched(vendors, monkeypatch, home):
    monkeypatch.setenv("GLASSDESK_OFFLINE", "false")
    monkeypatch.setenv("FINNHUB_BASE_URL", vendors.url.replace("//", "//me:pw1@") + "/?k=pw2")
    Path(".env").write_text("ALPHAADVANTAGE_API_KEY=pw3\nALPACA_API_KEY=pw4\nMODEL_NAME=[b]m\n")
    sources = findings("sources")
    key = {"name": "ALPHAADVANTAGE_API_KEY", "origin": "./.env", "value": None}
    assert (sources["alphavantage"]["status"], sources["alphavantage"]["settings"][0]) == (
        "ready",
        key,
    )
    assert sources["alpaca"]["status"] == "warning"
    assert sources["alpaca"]["next_step"].startswith("Set ALPACA_API_SECRET.")
    assert sources["tavily"]["status"] == "off"
    text = run("doctor").output
    assert "MODEL_NAME=[b]m, from ./.env" in text
    assert not any(f"pw{n}" in text + str(sources) for n in range(5))
    assert (vendors.calls, home.exists()) == ([], False)


def test_every_wrong_setting_is_named_at_once(monkeypatch):
    unreadable = "PAPER_MODE MAX_ORDER_AMOUNT TRADING_HALTED API_PORT GLASSDESK_SOURCES".split()
    meant = {
        "TRADING_HALT": "TRADING_HALTED",
        "PAPERMODE": "PAPER_MODE",
        "GLASSDESK_PAPER_MODE": "PAPER_MODE",
        "ALLOWED_TICKERS": "ALLOW_TICKERS",
    }
    for name in (*unreadable, *meant, "MATH_HTTP_PORT", "EXECUTION_MODE", "PAGER_MODEL_X"):
        monkeypatch.setenv(name, "perhaps")
    found = findings("settings")
    assert {name for name, each in found.items() if each["status"] == "problem"} == set(unreadable)
    for typed, name in meant.items():
        assert f"If you meant {name}," in found[typed]["next_step"]
    assert all("Ignored" in found[name]["detail"] for name in ("MATH_HTTP_PORT", "EXECUTION_MODE"))
    assert "PAGER_MODEL_X" not in found
    desk = findings("desk")
    assert (desk["mode"]["status"], desk["halt"]["status"]) == ("problem", "warning")


def test_the_store_the_mode_and_the_halt(monkeypatch, tmp_path):
    assert findings("brokers")["paper"]["status"] == "ready"
    data_of("halt")
    monkeypatch.setenv("PAPER_MODE", "false")
    desk = findings("desk")
    assert "glassdesk unhalt" in desk["halt"]["next_step"]
    assert "LIVE_TRADING_ENABLED" in desk["mode"]["detail"]
    (tmp_path / "glassdesk.db").write_text("not a database" * 100)
    for folder in (tmp_path, tmp_path / "glassdesk.db"):
        monkeypatch.setenv("GLASSDESK_HOME", str(folder))
        assert findings("desk")["store"]["status"] == "problem"


def test_online_tries_each_configured_source(vendors, monkeypatch):
    for name in ("TAVILY_API_KEY", "JINA_API_KEY", "X_BEARER_TOKEN"):
        monkeypatch.setenv(name, KEY)
    vendors.answer("/search", {"results": [{"url": "https://a.example/"}]})
    vendors.answer(replies.X_SEARCH, Answer({"title": KEY}, 401))
    assert findings("sources", "--online")["tavily"]["status"] == "ready"
    assert vendors.calls_to("/search") == []
    monkeypatch.setenv("GLASSDESK_OFFLINE", "false")
    monkeypatch.setenv("GLASSDESK_SOURCES", "tavily,-jina,-yahoo,-akshare")
    sources = findings("sources", "--online")
    statuses = [sources[name]["status"] for name in ("tavily", "x", "jina", "finnhub", "sec")]
    assert statuses == ["works", "problem", "off", "off", "problem"]
    assert "refused X_BEARER_TOKEN" in sources["x"]["detail"]
    assert (next(iter(sources)), vendors.calls_to("/")) == ("tavily", [])


@pytest.mark.parametrize(
    ("provider", "path", "listing", "header"),
    [
        ("openai", "models", {"data": [{"id": "m"}]}, "Authorization"),
        ("anthropic", "v1/models", {"data": [{"id": "m"}]}, "x-api-key"),
        ("google", "v1beta/models", {"models": [{"name": "models/m"}]}, "x-goog-api-key"),
    ],
)
def test_a_model_is_looked_up_in_its_servers_list(
    vendors, monkeypatch, provider, path, listing, header
):
    monkeypatch.setenv(MODEL_PROVIDERS[provider].key_settings[0], KEY)
    monkeypatch.setenv("MODEL_NAME", f"{provider}:m")
    monkeypatch.setenv("TRADER_MODEL", f"{provider}:other")
    path = f"/{provider}/{path}"
    vendors.answer(path, listing, listing, Answer(status=401))
    models = list(findings("models", "--online").values())
    assert [model["status"] for model in models[:2]] == ["works", "warning"]
    assert KEY in vendors.calls_to(path)[0].headers[header]
    assert "refused the key" in findings("models", "--online")[f"{provider}:m"]["detail"]


def test_ollama_pulls_a_missing_model_only_when_told_to(vendors, monkeypatch):
    def model(*flags):
        return findings("models", "--online", "--model", "ollama:tiny", *flags)["ollama:tiny"]

    def lines(*events):
        return "\n".join(map(json.dumps, events)).encode()

    half = {"status": "pulling", "total": 10, "completed": 5}
    pulls = lines(half, {"error": "no such model"}), lines(half), lines(half, {"status": "success"})
    vendors.answer("/ollama/api/tags", {"models": []})
    vendors.answer("/ollama/api/pull", *pulls)
    assert "ollama pull tiny" in model()["next_step"]
    assert vendors.calls_to("/ollama/api/pull") == []
    assert "no such model" in model("--pull")["detail"]
    assert "did not finish" in model("--pull")["detail"]
    assert model("--pull")["status"] == "works"
    assert json.loads(vendors.calls_to("/ollama/api/pull")[0].body) == {"model": "tiny"}
    vendors.answer("/ollama/api/tags", {"models": [{"name": "tiny:latest"}]})
    assert model()["status"] == "works"
    with dead_url(silent=False) as url:
        monkeypatch.setenv("OLLAMA_BASE_URL", url)
        assert "ollama serve" in model()["detail"]
    assert "--online" in error_of("doctor", "--pull")["message"]
