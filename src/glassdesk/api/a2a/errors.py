"""JSON-RPC errors that are sent before a request reaches the SDK, which is not imported here."""

import json

from starlette.responses import Response

PARSE_ERROR = -32700
INVALID_REQUEST = -32600


def refusal(code: int, message: str, request_id: object = None, status: int = 200) -> Response:
    answer = {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}
    return Response(json.dumps(answer), status, media_type="application/json")


def too_large(limit: int) -> Response:
    """Status 200, as for every other error: A2A clients read no body under another status."""
    return refusal(INVALID_REQUEST, f"The request is over {limit:,} bytes.")
