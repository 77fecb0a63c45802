"""The REST routes. They are plain functions, so FastAPI runs them in threads."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from glassdesk import __version__
from glassdesk.api.answers import answered, documented, failed
from glassdesk.app import App
from glassdesk.core.errors import GlassdeskError, StoreError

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


def trading_routes(app: App) -> APIRouter:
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
        try:
            desk = app.desk()
            if decision.approve and app.policy.live and not app.settings.text("API_OPERATOR_TOKEN"):
                return failed(_needs_own_token(app, decision.request_id), 403)
            decide = desk.approve if decision.approve else desk.reject
            return answered(decide(decision.request_id, decision.confirm_token, OPERATOR))
        except GlassdeskError as error:
            if error.code in ("not_found", "invalid_token", StoreError.code):
                raise
            return failed(error, 409)

    return router


def _needs_own_token(app: App, request_id: str) -> GlassdeskError:
    """The token that `serve` prints may have been read by whatever started it."""
    error = GlassdeskError(
        "Approving a live order over HTTP needs API_OPERATOR_TOKEN. Set it and restart, or use "
        "`glassdesk approvals approve`.",
        {"mode": "live"},
        code="operator_token_required",
    )
    app.desk().log_refused_approval(request_id, OPERATOR, error)
    return error
