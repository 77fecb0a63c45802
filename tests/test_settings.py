from pathlib import Path

import pytest

from glassdesk.core.envelope import success
from glassdesk.core.errors import SettingsError
from glassdesk.settings import Settings


def test_flag_then_environment_then_local_file_then_home_file(home, monkeypatch):
    home.mkdir()
    (home / ".env").write_text("A=home\nB=home\nC=home\nD=home\n")
    Path(".env").write_text("A=local\nB=local\nC=local\nD=\n")
    monkeypatch.setenv("A", "environment")
    monkeypatch.setenv("B", "environment")
    settings = Settings.load({"A": "flag"})
    assert [settings.text(name) for name in "ABCD"] == ["flag", "environment", "local", "home"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "gbk"])
def test_a_file_reads_as_editors_save_it(encoding):
    text = '# 设置文件\r\nexport model_name = "a b"  # a comment\r\nMAX_DEBATE_ROUNDS=3\r\n'
    Path(".env").write_bytes(text.encode(encoding))
    settings = Settings.load()
    assert settings.text("MODEL_NAME") == "a b"
    assert settings.integer("MAX_DEBATE_ROUNDS", 1, 0, 10) == 3


def test_a_bad_value_names_itself_and_its_origin():
    Path(".env").write_text("SOME_SWITCH=ture\n")
    with pytest.raises(SettingsError, match=r"SOME_SWITCH is 'ture' in \./\.env"):
        Settings.load().switch("SOME_SWITCH", False)


def test_keys_are_masked_in_answers(monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", "very/secret+key")
    Settings.load()
    answer = success({"url": "http://vendor/?key=very%2Fsecret%2Bkey", "echo": ["very/secret+key"]})
    assert "secret" not in str(answer)
