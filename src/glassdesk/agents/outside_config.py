"""Reads `mcp_config.json`, as people write it and as other MCP clients save it."""

import re
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from glassdesk.agents.json_file import read_json_object
from glassdesk.core.errors import SettingsError
from glassdesk.core.secrets import register_secret
from glassdesk.core.text import one_line

MAX_SERVERS = 50
MAX_ITEMS = 200  # of a server's arguments, of its variables, and of its headers
_SECRET_NAME = re.compile("key|token|secret|passw|auth|credential|cookie|signature", re.I)
_PLAIN_HEADERS = ("accept", "accept-encoding", "accept-language", "content-type", "user-agent")
_TRANSPORTS = ("", "stdio", "http", "streamablehttp")


class ServerConfig(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    name: str
    command: str | None = None
    args: list[str] = Field([], repr=False, max_length=MAX_ITEMS)
    env: dict[str, str] = Field({}, repr=False, max_length=MAX_ITEMS)
    cwd: str | None = None
    url: str | None = Field(None, repr=False, max_length=8000)
    headers: dict[str, str] = Field({}, repr=False, max_length=MAX_ITEMS)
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
    document = read_json_object(Path(path), "mcpServers", SettingsError)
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
    sent = [value for name, value in config.headers.items() if name.lower() not in _PLAIN_HEADERS]
    register_secret(*sent, *(value.rpartition(" ")[2] for value in sent))  # without `Bearer`
    url = urlsplit(config.url or "")
    register_secret(url.password)
    flags = [
        (flag.partition("=")[0], flag.partition("=")[2] or following)
        for flag, following in zip(config.args, [*config.args[1:], ""], strict=False)
        if flag.startswith("-")
    ]
    named = (*config.env.items(), *parse_qsl(url.query), *flags)
    register_secret(*(value for name, value in named if _SECRET_NAME.search(name)))
