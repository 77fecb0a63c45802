import json
import re
from pathlib import Path

import pytest

from glassdesk.mcp_server.clients import CLIENTS, local_config
from glassdesk.mcp_server.reference import COMMAND, reference_page
from glassdesk.tools.catalogue import CATALOGUE, select_tools
from tests.support.cli import data_of, error_of, run

ROOT = Path(__file__).parents[2]


def test_the_reference_page_is_up_to_date():
    page = (ROOT / "docs/tools.md").read_text("utf-8")
    assert page == reference_page(select_tools()), f"Run `{COMMAND}`."


@pytest.mark.parametrize("client", CLIENTS)
def test_the_examples_are_what_the_command_prints(client, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-that-must-not-show")
    example = json.loads((ROOT / f"examples/clients/{client}.json").read_text("utf-8"))
    command = ["/path/to/glassdesk/.venv/bin/glassdesk", "mcp"]
    assert example == local_config(CLIENTS[client], command, "/path/to/glassdesk-home")

    printed = json.loads(run("mcp-config", client).stdout)["mcpServers"]["glassdesk"]
    assert Path(printed["command"]).is_absolute()
    assert Path(printed["command"]).is_file()
    own = {"command": printed["command"], "env": {"GLASSDESK_HOME": str(home)}}
    assert printed == example["mcpServers"]["glassdesk"] | own


def test_a_config_carries_the_groups_and_the_demo():
    config = data_of("--demo", "mcp-config", "cursor", "--groups", "news, Market")["config"]
    assert config["mcpServers"]["glassdesk"]["args"][-3:] == ["--demo", "--groups", "market,news"]


def test_a_remote_config_refers_to_the_token_without_holding_it(monkeypatch):
    monkeypatch.setenv("API_AGENT_TOKEN", "the-agents-own-token")
    config = data_of("mcp-config", "claude-code", "--url", "https://desk.example/mcp")["config"]
    assert config["mcpServers"]["glassdesk"] == {
        "type": "http",
        "url": "https://desk.example/mcp",
        "headers": {"Authorization": "Bearer ${API_AGENT_TOKEN}"},
    }


def test_a_config_warns_that_local_settings_stay_behind():
    Path(".env").write_text("EXECUTION_APPROVAL_MODE=approve_each", "utf-8")
    assert "./.env" in run("mcp-config", "cursor").stderr


def test_wrong_usage_names_the_choices():
    assert "claude-desktop" in error_of("mcp-config", "emacs")["message"]
    for arguments in (["--groups", "markets"], ["--groups", ","], ["--port", "1"]):
        result = run("mcp", *arguments)
        assert (result.exit_code, result.stdout) == (2, "")


def test_the_skill_calls_real_tools_with_real_arguments():
    skill = (ROOT / "skills/paper-trading/SKILL.md").read_text("utf-8")
    assert skill.startswith("---\nname: paper-trading\ndescription: ")
    calls = re.findall(r"`(\w+)\((.*?)\)`", skill)
    assert len(calls) > 5
    for name, arguments in calls:
        schema = CATALOGUE[name].input_schema
        given = set(re.findall(r"(\w+)=", arguments))
        assert set(schema.get("required", ())) <= given <= set(schema["properties"])
