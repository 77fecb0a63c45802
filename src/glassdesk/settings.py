"""Settings, from a flag, the environment, `./.env`, the home folder's `.env` or the default."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from glassdesk.core.clock import Clock
from glassdesk.core.env_file import read_env_file
from glassdesk.core.errors import SettingsError
from glassdesk.core.secrets import register_secret, register_url_password

DATABASE_URL = "GLASSDESK_DATABASE_URL"
_SECRET_NAME = re.compile(r"(KEY|KEY_ID|TOKEN|SECRET|PASSWORD)$")
_SWITCH_WORDS = {
    **dict.fromkeys(("true", "1", "yes", "on"), True),
    **dict.fromkeys(("false", "0", "no", "off"), False),
}


@dataclass(frozen=True)
class Setting:
    name: str
    value: str
    origin: str


class Settings:
    """Names are read when they are needed, so one bad value stops only what depends on it."""

    def __init__(self, layers: Mapping[str, Mapping[str, str | None]]) -> None:
        """`layers` maps each origin to its values, the strongest first."""
        self._found: dict[str, Setting] = {}
        for origin, values in layers.items():
            for name, value in values.items():
                # An empty database URL chooses SQLite, whatever a weaker layer says.
                if value is not None and (value.strip() or name.upper() == DATABASE_URL):
                    self._found.setdefault(
                        name.upper(), Setting(name.upper(), value.strip(), origin)
                    )
                    if is_secret(name):
                        register_secret(value.strip())
                    elif name.upper() == DATABASE_URL:
                        register_url_password(value.strip())

    @classmethod
    def load(cls, flags: Mapping[str, str | None] | None = None) -> "Settings":
        layers = {"a flag": flags or {}, "the environment": dict(os.environ)}
        layers["./.env"] = read_env_file(Path(".env"))
        home_file = cls(layers).home / ".env"
        return cls({**layers, str(home_file): read_env_file(home_file)})

    def overridden(self, origin: str, values: Mapping[str, str]) -> "Settings":
        changed = Settings({origin: values})
        changed._found = self._found | changed._found
        return changed

    def names(self) -> list[str]:
        return sorted(self._found)

    def find(self, *names: str) -> Setting | None:
        """The first of `names` that is set. Later names are aliases."""
        return next((self._found[name] for name in names if name in self._found), None)

    def text(self, *names: str) -> str | None:
        found = self.find(*names)
        return found.value if found else None

    def switch(self, name: str, default: bool, *aliases: str) -> bool:
        found = self.find(name, *aliases)
        if found is None:
            return default
        if found.value.lower() not in _SWITCH_WORDS:
            raise invalid(found, "true or false")
        return _SWITCH_WORDS[found.value.lower()]

    def number(self, name: str, default: float, low: float, high: float) -> float:
        found = self.find(name)
        if found is None:
            return default
        try:
            if low <= float(found.value) <= high:
                return float(found.value)
        except ValueError:
            pass
        raise invalid(found, f"a number from {low:g} to {high:g}")

    def integer(self, name: str, default: int, low: int, high: int) -> int:
        found = self.find(name)
        if found is None:
            return default
        if re.fullmatch(r"-?[0-9]{1,18}", found.value) and low <= int(found.value) <= high:
            return int(found.value)
        raise invalid(found, f"a whole number from {low} to {high}")

    @property
    def home(self) -> Path:
        chosen = self.text("GLASSDESK_HOME")
        return (
            Path(chosen).expanduser().absolute() if chosen else user_data_path("glassdesk", False)
        )

    @property
    def cache(self) -> Path:
        chosen = self.text("GLASSDESK_CACHE")
        return Path(chosen).expanduser().absolute() if chosen else self.home / "cache"

    @property
    def database_url(self) -> str | None:
        return self.text(DATABASE_URL) or None

    @property
    def offline(self) -> bool:
        return self.switch("GLASSDESK_OFFLINE", False)

    @property
    def log_level(self) -> str:
        def on(name: str) -> bool:
            return _SWITCH_WORDS.get((self.text(name) or "").lower(), False)

        return "DEBUG" if on("DEBUG_MODE") else "INFO" if on("VERBOSE_LOGGING") else "WARNING"

    @property
    def clock(self) -> Clock:
        return Clock.parse(self.text("GLASSDESK_CLOCK"), "GLASSDESK_CLOCK")


def is_secret(name: str) -> bool:
    return _SECRET_NAME.search(name.upper()) is not None


def invalid(setting: Setting, expected: str) -> SettingsError:
    return SettingsError(
        f"{setting.name} is {setting.value[:40]!r} in {setting.origin}. Set it to {expected}.",
        {"setting": setting.name},
    )
