"""The catalogue's tools, as the runner hands them to a model."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from glassdesk.agents.turns import AgentTool
from glassdesk.core.envelope import Envelope
from glassdesk.core.errors import StoreError, StoreUnavailable
from glassdesk.store.fence import RunTaken
from glassdesk.tools.definition import Tool, ToolContext

_STORE_FAILURES = {each.code: each for each in (StoreError, StoreUnavailable, RunTaken)}


def catalogue_tools(tools: Sequence[Tool], context: ToolContext) -> list[AgentTool]:
    return [_bound(tool, context) for tool in tools]


def unless_store_failed(answer: Envelope) -> Envelope:
    """The store's failure ends the run, to be resumed. As an answer it would be kept for good."""
    if not answer["ok"] and (failed := _STORE_FAILURES.get(answer["error"]["code"])):
        raise failed(answer["error"]["message"])
    return answer


def _bound(tool: Tool, context: ToolContext) -> AgentTool:
    async def call(arguments: Mapping[str, Any], _key: str) -> Envelope:
        return unless_store_failed(await asyncio.to_thread(tool.call, context, arguments))

    return AgentTool(tool.name, tool.description, tool.input_schema, call)
