"""The sentences that code writes in a conversation, in English or Chinese."""

import tomllib
from functools import cache
from typing import Any

from glassdesk.core.text import capitalised
from glassdesk.research.ask.team import packaged
from glassdesk.research.wording.phrases import Phrases


class Wording:
    def __init__(self, lang: str) -> None:
        self.desk = Phrases(lang)
        self.lang = self.desk.lang
        self.entries: dict[str, Any] = _languages()[self.lang]

    def __call__(self, key: str, /, **values: object) -> str:
        return str(self.entries[key]).format(**values)

    def label(self, basket: str, name: str) -> str:
        text: str = self.entries.get("labels", {}).get(name) or self.desk.metric(f"{basket}.{name}")
        return capitalised(text)


@cache
def _languages() -> dict[str, Any]:
    return tomllib.loads(packaged("wording.toml"))
