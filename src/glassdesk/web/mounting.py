"""Adds the web app to the server. NiceGUI is one per process, so this happens once."""

import hashlib
import importlib
import pkgutil
from functools import partial

from fastapi import FastAPI, Response
from fastapi.middleware.gzip import GZipMiddleware
from nicegui import app as nicegui_app
from nicegui import ui
from starlette.routing import Match, Mount
from starlette.types import Scope

from glassdesk.api.credentials import Access
from glassdesk.api.gate import SIGN_IN
from glassdesk.web import pages
from glassdesk.web.assets import LOGO, styles
from glassdesk.web.kit import serving
from glassdesk.web.kit.frame import not_found
from glassdesk.web.sign_in import SIGN_OUT, sign_in_routes

# By method: any other would fall through to the "Not found" page, which shows the desk's state.
WEB_DOORS = dict.fromkeys((f"GET {SIGN_IN}", f"POST {SIGN_IN}", f"POST {SIGN_OUT}"), Access.ANYONE)
_RECONNECT_SECONDS = 30  # a phone that changes network keeps what was typed


class _Pages(Mount):
    """Leaves unknown routes under /api/ to be answered in JSON."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return (Match.NONE, {}) if scope["path"].startswith("/api/") else super().matches(scope)


def mount_web(api: FastAPI, served: serving.Served) -> None:
    serving.serve(served)
    api.include_router(sign_in_routes(api.state.credentials))
    for module in pkgutil.iter_modules(pages.__path__):
        importlib.import_module(f"{pages.__name__}.{module.name}")
    _add_styles()
    for field in (ui.input, ui.number, ui.select, ui.textarea):
        field.default_props("outlined dense")
    ui.select.default_props("options-dense")
    for control in (ui.checkbox, ui.switch, ui.radio):
        control.default_props("dense")
    ui.tabs.default_props("dense no-caps align=left")
    ui.toggle.default_props("unelevated no-caps")
    ui.run_with(
        api,
        root=not_found,
        title="glassdesk",
        favicon=LOGO,
        tailwind=False,  # it compiles in the browser, on every page load
        binding_refresh_interval=0.25,
        reconnect_timeout=_RECONNECT_SECONDS,
        gzip_middleware_factory=partial(GZipMiddleware, compresslevel=1),
        show_welcome_message=False,
    )
    api.router.routes[-1] = _Pages("/", nicegui_app)


def _add_styles() -> None:
    sheet = styles()
    path = f"/styles-{hashlib.sha256(sheet.encode()).hexdigest()[:12]}.css"
    forever = {"Cache-Control": "private, max-age=31536000, immutable"}

    @nicegui_app.get(path)
    async def style_sheet() -> Response:
        return Response(sheet, headers=forever, media_type="text/css")

    ui.add_head_html(f'<link rel="stylesheet" href="{path}">', shared=True)
