"""Puts the routes and `/mcp` behind the gate."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import APIRouter, FastAPI
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route

from glassdesk import __version__
from glassdesk.api.answers import answer_failures_in_envelope
from glassdesk.api.body_limit import BodyLimit
from glassdesk.api.credentials import Access, Credentials
from glassdesk.api.gate import BrowserRules, SiteCheck, TokenCheck
from glassdesk.wiring.server import ServerSettings

_MCP_PATHS = ("/mcp", "/mcp/")
DOORS = {
    "GET /api/health": Access.ANYONE,
    "GET /openapi.json": Access.ANYONE,
    **dict.fromkeys(_MCP_PATHS, Access.AGENT),
}


def build_api(
    settings: ServerSettings,
    mcp: Server[Any],
    routers: Sequence[APIRouter] = (),
    doors: Mapping[str, Access] = DOORS,
) -> FastAPI:
    """Any route that `doors` does not name, now or added later, is the operator's alone."""
    # Without sessions, a client carries on across a restart of the server.
    sessions = StreamableHTTPSessionManager(mcp, stateless=True, json_response=True)
    credentials = Credentials(settings)
    api = FastAPI(
        title="glassdesk",
        version=__version__,
        docs_url=None,  # both pages load scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lambda _: sessions.run(),
        middleware=[
            Middleware(BrowserRules),
            Middleware(SiteCheck, settings),
            Middleware(
                CORSMiddleware,
                allow_origins=sorted(settings.origins),
                allow_methods=["*"],
                allow_headers=["*"],
            ),
            Middleware(TokenCheck, settings, doors, credentials),
            Middleware(BodyLimit),
        ],
    )
    api.state.credentials = credentials
    answer_failures_in_envelope(api)
    api.router.routes.extend(Route(path, StreamableHTTPASGIApp(sessions)) for path in _MCP_PATHS)
    for router in routers:
        api.include_router(router)
    return api
