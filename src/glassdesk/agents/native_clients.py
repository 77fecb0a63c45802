"""Anthropic and Google, in their own protocols, through Pydantic AI."""

import json
from collections.abc import Iterator
from typing import Any, cast

import httpx2
from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from glassdesk.agents.chat_completions import (
    CONNECT_SECONDS,
    FINISHES,
    MAX_REPLY_BYTES,
    transport_options,
)
from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.wire import (
    CallFailed,
    Completion,
    Feature,
    Function,
    Invocation,
    Request,
    Unreachable,
)
from glassdesk.core.bounded import UNCOMPRESSED, TooLong, bound

_CACHE_POINTS = 3  # Anthropic allows four, and the end of a tool conversation takes one


class NativeClient:
    def __init__(self, model: ModelChoice) -> None:
        self._choice = model
        # Longer than the runner's own limit, which words the failure.
        timeout = httpx2.Timeout(model.timeout + 10, connect=CONNECT_SECONDS)
        self._http = httpx2.AsyncClient(
            timeout=timeout,
            headers=UNCOMPRESSED,
            event_hooks={"response": [_limit]},
            **transport_options(model.base_url),
        )
        self._model = _build_model(model, self._http)

    async def close(self) -> None:
        await self._http.aclose()

    async def complete(self, request: Request) -> Completion:
        if Feature.SCHEMA in request.features and not self._model.profile.get(
            "supports_json_schema_output"
        ):
            raise CallFailed("this model does not support structured output", 400)
        try:
            response = await model_request(
                self._model,
                list(self._messages(request)),
                model_settings=self._settings(request),
                model_request_parameters=_parameters(request),
            )
        except Exception as error:  # the SDKs raise many types on a reply they cannot read
            raise _as_failure(error) from error
        return _completion(response)

    def _settings(self, request: Request) -> ModelSettings:
        settings: dict[str, Any] = {}
        if Feature.MAX_TOKENS in request.features:
            settings["max_tokens"] = request.max_tokens
        if Feature.TEMPERATURE in request.features:
            settings["temperature"] = self._choice.temperature
        if self._choice.provider == "anthropic" and request.tools:
            settings["anthropic_cache_messages"] = True
        return cast(ModelSettings, settings)

    def _messages(self, request: Request) -> Iterator[messages.ModelMessage]:
        content: list[messages.UserContent] = []
        for number, block in enumerate(request.blocks, start=1):
            content.append(block)
            near_end_of_shared = 0 <= request.shared_blocks - number < _CACHE_POINTS
            if self._choice.provider == "anthropic" and near_end_of_shared:
                content.append(messages.CachePoint())
        if Feature.SYSTEM in request.features:
            system = messages.SystemPromptPart(request.system)
            yield messages.ModelRequest([system, messages.UserPromptPart(content)])
        else:
            content = [request.system, *content] if request.system else content
            yield messages.ModelRequest([messages.UserPromptPart(content)])
        for exchange in request.history:
            yield _response(exchange.completion)
            calls = zip(exchange.completion.invocations, exchange.results, strict=True)
            results = [messages.ToolReturnPart(call.name, text, call.id) for call, text in calls]
            remarks = [messages.UserPromptPart(exchange.remark)] if exchange.remark else []
            yield messages.ModelRequest([*results, *remarks])


async def _limit(response: httpx2.Response) -> None:
    bound(response, MAX_REPLY_BYTES)


def _build_model(choice: ModelChoice, http: httpx2.AsyncClient) -> Model:
    key = choice.api_key or "none"
    if choice.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        sdk = AsyncAnthropic(api_key=key, base_url=choice.base_url, http_client=http, max_retries=0)
        return AnthropicModel(choice.name, provider=AnthropicProvider(anthropic_client=sdk))
    from google.genai.types import HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    once = HttpRetryOptions(attempts=1)
    provider = GoogleProvider(
        api_key=key, base_url=choice.base_url, http_client=http, retry_options=once
    )
    return GoogleModel(choice.name, provider=provider)


def _parameters(request: Request) -> ModelRequestParameters:
    output = request.output
    if output and Feature.SCHEMA in request.features:
        definition = OutputObjectDefinition(output.schema, output.name)
        return ModelRequestParameters(output_mode="native", output_object=definition)
    if output and Feature.OUTPUT_TOOL in request.features:
        return ModelRequestParameters(
            output_mode="tool",
            output_tools=[_definition(output)],
            allow_text_output=Feature.TOOL_CHOICE not in request.features,
        )
    return ModelRequestParameters(function_tools=[_definition(tool) for tool in request.tools])


def _definition(function: Function) -> ToolDefinition:
    return ToolDefinition(
        name=function.name, description=function.description, parameters_json_schema=function.schema
    )


def _response(completion: Completion) -> messages.ModelMessage:
    if completion.echo is None:
        said = [messages.TextPart(completion.text)] if completion.text else []
        asked = [messages.ToolCallPart(c.name, c.arguments, c.id) for c in completion.invocations]
        return messages.ModelResponse([*said, *asked])
    (response,) = messages.ModelMessagesTypeAdapter.validate_python(completion.echo)
    assert isinstance(response, messages.ModelResponse)
    calls = [part for part in response.parts if isinstance(part, messages.ToolCallPart)]
    for part, invocation in zip(calls, completion.invocations, strict=False):
        part.tool_call_id, part.args = invocation.id, invocation.arguments
    # The last calls of a cut-off reply may not have been run, and so have no result to follow.
    not_run = {id(part) for part in calls[len(completion.invocations) :]}
    response.parts = [part for part in response.parts if id(part) not in not_run]
    return response


def _completion(response: messages.ModelResponse) -> Completion:
    calls, usage = response.tool_calls, response.usage
    dump = messages.ModelMessagesTypeAdapter.dump_python
    return Completion(
        text="".join(p.content for p in response.parts if isinstance(p, messages.TextPart)),
        invocations=[Invocation(c.tool_call_id, c.tool_name, c.args_as_json_str()) for c in calls],
        finish=FINISHES.get(response.finish_reason or "", "stop"),
        # Both providers sign their reasoning, and want it back with the results of the calls.
        echo=dump([response], mode="json") if calls else None,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cached_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )


def _as_failure(error: Exception) -> CallFailed:
    if isinstance(error, exceptions.ModelHTTPError):
        text = error.body if isinstance(error.body, str) else json.dumps(error.body, default=str)
        return CallFailed(text, error.status_code, error.retry_after)
    if isinstance(error, exceptions.UserError | exceptions.ContentFilterError):
        return CallFailed(str(error), 400)
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, TooLong):
            return CallFailed(str(cause))
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Unreachable(str(cause) or type(cause).__name__)
        cause = cause.__cause__
    return CallFailed(f"{type(error).__name__}: {error}")
