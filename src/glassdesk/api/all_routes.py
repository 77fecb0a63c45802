"""The routes of `glassdesk serve`, other than `/mcp` and the web app's pages."""

from fastapi import APIRouter

from glassdesk.api.a2a.routes import a2a_routes
from glassdesk.api.events import event_routes
from glassdesk.api.routes import health_routes, trading_routes
from glassdesk.api.runs import run_routes
from glassdesk.app import App
from glassdesk.wiring.server import ServerSettings


def all_routes(app: App, settings: ServerSettings) -> list[APIRouter]:
    return [
        health_routes(app),
        trading_routes(app, settings),
        run_routes(app),
        event_routes(app),
        a2a_routes(app, settings),
    ]
