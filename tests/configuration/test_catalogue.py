import ast
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

import glassdesk
from glassdesk.agents.choice import PROVIDERS, choose_model
from glassdesk.core.brokerages import BUILT_IN
from glassdesk.core.clock import Clock
from glassdesk.core.env_file import SAFETY, read_env_file
from glassdesk.core.errors import GlassdeskError
from glassdesk.research.request import Options
from glassdesk.settings import Settings
from glassdesk.sources.live import live_sources
from glassdesk.watch.request import CheckOptions
from glassdesk.wiring.brokers import Brokers
from glassdesk.wiring.configuration.catalogue import by_name, catalogue
from glassdesk.wiring.configuration.entries import wording
from glassdesk.wiring.configuration.reference import COMMAND, generated
from glassdesk.wiring.doctor_findings import Status
from glassdesk.wiring.doctor_settings import settings_findings
from glassdesk.wiring.jobs import idle_seconds, open_jobs
from glassdesk.wiring.research import analysis_request
from glassdesk.wiring.server import server_settings
from glassdesk.wiring.trading import trading_policy
from glassdesk.wiring.watch import channels, check_request
from tests.support.cli import data_of

ROOT = Path(__file__).parents[2]
KNOWN = by_name(catalogue(plugins=False))
NAME = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+|BROKER")
READS = re.compile(r"(?i)\bsetting|settings\b|environ|getenv")


def behaviour(settings):
    """What every reader makes of the settings."""
    clock = Clock.parse("2025-06-02")
    jobs = open_jobs(settings, None, {})
    return (
        trading_policy(settings),
        replace(server_settings(settings), operator_token=""),
        analysis_request("AAPL", Options(), settings, clock).model_copy(update={"notes": ()}),
        [choose_model(f"{name}:any", settings.text) for name in PROVIDERS],
        check_request(CheckOptions(), settings, clock).model_dump(exclude={"cap_was_set"}),
        channels(settings),
        (jobs.limits, idle_seconds(settings), settings.offline, settings.log_level),
        settings.cache,
    )


class Listening(Settings):
    def __init__(self, **values):
        super().__init__({"a test": values})
        self.asked, self.bounds = set(), {}

    def find(self, *names):
        self.asked.update(names)
        return super().find(*names)

    def integer(self, name, default, low, high):
        self.bounds[name] = (low, high)
        return super().integer(name, default, low, high)

    def number(self, name, default, low, high):
        self.bounds[name] = (low, high)
        return super().number(name, default, low, high)


@pytest.fixture
def heard(home):
    """Names that are put together as the code runs are found only by running it."""
    keys = {name: name for name, entry in KNOWN.items() if entry.secret and entry.editable}
    more = {"TRADIER_ACCOUNT_ID": "1", "IBKR_PORT": "7497", "IBKR_ACCOUNT_ID": "DU1"}
    more |= {"WATCH_WEBHOOK_URL": "", "WATCH_EMAIL_TO": "me@example.com", "SMTP_HOST": "localhost"}
    settings = Listening(**keys | more, GLASSDESK_HOME=str(home))
    behaviour(settings)
    live_sources(settings.text, home)
    for name in BUILT_IN:
        with suppress(GlassdeskError):
            Brokers(settings).broker(name)
    return settings


def names_read_in(source):
    """Names that are handed to, or beside, the settings; and constants called SETTING."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call):
            values, around = node.args, [node.func, *node.args]
        elif isinstance(node, ast.Assign):
            values, around = getattr(node.value, "elts", [node.value]), node.targets
        elif isinstance(node, ast.Subscript):
            values, around = [node.slice], [node.value]
        else:
            continue
        texts = [each.value for each in values if isinstance(each, ast.Constant)]
        names = [text for text in texts if isinstance(text, str) and NAME.fullmatch(text)]
        words = (ast.unparse(each).replace("_", " ") for each in around)
        if names and any(map(READS.search, words)):
            yield from names


def test_the_catalogue_and_the_source_name_the_same_settings(heard):
    sources = (
        path.read_text(encoding="utf-8")
        for path in Path(glassdesk.__file__).parent.rglob("*.py")
        if path.parent.name != "configuration"
    )
    read = {name for text in sources if READS.search(text) for name in names_read_in(text)}
    compose = re.findall(r"\$\{(\w+)", (ROOT / "compose.yaml").read_text(encoding="utf-8"))
    read |= {*heard.asked, *compose, *SAFETY}
    assert read - KNOWN.keys() == set(), "Add these to wiring/configuration/catalogue.py."
    assert {entry.name for entry in KNOWN.values()} - read == set(), "Nothing reads these."
    assert wording()["meanings"].keys() <= KNOWN.keys()


def test_the_catalogue_states_the_bounds_that_the_readers_hold(heard):
    assert len(heard.bounds) > 20
    assert {name: KNOWN[name].form.bounds for name in heard.bounds} == heard.bounds
    for name in (name for name in KNOWN if name.startswith("MODEL_") and KNOWN[name].form.bounds):
        low, high = KNOWN[name].form.bounds
        for value in (low - 0.01, low, high, high + 0.01):
            values = {"MODEL_INPUT_PRICE": "1", "MODEL_OUTPUT_PRICE": "1", name: str(value)}
            taken = False
            with suppress(GlassdeskError):
                taken = bool(choose_model("any", Settings({"": values}).text))
            assert taken == KNOWN[name].form.accepts(str(value)), (name, value)


@pytest.mark.parametrize("path", generated())
def test_the_generated_files_are_current(path):
    assert (ROOT / path).read_text(encoding="utf-8") == generated()[path], f"Run {COMMAND}"


def test_a_copy_of_the_example_changes_nothing(caplog):
    before = Settings.load().names(), data_of("doctor")
    Path(".env").write_bytes((ROOT / ".env.example").read_bytes())
    assert (Settings.load().names(), data_of("doctor")) == before
    assert before[1]["problems"] == 0
    assert not caplog.records


def test_every_line_of_the_example_states_the_real_default(home):
    example = (ROOT / ".env.example").read_text(encoding="utf-8")
    Path(".env").write_text(re.sub(r"(?m)^# (?=\w+=)", "", example), encoding="utf-8")
    values, place = read_env_file(Path(".env")), {"GLASSDESK_HOME": str(home)}
    assert values.keys() == {entry.name for entry in KNOWN.values()}
    stated = Settings({"": place, "./.env": values})
    assert behaviour(stated) == behaviour(Settings({"": place}))
    assert {finding.status for finding in settings_findings(stated)} == {Status.READY}


def test_doctor_checks_the_whole_catalogue_and_shows_none_of_its_secrets():
    values = {name: f"https://127.0.0.1/hidden-{name}" for name, e in KNOWN.items() if e.secret}
    values |= {
        "MAX_QUEUED_JOBS": "many",
        "OTEL_EXPORTER_OTLP_ENDPOINT": "http://u:hidden@localhost",
    }
    findings = settings_findings(Settings({"a test": values}))
    assert [each.name for each in findings if each.status is Status.PROBLEM] == ["MAX_QUEUED_JOBS"]
    assert "hidden" not in repr(findings)
