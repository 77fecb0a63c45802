"""The catalogue's tools, as the runner hands them to a model."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from glassdesk.agents.turns import AgentTool
from glassdesk.core.envelope import Envelope
from glassdesk.tools.definition import Tool, ToolContext


def catalogue_tools(tools: Sequence[Tool], context: ToolContext) -> list[AgentTool]:
    return [_bound(tool, context) for tool in tools]


def _bound(tool: Tool, context: ToolContext) -> AgentTool:
    async def call(arguments: Mapping[str, Any], _key: str) -> Envelope:
        return await asyncio.to_thread(tool.call, context, arguments)

    return AgentTool(tool.name, tool.description, tool.input_schema, call)
