import sys

import pytest
from rich.console import Console

from glassdesk.app import App
from glassdesk.cli import prompting
from glassdesk.cli.analysis_display import LiveProgress
from glassdesk.core.clock import utc_now
from glassdesk.research.desk import Progress
from glassdesk.research.dossier import Dossier
from glassdesk.research.request import AnalysisRequest
from tests.support.cli import run


@pytest.mark.parametrize("command", [("analyze",), ("facts",), ("data", "show")])
def test_an_empty_date_is_not_the_present(command):
    assert run(*command, "AAPL", "--as-of", "").exit_code == 2


def test_a_wrong_flag_is_reported_before_the_first_prompt():
    result = run("analyze", "--horizon", "soon", stdin="Apple\n")
    assert result.exit_code == 2
    assert "analyze>" not in result.output


def test_a_role_model_without_a_role_names_its_flag():
    assert "--role-model" in run("analyze", "AAPL", "--role-model", "=big").stderr


def test_on_a_terminal_the_prompt_has_line_editing(monkeypatch):
    loaded = []
    monkeypatch.setattr(prompting, "import_module", loaded.append)
    monkeypatch.setattr("builtins.input", lambda prompt: "quit")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    prompting.prompt_in_a_loop("Hello.", "> ", pytest.fail)
    assert loaded == ["readline"]


def test_a_long_debate_takes_one_row_a_role():
    request = AnalysisRequest(query="AAPL", debate_rounds=10, risk_rounds=10)
    progress, screen = LiveProgress(), Console(record=True)
    progress.started("run", request, Dossier(App().view().instrument("AAPL"), utc_now(), (), None))
    for seat in request.seats()[:12]:
        progress.progressed(Progress(seat, "done"))
    screen.print(progress._table())
    rows = screen.export_text().splitlines()
    assert len(rows) == 15
    assert "Bull researcher (3)" in rows[7]
    assert "Bear researcher (2)" in rows[8]
