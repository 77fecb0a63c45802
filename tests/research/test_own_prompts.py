"""A user's folder of prompts: what the model is sent, and what is refused."""

from pathlib import Path

import pytest

from glassdesk.core.errors import SettingsError
from glassdesk.research.own_prompts import NAMES, read_own_prompts
from glassdesk.research.roster import role
from tests.support.cli import data_of, error_of
from tests.support.desk import play_role

ANALYZE = ("analyze", "AAPL", "--as-of", "2025-06-02", "--agents")


def write(home, name, content):
    (home / "roles").mkdir(parents=True, exist_ok=True)
    path = home / "roles" / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_the_model_gets_the_brief_the_evidence_and_the_tools_of_the_file(apple, model):
    header = '+++\nevidence = ["macro.inflation"]\ntool_groups = ["news"]\n+++\n'
    write(apple, "market_analyst.md", f"{header}Speak only of inflation.")
    write(apple, "_desk.md", "Be brief.")
    model.script = lambda _: "Nothing stands out."
    analysis = data_of(*ANALYZE, "market")
    (request,) = model.requests
    system, user = (message["content"] for message in request["messages"])
    assert system == "Be brief."
    assert user.endswith("Speak only of inflation.")
    assert "inflation" in user.removesuffix("Speak only of inflation.")
    assert "rsi" not in user.lower().split("# your evidence")[1]
    assert "get_stock_price" not in {tool["function"]["name"] for tool in request["tools"]}
    assert "Your own prompts stand in for: _desk, market_analyst." in analysis["warnings"]


def test_a_resumed_run_keeps_the_prompt_that_it_began_with(apple, model):
    path = write(apple, "risk_manager.md", f"{role('risk_manager').brief} Doubt everything.")
    model.script = lambda body: 401 if "Doubt everything" in str(body) else play_role(body)
    run_id = error_of(*ANALYZE, "bull,bear,risk_manager")["data"]["run_id"]
    path.write_text("Believe everything.", "utf-8")
    model.script = play_role
    assert data_of("runs", "resume", run_id)["decision"]["status"] == "decided"
    assert "Doubt everything" in str(model.requests[-1])


def test_copies_change_the_version_only_once_they_are_edited():
    built_in = data_of("roles", "list")["prompt_version"]
    files = {name: Path(data_of("roles", "copy", name)["file"]) for name in NAMES}
    assert data_of("roles", "list")["prompt_version"] == built_in
    market = files["market_analyst"]
    edited = market.read_text("utf-8").replace("'volatility'", "'macro'")
    market.write_text(edited, "utf-8")
    assert data_of("roles", "list")["prompt_version"] != built_in
    assert "delete it first" in error_of("roles", "copy", "market")["message"]
    assert market.read_text("utf-8") == edited


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_file_is_read_as_notepad_saves_it(home, encoding):
    text = '+++\r\ntool_groups = ["news"]\r\n+++\r\n请谨慎交易。\r\n'
    write(home, "Trader.md.txt", text.encode(encoding))
    own = read_own_prompts(home / "roles")["trader"]
    assert (own.brief, own.tool_groups) == ("请谨慎交易。", ["news"])


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("bear.md", "Doubt.", "Rename it to bear_researcher.md"),
        ("trader.md", " \n", "it has no brief"),
        ("trader.md", "+++\ntool_groups = []\nTrade.", "its header has no end"),
        ("trader.md", "+++\ntool_groups = [\n+++\nTrade.", "Invalid value"),
        ("trader.md", "+++\noutput = 'report'\n+++\nTrade.", "output cannot be changed"),
        ("trader.md", "+++\ntool_groups = ['trading']\n+++\nTrade.", "some of market, company"),
        ("trader.md", "+++\nevidence = ['news']\n+++\nTrade.", "only analysts"),
        ("news_analyst.md", "+++\nevidence = ['account']\n+++\nRead.", "some of identity"),
        pytest.param("trader.md", "x" * 100_001, "over 100,000 bytes", id="long"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(home, name, content, advice):
    write(home, name, content)
    with pytest.raises(SettingsError, match=advice):
        read_own_prompts(home / "roles")


def test_a_long_header_is_refused_unread(home):
    write(home, "trader.md", "+++\n" + "a." * 2000 + "a = 1\n+++\nBe brief.")
    with pytest.raises(SettingsError, match="header is over 4,000 characters"):
        read_own_prompts(home / "roles")
