"""The protocol's errors, for every dialect. The SDK is not imported here."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from starlette.responses import Response

from glassdesk.core.envelope import failure
from glassdesk.core.errors import AmbiguousSymbol, GlassdeskError, InvalidRequest, UnknownSymbol

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
TASK_NOT_FOUND = -32001
TASK_NOT_CANCELABLE = -32002
UNSUPPORTED_OPERATION = -32004
CONTENT_TYPE_NOT_SUPPORTED = -32005
_CALLERS_FAULTS = (InvalidRequest, UnknownSymbol, AmbiguousSymbol)
log = logging.getLogger(__name__)


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data


@contextmanager
def as_rpc_errors() -> Iterator[None]:
    """`data.code` keeps the code that the command line and the tools give."""
    try:
        yield
    except RpcError:
        raise
    except GlassdeskError as error:
        shown = failure(error)["error"]
        code = INVALID_PARAMS if isinstance(error, _CALLERS_FAULTS) else INTERNAL_ERROR
        raise RpcError(code, shown["message"], shown["data"] | {"code": error.code}) from error
    except Exception as fault:
        log.exception("An A2A request failed")
        text = "This is a fault in glassdesk. The server's log shows where."
        raise RpcError(INTERNAL_ERROR, text) from fault


def reply(request_id: object, **outcome: object) -> Response:
    """Status 200 for an error too: A2A clients read no body under another status."""
    answer = {"jsonrpc": "2.0", "id": request_id, **outcome}
    return Response(json.dumps(answer), media_type="application/json")


def refusal(error: RpcError, request_id: object = None) -> Response:
    details = {"data": error.data} if error.data else {}
    return reply(request_id, error={"code": error.code, "message": error.message, **details})


def too_large(limit: int) -> Response:
    return refusal(RpcError(INVALID_REQUEST, f"The request is over {limit:,} bytes."))
