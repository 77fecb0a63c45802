"""`mcp_config.json` as the Settings page shows and saves it. Its secrets stay on the server."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from glassdesk.agents.json_file import read_json_object
from glassdesk.agents.outside_config import ServerConfig, load_mcp_config
from glassdesk.core.errors import NotFound, SettingsError
from glassdesk.core.text import decode_text, one_line
from glassdesk.settings import Settings
from glassdesk.wiring.configuration.masking import scrubbed
from glassdesk.wiring.configuration.rewriting import SAVING, save_file
from glassdesk.wiring.configuration.server_secrets import masked, restored, texts_in
from glassdesk.wiring.research import MCP_CONFIG

T = TypeVar("T")
Servers = dict[str, dict[str, Any]]
MAX_EDITED_CHARS = 200_000
_KEY = "mcpServers"


@dataclass(frozen=True)
class Listed:
    name: str
    address: str
    disabled: bool


@dataclass(frozen=True)
class Shown:
    path: str
    text: str
    servers: list[Listed]


class ServersFile:
    def __init__(self, settings: Settings) -> None:
        """The file that analyses read, or else a new one in the home folder."""
        local = Path(MCP_CONFIG).absolute()
        self.path = local if local.is_file() else settings.home / MCP_CONFIG

    def shown(self) -> Shown:
        servers = {name: masked(entry) for name, entry in self._read()[1].items()}
        listed = [Listed(n, _address(s), s.get("disabled") is True) for n, s in servers.items()]
        return Shown(str(self.path), _as_json({_KEY: servers}), listed)

    def save(self, text: str, *, seen: str) -> Path | None:
        """`seen` is the text that was edited. Returns the copy of a file that had comments."""
        if len(text) > MAX_EDITED_CHARS:
            raise SettingsError(f"That is over {MAX_EDITED_CHARS:,} characters. Edit the file.")
        with SAVING:
            if self.shown().text != seen:
                raise SettingsError(
                    f"{self.path} has changed since this page read it. Copy your changes, and "
                    "open the page again."
                )
            (document, stored), (added, edited) = self._read(), _parsed(text)
            servers = {n: restored(n, entry, stored.get(n, {})) for n, entry in edited.items()}
            _configs(servers)
            key = _key_in(document)
            others = {name: value for name, value in added.items() if name != _key_in(added)}
            if (new := {**document, **others, key: servers}) == document:
                return None
            copy = self._copy_if_loose()
            save_file(self.path, _as_json(new).encode())
        return copy

    def config(self, name: str) -> ServerConfig:
        """Also of a server that is switched off."""
        if (entry := self._read()[1].get(name)) is None:
            raise NotFound(f"{self.path} has no server {one_line(name, 60)}.")
        return _configs({name: entry | {"disabled": False}})[0]

    def scrubbed(self, message: str) -> str:
        return scrubbed(message, texts_in(self._read()[1]), self.shown().text)

    def _read(self) -> tuple[dict[str, Any], Servers]:
        document = read_json_object(self.path, _KEY, SettingsError) if self.path.exists() else {}
        return document, _servers_in(document, str(self.path))

    def _copy_if_loose(self) -> Path | None:
        content = self.path.read_bytes() if self.path.exists() else b""
        try:
            json.loads(decode_text(content).strip() or "{}")
        except ValueError:
            save_file(copy := self.path.with_name(f"{MCP_CONFIG}.bak"), content)
            return copy
        return None


def _key_in(document: dict[str, Any]) -> str:
    return "servers" if "servers" in document and _KEY not in document else _KEY


def _servers_in(document: dict[str, Any], where: str) -> Servers:
    servers = document.get(_key_in(document)) if document else {}
    if not isinstance(servers, dict) or not all(isinstance(s, dict) for s in servers.values()):
        raise SettingsError(f'{where} must look like {{"{_KEY}": {{"NAME": {{"url": …}}}}}}.')
    return servers


def _parsed(text: str) -> tuple[dict[str, Any], Servers]:
    document = _as_a_file(text, lambda path: read_json_object(path, _KEY, SettingsError))
    return document, _servers_in(document, MCP_CONFIG)


def _configs(servers: Servers) -> list[ServerConfig]:
    return _as_a_file(_as_json({_KEY: servers}), load_mcp_config)


def _as_a_file(text: str, read: Callable[[Path], T]) -> T:
    """So that what is checked is exactly what an analysis would read."""
    with TemporaryDirectory() as folder:
        (path := Path(folder) / MCP_CONFIG).write_text(text, "utf-8", "replace")
        try:
            return read(path)
        except SettingsError as error:
            raise SettingsError(error.message.replace(str(path), MCP_CONFIG)) from None


def _as_json(document: object) -> str:
    text = json.dumps(document, indent=2, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode() + "\n"


def _address(shown: dict[str, Any]) -> str:
    words = texts_in([shown.get("url"), shown.get("command"), shown.get("args")])
    return one_line(" ".join(words), 200)
