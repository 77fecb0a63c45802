import gc
import os
import re
import shutil
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

from glassdesk.core import secrets
from glassdesk.store.database import Store
from tests.support.postgres import database, postgres  # noqa: F401

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

gc.set_threshold(50_000)  # as the command does

USER_SETTING = re.compile(
    r"^(GLASSDESK|OPENAI|ANTHROPIC|OLLAMA|MODEL|MAX|API|AGENT|SEC|RISK|ALLOW|RATE_LIMIT)_"
    r"|^(WATCH|SMTP|OTEL)_"
    r"|_(KEY|TOKEN|SECRET|BASE_URL|MCP|MODEL|MODE|ENABLED|HALTED)$"
)

# These start first, so that no core waits for one of them at the end.
SLOW = tuple(f"tests/{name}" for name in ("api", "jobs", "mcp_server", "test_", "trading", "web"))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a server or a lease, so there is one worker more than cores."""
    return min((os.cpu_count() or 1) + 1, 8)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share their fixtures, so they stay in one process."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOW))
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))


@pytest.fixture(scope="session", autouse=True)
def no_user_settings(tmp_path_factory):
    """No test sees the developer's keys, and none calls a vendor unless it says where."""
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(USER_SETTING.search, list(os.environ)):
            patch.delenv(name)
        patch.setenv("GLASSDESK_OFFLINE", "true")
        # Each new process would otherwise spend a second on the exchanges' calendars.
        patch.setenv("GLASSDESK_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GLASSDESK_IDLE_SECONDS", "2")  # a detached worker must not outlive the tests
        patch.setitem(sys.modules, "akshare", None)  # its hosts cannot be redirected
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("GLASSDESK_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def secrets_of_its_own(monkeypatch):
    """A test's keys are forgotten after it, so they neither mask nor slow the next one's text."""
    monkeypatch.setattr(secrets, "_known", secrets._known)


@pytest.fixture
def store(home, request):
    """On each database in turn for a test that asks for `database`, and otherwise on SQLite."""
    url = request.getfixturevalue("database").url if "database" in request.fixturenames else None
    opened = Store(home / "glassdesk.db", url)
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def apple_template(tmp_path_factory):
    from tests.support.desk import import_apple

    folder = tmp_path_factory.mktemp("apple")
    import_apple(folder)
    return folder


@pytest.fixture
def apple(apple_template, home):
    """The test's home folder, holding Apple's real prices, filings, headlines and macro data."""
    return shutil.copytree(apple_template, home, dirs_exist_ok=True)


@pytest.fixture
def model(monkeypatch):
    """The configured model: a scripted endpoint that plays every role until told otherwise."""
    from tests.support.desk import play_role
    from tests.support.model_endpoint import ModelEndpoint

    with ModelEndpoint(play_role) as endpoint:
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
        monkeypatch.setenv("MODEL_NAME", "scripted")
        yield endpoint
