import asyncio
from dataclasses import replace

import pytest

from glassdesk.app import App
from glassdesk.arena.days import days_of, entrants, progress, read_day
from glassdesk.arena.form import ContestForm, Player, fault_of
from glassdesk.core.errors import GlassdeskError, NotFound

FORM = ContestForm("2025-12-31", "2025-12-31", symbols="QUILLON")


def test_a_models_name_chooses_no_class_and_no_folder(tmp_path):
    names = ("../../elsewhere", "my.module:Class", "a/gpt-5", "b/GPT-5", " ", "..")
    config, path = replace(FORM, players=[*map(Player, names)]).config(tmp_path)
    signatures = ["elsewhere", "my.module-Class", "gpt-5", "GPT-5-4", "model", "rules-desk"]
    assert [entry.signature for entry in config.entries] == signatures
    assert [entry.agent_type for entry in config.entries] == [*["model"] * 5, "desk"]
    assert config.log_config.log_path == str(path.parent)
    assert path.parent.parent == tmp_path / "arena"


@pytest.mark.parametrize(
    ("changes", "key", "words"),
    [
        ({"first_day": ""}, "date_range", "Give the first and the last day."),
        ({"first_day": "0001-01-01"}, "date_range", "Choose days from 1990"),
        ({"with_rules": False}, "models", "Name a model"),
        ({"symbols": "AAPL，0700.HK"}, "symbols", "0700.HK is not of the market"),
        ({"initial_cash": None}, "initial_cash", "Input should be a valid number"),
    ],
)
def test_a_fault_names_its_field(tmp_path, changes, key, words):
    with pytest.raises(GlassdeskError) as raised:
        replace(FORM, **changes).config(tmp_path)
    found, problem = fault_of(raised.value)
    assert (found, problem[: len(words)]) == (key, words)


def test_a_desk_stopped_by_its_cap_goes_on_under_a_new_one_and_its_day_is_read(model):
    app = App().demo()
    form = replace(FORM, players=[Player("gpt-5", as_desk=True)], with_rules=False, max_cost=0)
    arena = app.arena
    run_id = arena.enqueue(*form.config(app.home))
    asyncio.run(arena.resume(run_id))
    (who,) = entrants(arena, run_id)
    stopped = progress(arena, run_id)
    assert (stopped["status"], stopped["days_played"], stopped["days"]) == ("stopped", 0, 1)
    with pytest.raises(NotFound):
        read_day(arena, run_id, who, "2025-12-31")

    arena.set_cap(run_id, 50)
    asyncio.run(arena.resume(run_id))
    done = progress(arena, run_id)
    assert (done["status"], done["days_played"], done["max_cost"]) == ("completed", 1, 50)
    assert [day["label"] for day in days_of(arena, run_id, who)] == ["2025-12-31"]
    steps = read_day(arena, run_id, who, "2025-12-31")["steps"]
    speeches = [step for step in steps if step["kind"] == "speech"]
    assert {"market_analyst", "trader"} < {speech["role"] for speech in speeches}
    assert (steps[len(speeches)]["kind"], steps[len(speeches)]["symbol"]) == ("verdict", "QUILLON")
