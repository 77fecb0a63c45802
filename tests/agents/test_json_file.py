from pathlib import Path

import pytest

from glassdesk.agents.json_file import read_json_object
from glassdesk.core.errors import SettingsError


def read(text):
    Path("config.json").write_bytes(text.encode())
    return read_json_object(Path("config.json"), "a", SettingsError)


@pytest.mark.parametrize(
    "text",
    [
        '// note\r{"a": ["http://x/#1", true, 1e3,],}',
        "```json\n{'a': ['http://x/#1', True, 1e3]}\n```",
        "{“a”：\u00a0[“http://x/#1”，true, 1e3]}",
        '{a: ["http://x/#1", true, 1e3]} # it\'s done',
    ],
)
def test_every_spelling_gives_the_same_config(text):
    assert read(text) == {"a": ["http://x/#1", True, 1000]}


def test_strings_stay_as_typed():
    found = read(r"""{"a": "it's “so”：True", "b": "C:\new\tool.exe", "c": "C:\\new"}""")
    assert found == {"a": "it's “so”：True", "b": r"C:\new\tool.exe", "c": r"C:\new"}


def test_an_error_names_its_line():
    with pytest.raises(SettingsError, match="line 3"):
        read('/* one\ntwo */ {"a": 1\n"b": 2}')


@pytest.mark.parametrize("number", ["10⁴", "1/* or */2"])
def test_digits_that_are_apart_are_not_joined(number):
    with pytest.raises(SettingsError, match="not JSON"):
        read(f'{{"a": {number}}}')
