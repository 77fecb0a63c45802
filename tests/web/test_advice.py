import tomllib
from pathlib import Path

import pytest

import glassdesk
from glassdesk.store.holds import RunInProgress
from glassdesk.web.kit.advice import for_a_page

SOURCE = Path(glassdesk.__file__).parent
WORDINGS = [
    "research/ask/wording.toml",
    "research/wording/zh_reasons.toml",
    "watch/wording/en.toml",
    "watch/wording/zh.toml",
]


def phrases(table):
    for value in table.values():
        if isinstance(value, dict):
            yield from phrases(value)
        elif isinstance(value, str):
            yield value.replace("{day}", "2025-06-02")


@pytest.mark.parametrize("wording", WORDINGS)
def test_what_a_page_shows_of_the_desks_wording_names_no_flag_or_command(wording):
    said = list(phrases(tomllib.loads((SOURCE / wording).read_text(encoding="utf-8"))))
    assert any("`glassdesk " in phrase for phrase in said)
    for phrase in said:
        shown = for_a_page(phrase).replace("“glassdesk demo --web”", "")
        assert " --" not in shown
        assert "glassdesk " not in shown


def test_a_run_that_cannot_be_deleted_says_what_to_do_on_the_page():
    said = for_a_page(RunInProgress("1b1b").message)
    assert said == "Run 1b1b is going on. Wait for it, or open it and stop it."
