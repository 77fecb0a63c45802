"""Turns and tools for the runner's tests."""

import socket
from typing import Literal

from pydantic import BaseModel, Field

from glassdesk.agents.turns import AgentTool, Section, Turn
from glassdesk.core.envelope import success

BUY = {"action": "buy", "confidence": 0.7}
SYMBOL = {"type": "object", "properties": {"symbol": {"type": "string"}}}


class Verdict(BaseModel):
    action: Literal["buy", "hold", "sell"]
    confidence: float = Field(ge=0, le=1)


def turn(**options):
    sections = options.pop("sections", [Section("The evidence."), Section("Your brief.")])
    return Turn("You work at a desk.", sections, **options)


def counting_tool(name="get_price", answer=lambda count: {"price": 201.7}, ends_turn=False):
    """A tool, and the list of the arguments and keys that it has been called with."""
    calls = []

    async def call(arguments, key):
        calls.append((arguments, key))
        return success(answer(len(calls)))

    return AgentTool(name, "A tool.", SYMBOL, call, ends_turn), calls


def closed_url():
    """A loopback port that was ours a moment ago."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"
