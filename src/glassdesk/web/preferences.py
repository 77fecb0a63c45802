"""What one browser prefers. It is kept in cookies, so that the first paint is already right."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from starlette.requests import HTTPConnection

Language = Literal["en", "zh"]
HTML_LANGUAGES: dict[Language, Literal["en-US", "zh-CN"]] = {"en": "en-US", "zh": "zh-CN"}
COOKIE_PREFIX = "glassdesk_"


@dataclass(frozen=True)
class Preferences:
    language: Language
    theme: str  # system, light or dark
    up: str  # green or red
    zone: tzinfo | None  # None is the server's, until the browser has told its own


def preferences_of(request: HTTPConnection) -> Preferences:
    def chosen(name: str, default: str, *others: str) -> str:
        value = request.cookies.get(COOKIE_PREFIX + name, "")
        return value if value in others else default

    asked = request.headers.get("accept-language", "")[:2].lower()
    zone = None
    with suppress(KeyError, ValueError, OSError):
        zone = ZoneInfo(unquote(request.cookies[f"{COOKIE_PREFIX}zone"][:64]))
    return Preferences(
        "zh" if chosen("language", asked, "en", "zh") == "zh" else "en",
        chosen("theme", "system", "light", "dark"),
        chosen("up", "green", "red"),
        zone,
    )
