from datetime import date

from glassdesk.market import sessions


def test_cached_sessions_equal_built_ones_and_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setattr(sessions, "_folder", tmp_path / "cache")
    built = sessions.published_sessions("XNYS")
    opens, closes = built[date(2026, 11, 27)]
    assert closes - opens == 3.5 * 3600e6  # a half day
    (path,) = (tmp_path / "cache").iterdir()
    path.write_text("[[1, 2")
    assert sessions.published_sessions("XNYS") == built
    monkeypatch.setattr(sessions, "_build", None)
    assert sessions.published_sessions("XNYS") == built
