"""The client for any Chat Completions endpoint.

It posts the JSON itself. Pydantic AI and the OpenAI SDK take seconds to import, and the replies of
servers that are only roughly compatible need a lenient reader.
"""

import json
import math
import ssl
from collections.abc import Iterator
from typing import Any, TypeGuard

import httpx

from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.wire import (
    CallFailed,
    Completion,
    Exchange,
    Feature,
    Function,
    Invocation,
    Request,
    Unreachable,
)
from glassdesk.core.addresses import is_this_computer
from glassdesk.core.retry_after import retry_after

CONNECT_SECONDS = 4.0
MAX_REPLY_BYTES = 8_000_000
_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
FINISHES = {"length": "length", "max_tokens": "length", "content_filter": "refusal"}


def transport_options(base_url: str) -> dict[str, Any]:
    """Loading the certificates is slow, and a proxy cannot reach this machine's loopback."""
    if httpx.URL(base_url).scheme == "https":
        return {}
    return {
        "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        "trust_env": not is_this_computer(base_url),
    }


class ChatCompletions:
    def __init__(self, model: ModelChoice) -> None:
        self._model = model
        base, mark, query = model.base_url.partition("?")
        self._url = f"{base.rstrip('/')}/chat/completions{mark}{query}"
        headers = {"Content-Type": "application/json"}
        if model.api_key:
            headers["Authorization"] = f"Bearer {model.api_key}"
        self._http = httpx.AsyncClient(
            headers=headers,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            **transport_options(model.base_url),
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def complete(self, request: Request) -> Completion:
        response, text = await self._post(json.dumps(self._body(request)))
        if not response.is_success:
            raise CallFailed(text, response.status_code, retry_after(response.headers))
        try:
            return _completion(json.loads(text))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise CallFailed(text, response.status_code) from None

    async def _post(self, body: str) -> tuple[httpx.Response, str]:
        received = bytearray()
        try:
            async with self._http.stream("POST", self._url, content=body) as response:
                async for chunk in response.aiter_bytes():
                    received += chunk
                    if len(received) > MAX_REPLY_BYTES:
                        raise CallFailed(f"the reply is over {MAX_REPLY_BYTES:,} bytes")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Unreachable(str(error) or type(error).__name__) from None
        except httpx.HTTPError as error:
            raise CallFailed(str(error) or type(error).__name__) from None
        return response, received.decode("utf-8-sig", "replace")

    def _body(self, request: Request) -> dict[str, Any]:
        features, output = request.features, request.output
        body: dict[str, Any] = {"model": self._model.name, "messages": list(_messages(request))}
        if request.tools:
            body["tools"] = [_tool(tool) for tool in request.tools]
        if output and Feature.SCHEMA in features:
            schema = {"name": output.name, "schema": output.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if output and Feature.OUTPUT_TOOL in features:
            body["tools"] = [_tool(output)]
        if output and Feature.TOOL_CHOICE in features:
            body["tool_choice"] = {"type": "function", "function": {"name": output.name}}
        if Feature.TEMPERATURE in features:
            body["temperature"] = self._model.temperature
        for limit in features & {Feature.MAX_TOKENS, Feature.MAX_COMPLETION_TOKENS}:
            body[limit.value] = request.max_tokens
        return body


def _tool(function: Function) -> dict[str, Any]:
    described = {"name": function.name, "description": function.description}
    return {"type": "function", "function": {**described, "parameters": function.schema}}


def _messages(request: Request) -> Iterator[dict[str, Any]]:
    blocks = list(request.blocks)
    if Feature.SYSTEM in request.features:
        yield {"role": "system", "content": request.system}
    elif request.system:
        blocks.insert(0, request.system)
    yield {"role": "user", "content": "\n\n".join(blocks)}
    for exchange in request.history:
        yield _assistant_message(exchange, Feature.REASONING in request.features)
        for call, result in zip(exchange.completion.invocations, exchange.results, strict=True):
            yield {"role": "tool", "tool_call_id": call.id, "content": result}
        if exchange.remark:
            yield {"role": "user", "content": exchange.remark}


def _assistant_message(exchange: Exchange, with_reasoning: bool) -> dict[str, Any]:
    completion, echo = exchange.completion, exchange.completion.echo or {}
    message: dict[str, Any] = {"role": "assistant", "content": completion.text}
    if with_reasoning:
        message |= {name: echo[name] for name in _REASONING_FIELDS if name in echo}
    if completion.invocations:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
                **echo.get("signatures", {}).get(call.id, {}),
            }
            for call in completion.invocations
        ]
    return message


def _completion(document: dict[str, Any]) -> Completion:
    choice = document["choices"][0]
    if choice.get("error") or choice.get("finish_reason") == "error":
        raise ValueError("the provider failed part of the way through")
    message, usage = choice["message"], document.get("usage") or {}
    calls = message.get("tool_calls") or []
    echo = {name: message[name] for name in _REASONING_FIELDS if message.get(name) is not None}
    # Gemini's compatible endpoint signs each call, and refuses a history without the signatures.
    if signed := [call for call in calls if call.get("extra_content") and call.get("id")]:
        echo["signatures"] = {c["id"]: {"extra_content": c["extra_content"]} for c in signed}
    refusal, cost = message.get("refusal"), usage.get("cost")
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return Completion(
        text=str(refusal) if refusal else _text(message.get("content")),
        invocations=[_invocation(call) for call in calls],
        finish="refusal" if refusal else FINISHES.get(choice.get("finish_reason"), "stop"),
        echo=echo or None,
        input_tokens=_count(usage.get("prompt_tokens")),
        output_tokens=_count(usage.get("completion_tokens")),
        cached_tokens=_count(cached or usage.get("prompt_cache_hit_tokens")),
        cost_usd=float(cost) if _is_amount(cost) else None,
    )


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return json.dumps(content) if isinstance(content, dict) else str(content or "")


def _invocation(call: dict[str, Any]) -> Invocation:
    function = call.get("function") or {}
    arguments = function.get("arguments") or "{}"
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return Invocation(str(call.get("id") or ""), str(function.get("name") or "unnamed"), written)


def _is_amount(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and 0 <= value < math.inf


def _count(value: Any) -> int:
    return int(value) if _is_amount(value) else 0
