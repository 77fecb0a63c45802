import os
import stat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.core.env_file import SAFETY, env_values
from glassdesk.core.errors import SettingsError
from glassdesk.settings import Settings
from glassdesk.wiring.configuration.catalogue import by_name, catalogue
from glassdesk.wiring.configuration.editing import EnvFile
from glassdesk.wiring.configuration.masking import MASK, masked_url
from glassdesk.wiring.configuration.rewriting import rewritten
from glassdesk.wiring.configuration.trials import try_service
from glassdesk.wiring.doctor_findings import Status
from tests.support.vendors import Answer, Vendors

KNOWN = by_name(catalogue(plugins=False))
KEY = "sk-stored-0123456789"


@pytest.fixture
def file(home):
    home.mkdir()
    return home / ".env"


def states():
    return EnvFile().states(list(KNOWN.values()), Settings.load())


def refusal(file, **typed):
    before = file.read_bytes() if file.exists() else None
    with pytest.raises(SettingsError) as raised:
        EnvFile().save(typed)
    assert (file.read_bytes() if file.exists() else None) == before
    return raised.value.message


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_a_save_changes_its_own_lines_only(file, encoding, newline):
    typed = [
        "# 我的设置",
        "model_name: old",
        "",
        'OTHER="two',
        'MODEL_TIMEOUT=5"',
        "export MODEL_NAME='a # b'  # the usual one",
        "ALPHAADVANTAGE_API_KEY=gone",
        "",
        "MAX_DEBATE_ROUNDS=3 # too many",
        "PAPER_MODE = true",
    ]
    file.write_bytes(newline.join(typed).encode(encoding))
    changes = {"MODEL_NAME": "ollama:qwen3", "MODEL_TIMEOUT": " 30 ", "MAX_DEBATE_ROUNDS": ""}
    EnvFile().save(changes | {"ALPHAVANTAGE_API_KEY": None})
    assert file.read_bytes().decode(encoding).split(newline) == [
        typed[0],
        *typed[2:5],
        "export MODEL_NAME=ollama:qwen3  # the usual one",
        "",
        "# too many",
        typed[-1],
        "MODEL_TIMEOUT=30",
        "",
    ]
    assert Settings.load().text("MODEL_NAME") == "ollama:qwen3"
    assert os.name != "posix" or stat.S_IMODE(file.stat().st_mode) == 0o600
    assert [each.name for each in file.parent.iterdir()] == [".env"]


@given(st.text("a1 #'\"\\$={}:“”;/值", min_size=1, max_size=12))
def test_any_value_is_read_back_as_typed(value):
    text = rewritten("A='1'\nSMTP_USER=x # me\nB=\"2\"\n", {"SMTP_USER": value}, Path())
    assert env_values(text, Path()) == {"A": "1", "SMTP_USER": value, "B": "2"}
    assert text.splitlines()[1].endswith(" # me")


@pytest.mark.parametrize("between", ["\n", "\r", "\u2028", "\x85", "\x00", "' "])
def test_a_value_cannot_add_a_line(file, between):
    refusal(file, SMTP_USER=f"me{between}PAPER_MODE=false")


def test_an_unclosed_quote_does_not_swallow_what_is_saved(file):
    file.write_text("OTHER='open\nFRED_API_KEY=abc\n")
    assert "quote" in refusal(file, SEC_USER_AGENT="Me me@example.com")


def test_what_guards_money_or_access_is_changed_only_in_the_file(file):
    brokers = ("ALPACA", "ALPACA_DATA", "TRADIER", "SCHWAB", "ETRADE", "ROBINHOOD")
    locked = {*SAFETY, *(f"{each}_BASE_URL" for each in brokers), "BROKER", "API_HOST"}
    locked |= {"IBKR_HOST", "IBKR_PORT", "IBKR_ACCOUNT_ID", "SCHWAB_SANDBOX", "API_CORS_ORIGINS"}
    locked |= {"GLASSDESK_HOME", "GLASSDESK_DATABASE_URL", "GLASSDESK_ROLES", "PATH", "paper_mode"}
    for name in locked:
        assert "only in the file" in refusal(file, MODEL_TIMEOUT="5", **{name: "false"})


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ({"MAX_DEBATE_ROUNDS": "11"}, "from 0 to 10"),
        ({"MODEL_TEMPERATURE": "nan"}, "from 0 to 2"),
        ({"GLASSDESK_SOURCES": "yahoo,bing"}, "some of sec"),
        ({"OLLAMA_BASE_URL": "localhost:11434"}, "https://host:port"),
        ({"MODEL_INPUT_PRICE": "1"}, "Set both"),
        ({"WATCH_EMAIL_TO": "me@example.com"}, "SMTP_HOST"),
        ({"SMTP_USER": "x" * 4001}, "at most 4,000"),
    ],
)
def test_a_bad_value_is_refused_with_what_to_do(file, typed, told):
    assert told in refusal(file, **typed)


