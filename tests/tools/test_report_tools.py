from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from PIL import Image

from glassdesk.tools.catalogue import find_tool
from glassdesk.tools.definition import ToolContext
from tests.support.signals import demo_store, real_bars, series, view_of

FIRST, LAST = "2025-01-02", "2025-06-02"


@pytest.fixture
def outputs(tmp_path):
    return tmp_path / "outputs"


@pytest.fixture
def call(store, outputs):
    def called(name, view=None, **arguments):
        answer = find_tool(name).call(
            ToolContext(view or view_of(store), outputs=outputs), arguments
        )
        return answer.get("data") or answer["error"]

    return called


@pytest.fixture
def changes(store):
    bars = {symbol: real_bars(symbol) for symbol in ("AAPL", "SPY")}
    view_of(store, prices=series(**bars))
    closes = {name: {str(bar.time): bar.close for bar in held} for name, held in bars.items()}
    return {name: round(100 * (on[LAST] / on[FIRST] - 1), 2) for name, on in closes.items()}


def test_a_chart_stops_at_the_clock_and_is_drawn_once(call, changes, outputs):
    chart = call("create_chart", symbol="AAPL", start=FIRST, end="2025-12-01")
    assert (chart["start"], chart["end"], chart["change_pct"]) == (FIRST, LAST, changes["AAPL"])
    with Image.open(chart["path"]) as image:
        assert image.format == "PNG"
    assert call("create_chart", symbol="AAPL", start=FIRST, end="2025-12-01") == chart
    assert list((outputs / "charts").iterdir()) == [Path(chart["path"])]
    assert "fewer than two" in call("create_chart", symbol="AAPL", start=LAST)["message"]


def test_a_comparison_ranks_the_changes_and_a_report_embeds_it(call, changes):
    drawn = call("create_comparison", symbols="AAPL, SPY", start=FIRST)
    ranked = sorted(changes.items(), key=lambda item: -item[1])
    assert [(one["symbol"], one["change_pct"]) for one in drawn["returns"]] == ranked
    assert call("create_comparison", symbols=["AAPL", "aapl"])["code"] == "invalid_request"

    saved = call("save_report", title="Two", content="Text.", charts=[drawn["path"]])
    tokens = MarkdownIt().parse(Path(saved["path"]).read_text("utf-8"))
    (image,) = [part for t in tokens for part in t.children or () if part.type == "image"]
    assert (Path(saved["path"]).parent / image.attrs["src"]).samefile(drawn["path"])


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ("../../up.md", "up.md"),
        ("C:\\Windows\\win.ini", "win-ini.md"),
        ("..", "a-title.md"),
        ("NUL", "NUL-report.md"),
        ("a\x00b:c", "a-b-c.md"),
        ("茅台 报告.md", "茅台-报告.md"),
        ("长" * 200, "长" * 60 + ".md"),
    ],
)
def test_a_file_name_stays_in_the_folder(call, outputs, wanted, given):
    saved = call("save_report", title="A title", content="Text.", file_name=wanted)
    assert Path(saved["path"]) == outputs / "reports" / given
    assert Path(saved["path"]).read_text("utf-8") == "# A title\n\nText.\n"


def test_nothing_is_overwritten_even_through_a_link(call, outputs, tmp_path):
    first = Path(call("save_report", title="Notes", content="One.")["path"])
    (outputs / "reports" / "notes-2.md").symlink_to(tmp_path / "elsewhere.md")
    second = Path(call("save_report", title="Notes", content="Two.")["path"])
    assert (first.read_text("utf-8"), second.name) == ("# Notes\n\nOne.\n", "notes-3.md")
    assert not (tmp_path / "elsewhere.md").exists()
    assert call("save_report", title="Notes", content="Two.")["path"] == str(second)


def test_a_saved_report_loads_nothing_and_says_when_it_is_fictional(call):
    content = (
        "<img src=x> ![a](http://127.0.0.1/a.png) <![b](c)script> ![r][ref] [l](javascript:x)\n\n"
        "[ref]: http://127.0.0.1/r.png\n\n**Kept**"
    )
    saved = call("save_report", view_of(demo_store()), title="<b>T</b>", content=content)
    html = MarkdownIt().render(Path(saved["path"]).read_text("utf-8"))
    assert not any(active in html for active in ("<img", "<script", "<a ", "<b>"))
    assert "<strong>Kept</strong>" in html
    assert "Fictional demo market" in html
    assert "127.0.0.1/a.png" in saved["warning"]
