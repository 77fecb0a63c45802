from pathlib import Path

import pytest

from glassdesk.core.env_file import read_env_file
from glassdesk.core.errors import SettingsError


def read(text):
    Path(".env").write_bytes(text.encode())
    return read_env_file(Path(".env"))


@pytest.mark.parametrize(
    "line",
    [
        "TRADING_HALTED: true",
        "TRADING_HALTED＝true",
        "ＴＲＡＤＩＮＧ_HALTED：true",
        "TRADING_HALTED=“true”  # for now",
        "\ufeff\u00a0trading_halted\u200b = true",
        "set TRADING_HALTED=true",
        '$env:TRADING_HALTED = "true"',
        "TRADING_HALTED=false\rtrading_halted=true",
        "; TRADING_HALTED=false\nTRADING_HALTED=true # not PAPER_MODE=false",
    ],
)
def test_a_line_is_read_as_meant(line):
    assert read(f"A=1\n{line}\nB=2") == {"A": "1", "TRADING_HALTED": "true", "B": "2"}


@pytest.mark.parametrize(
    "text",
    [
        "A=1\n\nTRADING_HALTED true",
        "A=1\n\nTRADING_HALTED",
        "A=1\n\nTRADING-HALTED=true",
        "A=1\n\nTRADING HALTED=true",
        'A=1\n\nTRADING_HALTED="true',
        "A=1\n\nB=2 TRADING_HALTED=true",
        "A=1\n\nAPI_KEY=abcTRADING_HALTED=true",
        'A="open\n\nTRADING_HALTED=true\nB="2"',
        'A="open\n\nTRADING_HALTED=true\nB=2"',
    ],
)
def test_a_safety_setting_is_never_dropped(text):
    with pytest.raises(SettingsError, match=r"Line 3 of \.env names TRADING_HALTED"):
        read(text)


def test_other_lines_are_kept_or_reported(caplog):
    found = read('HOME="C:\\new\\temp"\nsome words\nURL=http://a/#b\nKEY= # none yet\nP="a\nb"')
    assert found == {"HOME": "C:\\new\\temp", "URL": "http://a/#b", "KEY": "", "P": "a\nb"}
    assert "Line 2 of .env" in caplog.text


def test_a_gap_that_would_stall_the_parser_is_refused():
    assert read(f"A=a{' ' * 200}# why{' ' * 200}b{' ' * 900}") == {"A": "a"}
    with pytest.raises(SettingsError, match=r"Line 2 .* over 200 blanks"):
        read(f"\nA=a{' ' * 99_000}b")


def test_a_value_may_name_a_safety_setting_any_number_of_times():
    assert read("A=" + "PAPER_MODE " * 9_000).keys() == {"A"}


def test_a_file_of_endless_lines_is_refused_and_not_warned_of_line_by_line(caplog):
    with pytest.raises(SettingsError, match="over 10,000 lines"):
        read("b\n" * 10_001)
    assert not caplog.records
