"""The manual is followed as a reader would: its commands run, and its links lead somewhere."""

import re
import shlex
import shutil
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from typer.main import get_command

from glassdesk.agents.choice import PROVIDERS
from glassdesk.app import App
from glassdesk.arena import probe_questions
from glassdesk.cli.main import cli
from glassdesk.research.request import Options
from tests.support import manual
from tests.support.asking import add_rivals
from tests.support.cli import data_of, run
from tests.support.contests import Trader, buy
from tests.support.desk import play_role
from tests.support.manual import PAGES, READMES, ROOT, TOPICS
from tests.support.model_endpoint import ModelEndpoint, prompt_text
from tests.support.shared import shared

# Commands that are parsed but not run, as patterns of their arguments.
NOT_RUN = {
    r"(--demo )?serve\b.*|demo --web|worker": "It runs until Ctrl+C.",
    r"arena run seats\.json": "It waits for an outside MCP client.",
    r"broker login \w+|account --broker \w+": "It needs a sign-in at a broker.",
    r"broker settle .*": "It needs a live order that a broker has lost.",
    r"data fetch .*": "It only calls vendors.",
    r"doctor .*--pull": "It downloads a model.",
}

# What the examples call the reader's files, and the real ones in ../shared/data that play them.
FILES = {
    "AAPL.csv": "prices/us-2024-2026/AAPL.csv",
    "AAPL.splits.json": "prices/corporate-actions/AAPL.splits.json",
    "UNRATE.csv": "macro/UNRATE.csv",
    "aapl-20240928.htm": "sec/10k/aapl-10-k-2024-11-01.html.gz",
    "company_tickers.json": "sec/company_tickers.json",
    "companyfacts/AAPL.json.gz": "sec/companyfacts/AAPL.json.gz",
    "data/agent_data/gpt-5/position.jsonl": "arena/us-daily/ledgers/gpt-5/position.jsonl",
    "data/agent_data/merged.jsonl": "arena/us-daily/merged.jsonl.gz",
    "form4.xml": "sec/form4/AAPL.xml",
    "infotable.xml": "sec/13f/BRK_2026q1_trimmed.xml",
    "quoteSummary-AAPL.json": "responses/yahoo/quoteSummary-all-AAPL.json",
}

# What the reader copies from the newest answer that has one.
PLACEHOLDERS = {
    "REQUEST_ID": r"\b[0-9a-f]{16}\b",
    "HASH": r"\b[0-9a-f]{64}\b",
    "ID": r"\b[0-9a-f]{12}\b",
}

# The other pages start on this day, with what a reader's earlier commands would have fetched.
TODAY = date(2025, 10, 28)
START_EMPTY = "brokers companies demo doctor importing install mcp plugins scoring storage".split()


def reason_not_to_run(command):
    return next((why for form, why in NOT_RUN.items() if re.fullmatch(form, str(command))), None)


def runnable(page):
    return [command for command in manual.commands(page) if not reason_not_to_run(command)]


def any_part(body):
    """Plays a role, a contestant or a probed model."""
    prompt = prompt_text(body)
    if probe_questions.SYSTEM in prompt:
        return "200"
    if "It is the open of" in prompt:
        return Trader({"*": [buy("AAPL", 1)]})(body)
    return play_role(body)


@pytest.fixture(scope="module")
def endpoint():
    with ModelEndpoint(any_part) as serving:
        yield serving


