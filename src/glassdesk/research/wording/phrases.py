"""Looks up a phrase. A language without a file of its own gets English."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from glassdesk.research.wording.reasons import in_language

WRITTEN_LANGUAGES = ("en", "zh")


class Phrases:
    def __init__(self, lang: str) -> None:
        self.lang = lang if lang in WRITTEN_LANGUAGES else "en"
        self._tables = _load(self.lang)

    def __call__(self, key: str, /, **values: object) -> str:
        """`key` is `table.name`."""
        table, _, name = key.partition(".")
        return str(self._tables[table][name]).format(**values)

    def table(self, name: str) -> dict[str, Any]:
        return dict(self._tables[name])

    def metric(self, name: str) -> str:
        return str(self._tables["metrics"].get(name) or name.partition(".")[2].replace("_", " "))

    def reason(self, english: str) -> str:
        return in_language(english, self.lang)

    def sentences(self, *parts: str | None) -> str:
        return self("term.space").join(part for part in parts if part)

    def listing(self, parts: list[str]) -> str:
        return self("term.comma").join(parts)


@cache
def _load(lang: str) -> dict[str, Any]:
    path = files("glassdesk.research.wording").joinpath(f"{lang}.toml")
    return tomllib.loads(path.read_text("utf-8"))
