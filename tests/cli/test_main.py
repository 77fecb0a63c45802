import json
import os
import subprocess
import sys

import pytest

from tests.support.cli import COMMAND, error_of, run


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
