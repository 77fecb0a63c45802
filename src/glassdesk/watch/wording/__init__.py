"""The digest's sentences, in English and Chinese."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from glassdesk.research.wording.phrases import Phrases


class Words(Phrases):
    """The desk's phrases, and the digest's own."""

    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self._tables = self._tables | _load(self.lang)


@cache
def _load(lang: str) -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath(f"{lang}.toml").read_text("utf-8"))