@pytest.fixture(scope="module")
def used_home(apple_template, tmp_path_factory):
    """Apple's data, the prices of a few other companies, and one analysis."""
    folder = shutil.copytree(apple_template, tmp_path_factory.mktemp("used") / "home")
    add_rivals(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLASSDESK_HOME", str(folder))
        patch.chdir(folder)
        data_of("data", "import", shared("data/prices/us-2024-2026/MSFT.csv"))
        data_of("analyze", "AAPL", "--as-of", "2025-06-02")
    return folder


class Reader:
    """Types a page's commands. Models and databases are the test's own, whatever a line names."""

    def __init__(self, request, monkeypatch, endpoint):
        self.fixture, self.patch, self.endpoint = request.getfixturevalue, monkeypatch, endpoint
        self.screen = ""

    def follow(self, page):
        self._prepare(page)
        for command in runnable(page):
            self._enter(command)

    def _prepare(self, page):
        topic = Path(page).stem
        shutil.copytree(ROOT / "examples", "examples")
        for provider in PROVIDERS:
            self.patch.setenv(f"{provider.upper()}_BASE_URL", self.endpoint.url)
        self.patch.setenv("GLASSDESK_START_WORKER", "false")
        if topic not in START_EMPTY:
            shutil.copytree(self.fixture("used_home"), self.fixture("home"))
            self.patch.setenv("GLASSDESK_CLOCK", str(TODAY))
        if topic == "arena":
            Path("contest.json").write_text(manual.code_blocks(page, "json")[0], "utf-8")
        if topic == "storage":
            data_of("account", "deposit", 1000)
        if topic == "jobs":
            App().start_analysis("AAPL", Options())
            self.screen = run("runs", "list", "--limit", 1).output

    def _enter(self, command):
        if "# the next day" in command.line:
            self.patch.setenv("GLASSDESK_CLOCK", str(TODAY + timedelta(days=1)))
        if command.arguments[:2] in (["data", "import"], ["arena", "score"]):
            self._provide(command.arguments[2:])
        with pytest.MonkeyPatch.context() as patch:
            for name, value in command.settings.items():
                is_address = value.startswith("http")
                patch.setenv(name, self.endpoint.url if is_address else self._filled(value))
            result = run(*map(self._filled, command.arguments), stdin="quit\n")
        assert result.exit_code == 0, f"{command.line}\n{result.output}"
        self.screen += result.output

    def _provide(self, arguments):
        for name, source in FILES.items():
            if any(Path(name).is_relative_to(word) for word in arguments):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(shared(f"data/{source}"), name)

    def _filled(self, word):
        if word.startswith("postgresql://"):
            return self.fixture("postgres").fresh_url(empty=True)
        if word in PLACEHOLDERS:
            seen = re.findall(PLACEHOLDERS[word], self.screen)
            assert seen, f"No earlier answer shows a {word}:\n{self.screen}"
            return seen[-1]
        return word


@pytest.fixture
def reader(request, monkeypatch, endpoint):
    return Reader(request, monkeypatch, endpoint)


@pytest.mark.parametrize("page", [page for page in TOPICS if runnable(page)])
def test_a_page_s_commands_run_in_order(page, reader):
    reader.follow(page)


def test_the_readme_s_three_paths_lead_where_they_say(reader):
    reader.follow("README.md")

    assert [held["symbol"] for held in data_of("account")["positions"]] == ["AAPL"]
    assert data_of("watch", "digest")["title"].startswith(f"Watchlist, {TODAY + timedelta(1)}")
    rows = data_of("runs", "show", "last")["leaderboard"]
    assert len(rows) == 6
    assert {row["status"] for row in rows} == {"completed"}
    assert {row["name"] for row in rows if row["turnover"]} >= {"desk", "one-model"}


def test_the_python_examples_run(capsys):
    names = {}
    for block in manual.code_blocks("docs/python.md", "python"):
        exec(block, names)
    assert names["analysis"]["decision"]["action"] in capsys.readouterr().out


def test_every_exemption_is_still_needed():
    typed = [str(command) for page in PAGES for command in manual.commands(page)]
    assert [form for form in NOT_RUN if not any(re.fullmatch(form, t) for t in typed)] == []


@cache
def root_command():
    return get_command(cli)


def usage_error(arguments, *, whole=True):
    """What the real parser objects to. A mention in running text need not be whole."""
    command, rest = root_command(), list(arguments)
    while True:
        context = command.context_class(command, **command.context_settings)
        try:
            given, rest, _ = command.make_parser(context).parse_args(rest)
        except Exception as error:
            is_unfinished = "requires an argument" in error.format_message()
            return None if is_unfinished and not whole else error.format_message()
        if not rest:
            missing = [p.name for p in command.params if p.required and not given.get(p.name)]
            return f"Missing {missing}" if missing and whole else None
        command = getattr(command, "commands", {}).get(rest[0])
        if command is None:
            return f"Unexpected {rest[0]!r}"
        rest = rest[1:]


def wrong_among(commands, *, whole=True):
    checked = ((command.line, usage_error(command.arguments, whole=whole)) for command in commands)
    return {line: error for line, error in checked if error}


@pytest.mark.parametrize(
    "line", ["analyse AAPL", "runs shw last", "facts AAPL --asof 2025", "facts", "facts A B"]
)
def test_a_wrong_command_is_noticed(line):
    assert usage_error(line.split())


def test_every_command_in_the_manual_parses():
    wrong = {}
    for page in PAGES:
        wrong |= wrong_among(manual.commands(page))
        wrong |= wrong_among(manual.mentions(page), whole=False)
    assert wrong == {}


def examples_in_help(command):
    text = f"{command.help}\n{command.epilog or ''}"
    found = re.findall(r"(?:^|[:?]) *((?:\w+=\S+ )*glassdesk .*)", text, re.MULTILINE)
    assert found, f"The help of {command.name} has no example."
    yield from map(manual.command_in, found)
    for below in getattr(command, "commands", {}).values():
        yield from examples_in_help(below)


def test_every_example_in_help_parses():
    assert wrong_among(examples_in_help(root_command())) == {}


def leads_somewhere(page, link):
    parts = urlsplit(link)
    if parts.scheme:
        return True
    target = ((ROOT / page).parent / unquote(parts.path)) if parts.path else ROOT / page
    if not target.exists() or not target.resolve().is_relative_to(ROOT):
        return False
    return not parts.fragment or unquote(parts.fragment) in manual.anchors(target)


def test_every_link_and_anchor_resolves():
    links = ((page, link) for page in PAGES for link in manual.links(page))
    broken = [f"{page}: {link}" for page, link in links if not leads_somewhere(page, link)]
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize("readme", READMES)
def test_every_page_is_in_the_readme_s_table(readme):
    table = (ROOT / readme).read_text("utf-8").rpartition("\n## ")[2]
    assert [page for page in TOPICS if f"]({page})" not in table] == []


def test_both_readmes_have_the_same_commands():
    english, chinese = (
        [shlex.split(line, comments=True) for line in manual.code_lines(page)] for page in READMES
    )
    assert english == chinese
