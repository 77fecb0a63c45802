"""The A2A endpoint, its cards and `/health`. The SDK is loaded by the first request for it."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from glassdesk import __version__
from glassdesk.api.a2a import calls
from glassdesk.api.a2a.errors import RpcError, as_rpc_errors, refusal, reply
from glassdesk.api.credentials import Access
from glassdesk.app import App
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.threads import in_thread
from glassdesk.wiring.server import ServerSettings

if TYPE_CHECKING:
    from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher

    from glassdesk.api.a2a.tasks import Tasks

CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
A2A_DOORS = {
    "POST /": Access.AGENT,
    **{f"GET {path}": Access.ANYONE for path in (*CARD_PATHS, "/health")},
}


class _Endpoint:
    def __init__(self, app: App) -> None:
        self._app = app

    @cached_property
    def _tasks(self) -> "Tasks":
        from glassdesk.api.a2a.tasks import Tasks

        return Tasks(self._app)

    @cached_property
    def _sdk(self) -> "JsonRpcDispatcher":
        from glassdesk.api.a2a.handler import dispatcher

        return dispatcher(self._tasks)

    async def handle(self, request: Request) -> Response:
        from glassdesk.api.a2a import early

        request_id = None
        try:
            with as_rpc_errors():
                call = calls.parse(await request.body())
                request_id = call.get("id")
                calls.check(call)
                method, params = call["method"], call.get("params", {})
                if not early.speaks_it(method, params):
                    return await self._sdk.handle_requests(request)
                result = await in_thread(partial(early.answer, self._tasks, method, params))
        except RpcError as error:
            return refusal(error, request_id)
        return reply(request_id, result=result)


def a2a_routes(app: App, settings: ServerSettings) -> APIRouter:
    router = APIRouter(include_in_schema=False)  # the card describes them

    def card(request: Request) -> Response:
        from glassdesk.api.a2a.card import agent_card

        # The gate has checked the Host, and no setting knows the name that callers use.
        shown = agent_card(str(request.base_url), needs_token=settings.agents_need_token)
        return JSONResponse(shown)

    @router.get("/health")
    def health() -> Response:
        about = {"agent": "glassdesk", "version": __version__}
        try:
            app.view().data_version()
        except GlassdeskError as error:  # its message may hold paths, and anyone can ask
            return JSONResponse({"status": "unhealthy", "code": error.code, **about}, 503)
        return JSONResponse({"status": "healthy", **about})

    for path in CARD_PATHS:
        router.add_api_route(path, card)
    router.add_api_route("/", _Endpoint(app).handle, methods=["POST"])
    return router
