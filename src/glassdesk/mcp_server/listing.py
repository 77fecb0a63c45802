"""How a tool is described to an MCP client."""

from typing import Any

import mcp_types as types

from glassdesk.tools.definition import Tool

# These leave the account alone, but are more than a reading.
OTHER_EFFECTS = {
    **dict.fromkeys(("create_chart", "create_comparison", "save_report"), "Writes a file"),
    "start_research": "Starts a run",
    **dict.fromkeys(("cancel_research", "submit_report"), "Changes a run"),
}
# A tool that trades counts as destructive and unsafe to repeat unless it is named here.
_ONLY_ADDS = {"deposit_paper_funds"}
_SAFE_TO_REPEAT = {"reset_paper_wallet", "cancel_research", "create_chart", "create_comparison"}
# Every other tool may reach a vendor, if only to value a position.
_STORE_ONLY = {"get_orders", "reset_paper_wallet", "cancel_research", "save_report"}

_ERROR = {
    "type": "object",
    "properties": {
        "code": {"type": "string"},
        "message": {"type": "string"},
        "data": {"type": "object"},
    },
    "required": ["code", "message", "data"],
}


def listed(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.name.replace("_", " ").capitalize(),
        description=" ".join(tool.description.split()),
        input_schema=tool.input_schema,
        output_schema=envelope_schema(tool.data_schema),
        annotations=annotations(tool),
    )


def annotations(tool: Tool) -> types.ToolAnnotations:
    trades = tool.effect == "trade"
    reads = not trades and tool.name not in OTHER_EFFECTS
    return types.ToolAnnotations(
        read_only_hint=reads,
        destructive_hint=trades and tool.name not in _ONLY_ADDS,
        idempotent_hint=reads or tool.name in _SAFE_TO_REPEAT,
        open_world_hint=tool.name not in _STORE_ONLY,
    )


def envelope_schema(data_schema: dict[str, Any]) -> dict[str, Any]:
    """Failures satisfy it too, because some clients check them against it."""
    data = dict(data_schema)
    definitions = {"$defs": data.pop("$defs")} if "$defs" in data else {}  # refs start at the root
    return {
        "type": "object",
        "properties": {"ok": {"type": "boolean"}, "data": data, "error": _ERROR},
        "required": ["ok"],
        "anyOf": [
            {"properties": {"ok": {"const": True}}, "required": ["data"]},
            {"properties": {"ok": {"const": False}}, "required": ["error"]},
        ],
        **definitions,
    }