def test_secrets_are_not_handed_out_and_survive_a_save_of_what_is_shown(file):
    values = {name: f"hid{n}" for n, (name, entry) in enumerate(KNOWN.items()) if entry.secret}
    values |= {
        name: "https://me:hid@example.com/v1/hid?key=hid"
        for name, entry in KNOWN.items()
        if name.endswith(("_URL", "_ENDPOINT"))
    }
    file.write_text(text := "".join(f"{name}={value}\n" for name, value in values.items()))
    shown = states()
    assert "hid" not in repr(shown).replace(str(file), "")
    assert shown["OPENAI_BASE_URL"].saved == f"https://{MASK}@example.com/v1/{MASK}"
    page = {name: state.saved for name, state in shown.items() if KNOWN[name].editable}
    assert EnvFile().save(page) == EnvFile().save({"OPENAI_API_KEY": ""}) == []
    assert file.read_text() == text
    moved = page["OLLAMA_BASE_URL"].replace("example.com", "example.org")
    assert "type all of it again" in refusal(file, OLLAMA_BASE_URL=moved)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://127.0.0.1:11434/v1/", "http://127.0.0.1:11434/v1/"),
        ("https://example.com/mcp?k=hid", f"https://example.com/mcp?{MASK}"),
        ("https://example.com/v1hidden9/mcp", f"https://example.com/{MASK}"),
        ("postgresql://me:h/id@db/name", MASK),
        ("https://example.com/x@hid", MASK),
        ("hid", MASK),
    ],
)
def test_only_the_plain_part_of_a_url_is_shown(url, shown):
    assert masked_url(url) == shown


def test_a_stored_key_does_not_follow_an_address_to_another_host(file, monkeypatch):
    file.write_text(f"OPENAI_API_KEY={KEY}\nSMTP_HOST=localhost\nSMTP_PASSWORD=p\n")
    other = "http://127.0.0.1:9"
    assert "Type the key again" in refusal(file, OPENAI_BASE_URL=other, OPENAI_API_KEY="")
    assert "SMTP_PASSWORD" in refusal(file, SMTP_HOST="127.0.0.2")
    EnvFile().save({"OPENAI_BASE_URL": other, "OPENAI_API_KEY": KEY})
    EnvFile().save({"OPENAI_BASE_URL": f"{other}/v1"})
    assert "Type the key again" in refusal(file, OPENAI_BASE_URL="")
    EnvFile().save({"OPENAI_BASE_URL": "", "OPENAI_API_KEY": None})
    assert "OPENAI" not in file.read_text()

    monkeypatch.setenv("NEWSAPI_API_KEY", KEY)
    assert "in the environment" in refusal(file, NEWSAPI_BASE_URL=other, NEWSAPI_KEY=None)
    monkeypatch.setenv("FRED_API_KEY", KEY)
    assert "in the environment" in refusal(file, FRED_BASE_URL=other, FRED_API_KEY="new")


def test_it_is_said_what_outranks_the_file(file, monkeypatch):
    monkeypatch.setenv("MODEL_TIMEOUT", "1")
    Path(".env").write_text("MODEL_NAME=local\n")
    EnvFile().save({"MODEL_TIMEOUT": "2", "MODEL_NAME": "mine", "AGENT_MAX_STEP": "3"})
    found = {n: (s.saved, s.value, s.origin) for n, s in states().items() if s.outranked}
    assert found == {
        "MODEL_TIMEOUT": ("2", "1", "the environment"),
        "MODEL_NAME": ("mine", "local", "./.env"),
    }
    monkeypatch.chdir(file.parent)  # where ./.env is that very file
    assert not states()["MODEL_NAME"].outranked


def test_limits_are_shown_as_the_profile_sets_them_and_a_bad_one_is_marked(file):
    file.write_text("RISK_PROFILE=conservative\nRISK_MAX_DRAWDOWN_PCT=much\n")
    shown = states()
    order = shown["RISK_MAX_ORDER_PCT"]
    assert (order.value, order.origin) == ("2", "RISK_PROFILE")
    assert [name for name, state in shown.items() if state.unreadable] == ["RISK_MAX_DRAWDOWN_PCT"]


def test_a_trial_asks_its_own_service_and_no_other():
    sections = catalogue(plugins=False)

    def tried(section, name, **more):
        group = next(each for each in sections[section] if each.id == name)
        return try_service(Settings.load().overridden("a test", values | more), group)

    with Vendors() as vendors:
        values = {n: vendors.url for n in KNOWN if n.endswith("_BASE_URL")}
        values |= {"FINNHUB_API_KEY": KEY, "ALPACA_API_KEY": "a", "ALPACA_API_SECRET": "b"}
        vendors.answer("/models", {"data": [{"id": "small"}]})
        vendors.answer("/v2/account", Answer({"message": "no"}, 401))
        assert "GLASSDESK_OFFLINE" in tried("data", "finnhub").detail
        assert tried("data", "finnhub", GLASSDESK_OFFLINE="false").status is Status.PROBLEM
        assert tried("models", "model", MODEL_NAME="small").status is Status.WORKS
        assert tried("models", "openai", MODEL_NAME="large").status is Status.WARNING
        assert tried("brokers", "alpaca").status is Status.PROBLEM
    paths = {call.path for call in vendors.calls}
    assert paths == {"/api/v1/company-news", "/models", "/v2/account"}
