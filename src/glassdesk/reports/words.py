"""A document's labels, in the run's language."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from glassdesk.core.text import one_line
from glassdesk.reports.document import Heading, Line, plain
from glassdesk.reports.prose import clean, without_emoji
from glassdesk.research import roster
from glassdesk.research.wording.phrases import Phrases
from glassdesk.research.wording.reasons import without_advice


class Words(Phrases):
    """The desk's phrases, and the table `document`."""

    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self._tables = {**self._tables, "document": _labels()[self.lang]}

    def reason(self, english: str) -> str:
        return super().reason(without_advice(english))

    def heading(self, key: str) -> Heading:
        return Heading(2, plain(self(key)))

    def columns(self, key: str) -> list[Line]:
        return [plain(name) for name in self(key).split(" | ")]

    def role(self, name: str) -> str:
        return roster.role(name).title_in(self.lang)

    def item(self, name: str) -> str:
        """An item of evidence. In English it keeps the name that the JSON and the tools use."""
        own = self._tables["document"].get("evidence")
        return str(own.get(name) or self._tables["metrics"].get(name, name)) if own else name

    def pair(self, name: str, value: str) -> str:
        return self("term.pair", name=name, value=value)


def literal(text: str, limit: int = 2000) -> Line:
    """Text from outside that is not Markdown: a name, a headline, an error."""
    return plain(clean(one_line(without_emoji(text), limit)))


@cache
def _labels() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("wording.toml").read_text("utf-8"))
