import contextvars
import io
import json
import os
import subprocess
import sys

import pytest

from glassdesk.cli.encodings import write_stand_ins
from glassdesk.cli.output import IN_DEMO
from glassdesk.cli.watch_display import show_list
from glassdesk.research.roster import ROLE_NAMES
from tests.support.cli import COMMAND, error_of, run

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


@pytest.mark.parametrize(
    "flags",
    [
        ("--as-of", "yesterday"),
        ("--agents", "astrologer"),
        ("--debate-rounds", "-1"),
        ("--debate-rounds", "many"),
        ("--max-cost", "nan"),
        ("--lang", "klingon"),
        ("--role-model", "trader"),
        ("--mcp-config", "absent.json"),
        ("--agents", "bull", "--debate-rounds", "0"),
        ("--no-such-flag",),
    ],
)
def test_wrong_usage_exits_2_with_one_document(flags):
    result = run("analyze", "AAPL", *flags, "--json")
    assert result.exit_code == 2
    assert json.loads(result.stdout)["error"]["code"] == "invalid_request"


def test_json_may_come_before_the_command():
    assert json.loads(run("--json", "runs", "list").stdout)["data"]["runs"] == []
    assert json.loads(run("--json", "runs", "lst").stdout)["error"]["code"] == "invalid_request"


def test_asking_for_the_arena_group_points_to_a_seat():
    result = run("mcp", "--groups", "market,arena")
    assert result.exit_code == 2
    assert "--seat" in result.stderr


def test_an_empty_store_offline_points_to_the_demo_and_import():
    message = error_of("analyze", "Apple")["message"]
    assert "demo" in message
    assert "data import" in message


def test_without_a_query_analyze_prompts_until_told_to_stop(apple):
    result = run("analyze", "--as-of", "2025-06-02", stdin="Zzyzx Widgets\n\nApple\nquit\nApple\n")
    assert result.exit_code == 0
    assert "unknown_symbol" in result.stderr
    assert result.stdout.count("Research on Apple Inc.") == 1


def test_help_loads_nothing_heavy():
    code = (
        "import sys; from glassdesk.cli.main import cli; cli(['--help'], standalone_mode=False);"
        "print({'sqlalchemy', 'numpy', 'pydantic', 'httpx', 'mcp'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("set()\n")


def test_chinese_survives_an_ascii_console(apple):
    done = subprocess.run(
        [*COMMAND, "analyze", "AAPL", "--as-of", "2025-06-02", "--lang", "zh", "--json"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )
    assert "综合得分" in json.loads(done.stdout)["data"]["decision"]["summary"]


def test_a_chinese_argument_survives_an_ascii_locale():
    done = subprocess.run(
        [*COMMAND, "苹果"], env=os.environ | ASCII_LOCALE, capture_output=True, check=False
    )
    assert "苹果" in done.stderr.decode()


def test_a_chinese_home_folder_survives_an_ascii_locale(tmp_path):
    home = tmp_path / "我的 home"
    done = subprocess.run(
        [*COMMAND, "mcp-config", "cursor"],
        env=os.environ | ASCII_LOCALE | {"GLASSDESK_HOME": str(home)},
        capture_output=True,
        check=True,
    )
    server = json.loads(done.stdout.decode("ascii"))["mcpServers"]["glassdesk"]
    assert server["env"]["GLASSDESK_HOME"] == str(home)


def test_an_ascii_console_gets_stand_ins(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    write_stand_ins()
    print("• Buy · 3.0× → 苹果…", end="", flush=True)
    assert sys.stdout.buffer.getvalue() == b"* Buy - 3.0x -> ??..."


def test_a_suggested_command_stays_in_the_demo(capsys):
    in_demo = contextvars.Context()
    in_demo.run(IN_DEMO.set, True)
    in_demo.run(show_list, {"companies": [], "schedules": []})
    assert "`glassdesk --demo watch add QUILLON`" in capsys.readouterr().out


def test_an_empty_digest_says_how_to_start():
    assert "`glassdesk watch add AAPL`" in run("watch", "check").stdout


def test_roles_are_listed_with_whole_names_at_80_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert set(ROLE_NAMES) <= set(run("roles", "list").stdout.split())


def test_a_fetch_that_fails_gives_its_advice_once():
    message = error_of("data", "fetch", "AAPL")["message"]
    assert message.count("glassdesk demo") == 1
    assert message.endswith("or try `glassdesk demo`.")
