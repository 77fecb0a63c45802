"""The REST routes. They are plain functions, so FastAPI runs them in threads."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from glassdesk import __version__
from glassdesk.api.answers import answered, documented, failed
from glassdesk.app import App
from glassdesk.core.errors import GlassdeskError, StoreError
from glassdesk.wiring.server import ServerSettings

OPERATOR = "operator (rest)"
_DECISION_FAILURES = {
    403: "Wrong confirm_token, or a live order without API_OPERATOR_TOKEN",
    404: "Unknown request_id",
    409: "Refused by the guard, expired or already decided",
    422: "Malformed request",
}


class Decision(BaseModel):
    model_config = ConfigDict(strict=True)

    request_id: Annotated[str, Field(max_length=200)]
    confirm_token: Annotated[str, Field(max_length=200)]
    approve: bool


def operator_router() -> APIRouter:
    """Tells OpenAPI about the token. The gate is what checks it."""
    bearer = HTTPBearer(scheme_name="operator", auto_error=False)
    responses = documented({401: "The operator's token is missing or wrong"})
    return APIRouter(prefix="/api", dependencies=[Depends(bearer)], responses=responses)


def health_routes(app: App) -> APIRouter:
    router = APIRouter(prefix="/api", responses=documented({503: "The desk cannot be opened"}))

    @router.get("/health")
    def health() -> Response:
        """The version, the mode and whether trading is halted. It needs no token."""
        try:
            status = app.desk().status()
        except GlassdeskError as error:  # its message may hold paths, and anyone can ask
            text = "The desk cannot be opened. `glassdesk account` says why."
            return failed(GlassdeskError(text, code=error.code), 503)
        shown = {name: status[name] for name in ("mode", "halted")}
        return answered({"status": "ok", "version": __version__, **shown})

    return router


def trading_routes(app: App, server: ServerSettings) -> APIRouter:
    router = operator_router()

    @router.get("/portfolio")
    def portfolio(broker: str | None = None) -> Response:
        """Cash, equity, positions and limits, as `get_portfolio` gives them, or one broker's."""
        return answered(app.portfolio(broker))

    @router.get("/pending-approvals")
    def pending_approvals() -> Response:
        """The orders that wait for a person, under `pending`, without their tokens."""
        return answered({"pending": app.desk().pending()})

    @router.post("/approve-trade", responses=documented(_DECISION_FAILURES))
    def approve_trade(decision: Decision) -> Response:
        """Approve or reject a waiting order. The guard runs again on fresh prices."""
        request_id, token = decision.request_id, decision.confirm_token
        try:
            order = decide(app, server, request_id, token, OPERATOR, approve=decision.approve)
            return answered(order)
        except GlassdeskError as error:
            if error.code in ("not_found", "invalid_token", StoreError.code):
                raise
            return failed(error, 403 if error.code == "operator_token_required" else 409)

    return router


def decide(
    app: App, server: ServerSettings, request_id: str, token: str | None, by: str, *, approve: bool
) -> dict[str, Any]:
    """The token that `serve` prints may have been read by whatever started it."""
    desk = app.desk()
    if not approve:
        return desk.reject(request_id, token, by)
    if app.policy.live and server.token_is_generated:
        error = GlassdeskError(
            "Approving a live order over HTTP needs API_OPERATOR_TOKEN. Set it and restart, or use "
            "`glassdesk approvals approve`.",
            {"mode": "live"},
            code="operator_token_required",
        )
        desk.log_refused_approval(request_id, by, error)
        raise error
    return desk.approve(request_id, token, by)
