"""Reads the JSON-RPC envelope, which is the same in every dialect."""

import json
import math
from typing import Any

from glassdesk.api.a2a.errors import INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR, RpcError
from glassdesk.core.nesting import is_deeper_than

MAX_DEPTH = 32
_MEMBERS = {"jsonrpc", "id", "method", "params"}


def parse(body: bytes) -> dict[str, Any]:
    try:
        call = json.loads(body, parse_constant=_finite, parse_float=_finite)
        if is_deeper_than(call, MAX_DEPTH):
            raise ValueError(f"it is nested over {MAX_DEPTH} deep")
        json.dumps(call, ensure_ascii=False).encode()  # half of a surrogate pair is no text
    except (ValueError, RecursionError) as error:
        raise RpcError(
            PARSE_ERROR, f"The request is not readable JSON: {str(error)[:200]}."
        ) from None
    if not isinstance(call, dict):
        raise RpcError(INVALID_REQUEST, "Send one JSON-RPC request as an object, and no batch.")
    if type(call.get("id")) not in (str, int, type(None)):
        raise RpcError(INVALID_REQUEST, "`id` must be a string or a whole number.")
    return call


def check(call: dict[str, Any]) -> None:
    if call.get("jsonrpc") != "2.0":
        raise RpcError(INVALID_REQUEST, '`jsonrpc` must be "2.0".')
    if not isinstance(call.get("method"), str):
        raise RpcError(INVALID_REQUEST, "`method` must be a string, such as message/send.")
    if extra := sorted(call.keys() - _MEMBERS):
        raise RpcError(INVALID_REQUEST, f"A request has no member {extra[0][:40]!r}.")
    if not isinstance(call.get("params", {}), dict):
        raise RpcError(INVALID_PARAMS, "`params` must be an object.")


def _finite(spelled: str) -> float:
    if not math.isfinite(number := float(spelled)):
        raise ValueError(f"{spelled[:20]} is not a finite number")
    return number
