"""An MCP server for any list of tools. It keeps no state: that lives in the store."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import anyio.to_thread
import mcp_types as types
from mcp import MCPError
from mcp.server import Server

from glassdesk import __version__
from glassdesk.core.envelope import Envelope, failure
from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.mcp_server.listing import listed
from glassdesk.mcp_server.prompts import instructions_for, prompts_for
from glassdesk.tools import research
from glassdesk.tools.definition import Tool, ToolContext

CALLER = "mcp"
MAX_ARGUMENT_CHARACTERS = 500_000
log = logging.getLogger(__name__)


def build_server(
    tools: Sequence[Tool], context: Callable[[], ToolContext], instructions: str | None = None
) -> Server[Any]:
    """`context` is called once for each tool call, in a worker thread."""
    handlers = _Handlers(tools, context)
    return Server(
        "glassdesk",
        version=__version__,
        instructions=instructions or instructions_for(handlers.tools),
        get_tool_input_schema=handlers.input_schema,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )


class _Handlers:
    def __init__(self, tools: Sequence[Tool], context: Callable[[], ToolContext]) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self._prompts = prompts_for(self.tools)
        self._context = context

    @cached_property
    def _listing(self) -> list[types.Tool]:
        return [listed(tool) for tool in self.tools.values()]

    def input_schema(self, name: str) -> Mapping[str, Any] | None:
        return self.tools[name].input_schema if name in self.tools else None

    async def list_tools(self, _request: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._listing)

    async def call_tool(
        self, _request: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return _result(
            await anyio.to_thread.run_sync(self._answer, params.name, params.arguments or {})
        )

    async def list_prompts(self, _request: object, _params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(
            prompts=[
                types.Prompt(
                    name=prompt.name,
                    title=prompt.title,
                    description=prompt.description,
                    arguments=[
                        types.PromptArgument(name=name, description=meaning, required=True)
                        for name, meaning in prompt.arguments.items()
                    ],
                )
                for prompt in self._prompts.values()
            ]
        )

    async def get_prompt(
        self, _request: object, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        prompt = self._prompts.get(params.name)
        if prompt is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no prompt {params.name[:80]!r}.")
        try:
            text = prompt.text(params.arguments or {}, self.tools)
        except InvalidRequest as error:
            raise MCPError(types.INVALID_PARAMS, error.message) from None
        message = types.PromptMessage(role="user", content=types.TextContent(text=text))
        return types.GetPromptResult(description=prompt.description, messages=[message])

    def _answer(self, name: str, arguments: dict[str, Any]) -> Envelope:
        try:
            tool = self._tool(name)
            _check_size(arguments)
            return tool.call(self._context_for(tool), arguments)
        except GlassdeskError as error:
            return failure(error)
        except Exception as error:
            log.exception("Could not call %s", name)
            return failure(GlassdeskError(f"{name} failed: {type(error).__name__}: {error}"))

    def _context_for(self, tool: Tool) -> ToolContext:
        """An analysis must not show the account to a client that has no tool to read it."""
        if tool.group == research.GROUP and "get_portfolio" not in self.tools:
            return replace(self._context(), open_desk=None)
        return self._context()

    def _tool(self, name: str) -> Tool:
        if name not in self.tools:
            similar = get_close_matches(name[:80], self.tools)
            hint = f"Did you mean {' or '.join(similar)}?" if similar else "See tools/list."
            raise InvalidRequest(
                f"This server has no tool {name[:80]!r}. {hint}", {"candidates": similar}
            )
        return self.tools[name]


def _check_size(arguments: dict[str, Any]) -> None:
    if len(json.dumps(arguments, ensure_ascii=False)) > MAX_ARGUMENT_CHARACTERS:
        raise InvalidRequest(f"The arguments are over {MAX_ARGUMENT_CHARACTERS:,} characters.")


def _result(envelope: Envelope) -> types.CallToolResult:
    written = json.dumps(envelope, ensure_ascii=False, separators=(",", ":"))
    text = written.encode("utf-8", "replace").decode()  # a lone surrogate would end the connection
    return types.CallToolResult(
        content=[types.TextContent(text=text)],
        structured_content=envelope if text == written else json.loads(text),
        is_error=not envelope["ok"],
    )
