import shutil

import pytest

from tests.support.asking import add_rivals


@pytest.fixture(scope="package")
def market_template(apple_template, tmp_path_factory):
    folder = shutil.copytree(apple_template, tmp_path_factory.mktemp("ask"), dirs_exist_ok=True)
    add_rivals(folder)
    return folder


@pytest.fixture
def market(market_template, home):
    """Apple's real data, the SEC's list of companies, and the prices of TSLA, NVDA and AMD."""
    return shutil.copytree(market_template, home, dirs_exist_ok=True)


@pytest.fixture(scope="package")
def outputs_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("asked")


@pytest.fixture
def shared_charts(outputs_folder, home, monkeypatch):
    """One working directory for many tests, since a chart that exists is not drawn again."""
    monkeypatch.chdir(outputs_folder)
    return outputs_folder / "outputs"
