"""The envelope over HTTP, for answers and for every kind of failure."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from glassdesk.core.envelope import Envelope, failure, success
from glassdesk.core.errors import GlassdeskError, InvalidRequest

_STATUS_BY_CODE = {
    "invalid_request": 422,
    "invalid_token": 403,
    "not_found": 404,
    "rate_limited": 429,
    "internal_error": 500,
    "invalid_setting": 503,
    "store_error": 503,
}
_REFUSED = 409
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Success(BaseModel):
    ok: Literal[True]
    data: dict[str, Any]


class Error(BaseModel):
    code: str
    message: str
    data: dict[str, Any]


class Failure(BaseModel):
    ok: Literal[False]
    error: Error


def documented(failures: Mapping[int, str]) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, for OpenAPI."""
    described = {code: {"model": Failure, "description": text} for code, text in failures.items()}
    return {200: {"model": Success}, **described}  # type: ignore[dict-item]


def answered(data: object) -> Response:
    return _response(success(data), 200)


def failed(
    error: GlassdeskError, status: int | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    return _response(failure(error), status or _STATUS_BY_CODE.get(error.code, _REFUSED), headers)


def _response(
    envelope: Envelope, status: int, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(
        json.dumps(envelope), status, _HEADERS | {**(headers or {})}, "application/json"
    )


def answer_failures_in_envelope(api: FastAPI) -> None:
    @api.exception_handler(GlassdeskError)
    async def ours(_: Request, error: GlassdeskError) -> Response:
        return failed(error)

    @api.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        problems = {".".join(map(str, p["loc"]))[:60]: p["msg"] for p in error.errors()[:10]}
        listed = "; ".join(f"{name}: {text}" for name, text in problems.items())
        advice = "Send application/json, as /openapi.json describes."
        return failed(InvalidRequest(f"{listed}. {advice}", {"fields": problems}))

    @api.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> Response:
        code = "not_found" if error.status_code == 404 else "invalid_request"
        reason = GlassdeskError(f"{error.detail}. /openapi.json lists the routes.", code=code)
        return failed(reason, error.status_code, error.headers)

    @api.exception_handler(Exception)
    async def unexpected(_: Request, error: Exception) -> Response:
        return failed(GlassdeskError("This is a fault in glassdesk. The server's log shows where."))
