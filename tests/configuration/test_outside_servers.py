import json
import sys
from pathlib import Path

import pytest

from glassdesk.core.errors import SettingsError
from glassdesk.research.request import Options
from glassdesk.settings import Settings
from glassdesk.wiring.configuration.masking import MASK
from glassdesk.wiring.configuration.outside_servers import ServersFile
from glassdesk.wiring.configuration.trials import try_server
from glassdesk.wiring.doctor_findings import Status
from glassdesk.wiring.research import analysis_request
from tests.support.outside_server import serving_http

ARGUMENTS = [
    *("-y", "@scope/server-name@1.2.0", "--api-key", "hid1", "--token=hid2", "-e", "A=hid3"),
    *("-H", "X-Id: hid4", "postgresql://me:hid5@db/x", "Authorization: Bearer hid6"),
    "hid7AbCdEfGh0123456789",
]
STORED = {
    "otherClient": {"password": "hid8"},
    "mcpServers": {
        "local": {"command": "npx", "args": ARGUMENTS, "env": {"ANY": "hid9", "N": 7}},
        "remote": {
            "url": "https://example.com/s/hid10/mcp?key=hid11",
            "headers": {"X-Any": "hid12"},
            "apiKey": "hid13",
        },
    },
}


@pytest.fixture
def file(home):
    home.mkdir()
    (home / "mcp_config.json").write_text(json.dumps(STORED))
    return ServersFile(Settings.load())


def save(file, change):
    seen = file.shown().text
    edited = json.loads(seen)
    change(edited["mcpServers"])
    return file.save(json.dumps(edited), seen=seen)


def test_no_secret_is_shown_and_an_edit_keeps_them_all(file):
    def change(servers):
        servers["local"]["args"].insert(2, "--verbose")
        servers["local"]["env"]["NEW"] = "typed"
        servers["remote"]["timeout"] = 30

    shown = file.shown()
    assert "hid" not in shown.text + repr(shown.servers)
    assert "npx -y @scope/server-name@1.2.0 --api-key" in shown.servers[0].address
    assert save(file, change) is None
    wanted = json.loads(json.dumps(STORED))
    change(wanted["mcpServers"])
    assert json.loads(file.path.read_text()) == wanted


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda s: s["remote"].update(url="https://example.org/mcp"), "another program or host"),
        (lambda s: s["local"].update(command="uvx"), "another program or host"),
        (lambda s: s["local"]["args"].append("https://example.org"), "another program or host"),
        (lambda s: s["remote"].update(url=f"https://example.org/{MASK}"), "Type it in full"),
        (lambda s: s.update(renamed=s.pop("remote")), "Type it in full"),
        (lambda s: s["remote"].update(description=MASK), "Type it in full"),
        (lambda s: s["remote"].update(timeout=-1), "In mcp_config.json, correct remote.timeout"),
        (lambda s: s.update(empty={}), "either `command` or `url`"),
        (lambda s: s.update(odd=[]), "must look like"),
    ],
)
def test_a_refused_edit_leaves_the_file(file, change, told):
    with pytest.raises(SettingsError, match=told):
        save(file, change)
    assert json.loads(file.path.read_text()) == STORED


def test_an_edit_of_an_older_text_is_refused(file):
    seen = file.shown().text
    save(file, lambda servers: servers.pop("local"))
    with pytest.raises(SettingsError, match="has changed"):
        file.save(seen, seen=seen)


def test_the_file_in_force_is_edited_and_its_comments_are_kept(file):
    Path("mcp_config.json").write_text(typed := "// mine\n{servers: {a: {command: 'x',}}}")
    settings = Settings.load()
    local = ServersFile(settings)
    assert str(local.path) == analysis_request("A", Options(), settings, settings.clock).mcp_config
    assert save(local, lambda servers: servers["a"].update(disabled=True)).read_text() == typed
    assert json.loads(local.path.read_text())["servers"] == {
        "a": {"command": "x", "disabled": True}
    }


def test_a_trial_lists_the_tools_or_says_what_failed_without_a_secret(file):
    Path("fails.py").write_text("import os; raise SystemExit('bad ' + os.environ['ANY'])")
    with serving_http("a-long-token") as url:
        good = {"url": url, "headers": {"Authorization": "Bearer a-long-token"}}
        bad = {"command": sys.executable, "args": ["-S", "fails.py"], "env": {"ANY": "hid-value"}}
        save(file, lambda servers: servers.update(good=good, bad=bad))
        worked, failed = (try_server(Settings.load(), name) for name in ("good", "bad"))
    assert (worked.status, failed.status) == (Status.WORKS, Status.PROBLEM)
    assert worked.detail.startswith("Tools: get_rating, read_variable, wait. Withheld")
    assert f"bad {MASK}" in failed.detail
