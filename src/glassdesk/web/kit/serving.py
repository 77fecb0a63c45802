"""The App behind the pages."""

from collections.abc import Callable
from dataclasses import dataclass

from glassdesk.app import App
from glassdesk.settings import Settings
from glassdesk.wiring.server import ServerSettings

OPERATOR = "operator (web)"


@dataclass(frozen=True)
class Served:
    app: App
    server: ServerSettings  # as at the start: tokens and origins change only with a restart
    read_settings: Callable[[], Settings]


_served: Served


def serve(served: Served) -> None:
    global _served
    _served = served


def current_app() -> App:
    return _served.app


def current_server() -> ServerSettings:
    return _served.server


def reload_app() -> None:
    """Reads the settings again, for the pages, REST, MCP and runs that start from now on."""
    _served.app.reload(_served.read_settings())
