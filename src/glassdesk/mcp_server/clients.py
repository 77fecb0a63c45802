"""The configuration that each MCP client needs to reach glassdesk. It never holds a secret."""

import shutil
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glassdesk.core.errors import UsageError


@dataclass(frozen=True)
class Client:
    where: str
    names_stdio: bool
    http_type: str | None = None
    token: str | None = None  # how its file refers to the agent token; None if it takes no URL


CLIENTS = {
    "claude-desktop": Client(
        "claude_desktop_config.json (Settings > Developer > Edit Config), then restart the app",
        names_stdio=False,
    ),
    "claude-code": Client(
        ".mcp.json in your project", names_stdio=True, http_type="http", token="${API_AGENT_TOKEN}"
    ),
    "cursor": Client(
        "~/.cursor/mcp.json, or .cursor/mcp.json in your project",
        names_stdio=True,
        token="${env:API_AGENT_TOKEN}",
    ),
    "agent-zero": Client(
        "Settings > MCP/A2A > External MCP Servers",
        names_stdio=False,
        http_type="streamable-http",  # without it, a URL is taken for the older SSE transport
        token="YOUR_API_AGENT_TOKEN",
    ),
}


def find_client(name: str) -> Client:
    client = CLIENTS.get("-".join(name.lower().replace("_", " ").split()))
    if client is None:
        raise UsageError(f"There is no client {name[:40]!r}. Choose from {', '.join(CLIENTS)}.")
    return client


def own_command() -> list[str]:
    """This installation, by absolute path: a client's PATH is not the user's."""
    script = shutil.which("glassdesk", path=sysconfig.get_path("scripts"))
    return [str(Path(script).absolute())] if script else [sys.executable, "-P", "-m", "glassdesk"]


def local_config(client: Client, command: Sequence[str], home: str) -> dict[str, Any]:
    kind = {"type": "stdio"} if client.names_stdio else {}
    start = {"command": command[0], "args": list(command[1:]), "env": {"GLASSDESK_HOME": home}}
    return {"mcpServers": {"glassdesk": kind | start}}


def remote_config(client: Client, url: str) -> dict[str, Any]:
    if client.token is None:
        raise UsageError("This client's file can only start a local server. Leave out --url.")
    if not url.startswith(("http://", "https://")) or len(url) > 2000:
        raise UsageError("--url must be an address such as http://127.0.0.1:8000/mcp.")
    kind = {"type": client.http_type} if client.http_type else {}
    reach = {"url": url, "headers": {"Authorization": f"Bearer {client.token}"}}
    return {"mcpServers": {"glassdesk": kind | reach}}
