"""Writes the tools' reference page: `python -m glassdesk.mcp_server.reference docs/tools.md`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from glassdesk.mcp_server.listing import OTHER_EFFECTS, annotations
from glassdesk.tools.catalogue import select_tools
from glassdesk.tools.definition import Tool

COMMAND = "python -m glassdesk.mcp_server.reference docs/tools.md"
_OPENING = f"""# Tools

Generated from the catalogue by `{COMMAND}`.

Call a tool over [MCP](mcp.md) or with `glassdesk tool NAME --args JSON`. It answers
`{{"ok": true, "data": …}}` or `{{"ok": false, "error": {{"code", "message", "data"}}}}`.
A field marked `?` is not always there."""
_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "maxLength": "at most {} characters",
    "maxItems": "at most {} items",
}
Schema = dict[str, Any]


def reference_page(tools: Sequence[Tool]) -> str:
    groups: dict[str, list[Tool]] = {}
    for tool in tools:
        groups.setdefault(tool.group, []).append(tool)
    index = [
        (group, ", ".join(f"[`{tool.name}`](#{tool.name})" for tool in members))
        for group, members in groups.items()
    ]
    parts = [_OPENING, _table(("Group", "Tools"), index)]
    for group, members in groups.items():
        parts += [f"## {group.capitalize()}", *map(_section, members)]
    shapes = {name: s for tool in tools for name, s in tool.data_schema.get("$defs", {}).items()}
    parts += ["## Shapes", *(f"**{name}:** {_fields(shapes[name])}" for name in sorted(shapes))]
    return "\n\n".join(parts) + "\n"


def _section(tool: Tool) -> str:
    hints = annotations(tool)
    effect = OTHER_EFFECTS.get(
        tool.name, "Read-only" if hints.read_only_hint else "Changes the account"
    )
    effect += " (destructive)" if hints.destructive_hint else ""
    rows = [
        (f"`{name}`", _kind(schema), _default(name, tool.input_schema), _meaning(schema))
        for name, schema in tool.input_schema["properties"].items()
    ]
    arguments = _table(("Argument", "Type", "Default", "Notes"), rows) if rows else "No arguments."
    answer = f"{effect}. `data`: {_fields(tool.data_schema)}"
    return f"### {tool.name}\n\n{tool.description}\n\n{arguments}\n\n{answer}"


def _default(name: str, parent: Schema) -> str:
    if name in parent.get("required", ()):
        return "required"
    return f"`{json.dumps(parent['properties'][name].get('default'))}`"


def _meaning(schema: Schema) -> str:
    merged = schema.get("anyOf", [{}])[0] | schema
    bounds = ", ".join(text.format(merged[key]) for key, text in _BOUNDS.items() if key in merged)
    return ". ".join(filter(None, (schema.get("description"), bounds.capitalize())))


def _fields(schema: Schema) -> str:
    if "properties" not in schema:
        return f"{_kind(schema)}."
    fields = [
        f"`{name}{'' if name in schema.get('required', ()) else '?'}` ({_kind(inner)})"
        for name, inner in schema["properties"].items()
    ]
    return f"{', '.join(fields)}."


def _kind(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    if schema.get("items"):
        return f"list of {_kind(schema['items'])}"
    if isinstance(schema.get("additionalProperties"), dict):
        return f"{_kind(schema['additionalProperties'])} by name"
    kind = schema.get("format") or schema.get("type", "any")
    return kind if isinstance(kind, str) else " or ".join(kind)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in lines)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"Usage: {COMMAND}")
    Path(sys.argv[1]).write_text(reference_page(select_tools()), "utf-8", newline="\n")
