import os
import re

import pytest
from hypothesis import HealthCheck, settings

from glassdesk.store.database import Store

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

USER_SETTING = re.compile(
    r"^(GLASSDESK|OPENAI|ANTHROPIC|OLLAMA|MODEL|MAX|API|AGENT|SEC|RISK|ALLOW|RATE_LIMIT)_"
    r"|_(KEY|TOKEN|SECRET|BASE_URL|MCP|MODEL|MODE|ENABLED|HALTED)$"
)


@pytest.fixture(scope="session", autouse=True)
def no_user_settings():
    """No test sees the developer's keys, and none calls a vendor unless it says where."""
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(USER_SETTING.search, list(os.environ)):
            patch.delenv(name)
        patch.setenv("GLASSDESK_OFFLINE", "true")
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("GLASSDESK_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def store(home):
    opened = Store(home / "glassdesk.db")
    yield opened
    opened.close()
