"""Reads `mcp_config.json`, as people write it and as other MCP clients save it."""

import json
import re
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from glassdesk.core.errors import SettingsError
from glassdesk.core.secrets import register_secret
from glassdesk.core.text import decode_text, one_line

MAX_CONFIG_BYTES = 1_000_000
MAX_SERVERS = 50
# Strings come first in both, so that the `//` of a URL is kept.
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")
_SECRET_NAME = re.compile("key|token|secret|passw|auth|credential|cookie|signature", re.I)
_PLAIN_HEADERS = ("accept", "accept-encoding", "accept-language", "content-type", "user-agent")
_TRANSPORTS = ("", "stdio", "http", "streamablehttp")


class ServerConfig(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    name: str
    command: str | None = None
    args: list[str] = Field([], repr=False)
    env: dict[str, str] = Field({}, repr=False)
    cwd: str | None = None
    url: str | None = Field(None, repr=False)
    headers: dict[str, str] = Field({}, repr=False)
    transport: str = ""
    timeout: float = Field(600, gt=0, le=86_400)
    disabled: bool = False

    @property
    def is_supported(self) -> bool:
        return re.sub("[-_]", "", self.transport.lower()) in _TRANSPORTS

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` or `url`")
        if self.url and urlsplit(self.url).scheme not in ("http", "https"):
            raise ValueError("`url` must start with http:// or https://")
        return self


def load_mcp_config(path: Path | str) -> list[ServerConfig]:
    """The servers that are switched on. A disabled entry may be unfinished, and is not read."""
    document = _read_json(Path(path))
    servers = document.get("mcpServers", document.get("servers")) if document else {}
    if not isinstance(servers, dict) or not all(isinstance(s, dict) for s in servers.values()):
        raise SettingsError(
            f'{path} must look like {{"mcpServers": {{"NAME": {{"command": …}} or {{"url": …}}}}}}.'
        )
    if len(servers) > MAX_SERVERS:
        raise SettingsError(f"{path} lists {len(servers)} servers. Keep it to {MAX_SERVERS}.")
    configs = [
        _server(path, name, entry)
        for name, entry in servers.items()
        if entry.get("disabled") is not True
    ]
    return [config for config in configs if not config.disabled]


def _read_json(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(raw) > MAX_CONFIG_BYTES:
        raise SettingsError(f"{path} is over {MAX_CONFIG_BYTES:,} bytes, too large for a config.")
    text = decode_text(raw)
    for pattern in (_COMMENT, _TRAILING_COMMA):  # newlines stay, so an error names the right line
        text = pattern.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    try:
        document = json.loads(text.rstrip() or "{}")
    except json.JSONDecodeError as error:
        raise SettingsError(f"{path} is not JSON: {error.msg} on line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise SettingsError(f"{path} holds a number or nesting too large to read.") from None
    if not isinstance(document, dict):
        raise SettingsError(f'{path} must hold an object with the key "mcpServers".')
    return document


def _server(path: Path | str, name: str, entry: dict[str, Any]) -> ServerConfig:
    given = {key: value for key, value in entry.items() if value is not None}
    label = one_line(name, 60)
    try:
        config = ServerConfig.model_validate(
            {"transport": given.get("type", ""), **given, "name": label}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, (label, *problem["loc"])))
        message = problem["msg"].removeprefix("Value error, ")
        raise SettingsError(f"In {path}, correct {where}: {message}.") from None
    _register_secrets(config)
    return config


def _register_secrets(config: ServerConfig) -> None:
    """By name, where values may be ordinary: masking `production` would garble every report."""
    for name, value in config.headers.items():
        if name.lower() not in _PLAIN_HEADERS:
            register_secret(value)
            register_secret(value.rpartition(" ")[2])  # without `Bearer`
    url = urlsplit(config.url or "")
    register_secret(url.password)
    flags = [
        (flag.partition("=")[0], flag.partition("=")[2] or following)
        for flag, following in zip(config.args, [*config.args[1:], ""], strict=False)
        if flag.startswith("-")
    ]
    for name, value in (*config.env.items(), *parse_qsl(url.query), *flags):
        if _SECRET_NAME.search(name):
            register_secret(value)
