import pytest

from tests.compatibility.surface import pinned, surface


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return surface(tmp_path_factory.mktemp("home"))


def test_nothing_that_programs_rely_on_is_gone(today):
    assert sorted(pinned() - today) == []


def test_what_is_new_is_pinned(today):
    assert sorted(today - pinned()) == [], "Run `python -m tests.compatibility.surface`."
