"""English is written in the code. `phrases/NAME.json` holds the Chinese for one page."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nicegui import context

from glassdesk.web.preferences import Language, Preferences, preferences_of

PHRASES = Path(__file__).parent / "phrases"
COMMON = "common"


def preferences() -> Preferences:
    """Those of the browser that is being drawn for."""
    client = context.client
    if "preferences" not in client.storage:
        client.storage["preferences"] = preferences_of(client.request)
    found: Preferences = client.storage["preferences"]
    return found


def language() -> Language:
    return preferences().language


@dataclass(frozen=True)
class Phrases:
    name: str

    def __call__(self, english: str, /, **values: object) -> str:
        return self.in_language(language(), english, **values)

    def in_language(self, wanted: Language, english: str, /, **values: object) -> str:
        phrase = chinese(self.name).get(english, english) if wanted == "zh" else english
        return phrase.format(**values) if values else phrase

    @staticmethod
    def later(english: str) -> str:
        """Marks a phrase in a constant, which is translated where it is shown."""
        return english


@cache
def chinese(name: str) -> dict[str, str]:
    own: dict[str, str] = json.loads((PHRASES / f"{name}.json").read_text(encoding="utf-8"))
    return own if name == COMMON else chinese(COMMON) | own
