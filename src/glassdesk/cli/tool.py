"""`glassdesk tool`: call one tool of the catalogue, or list them."""

import json
from typing import Annotated, Any

import typer

from glassdesk.cli.output import AsJson, AsOf, answer, console, fail, open_app, print_json, table
from glassdesk.core.errors import GlassdeskError, UsageError

MAX_ARGUMENT_CHARACTERS = 100_000
_EXAMPLE = """--args '{"symbol": "AAPL"}'"""


def tool(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list the tools.")] = None,
    arguments: Annotated[
        str, typer.Option("--args", metavar="JSON", help="The tool's arguments, as an object.")
    ] = "{}",
    as_of: AsOf = None,
    as_json: AsJson = False,
) -> None:
    """Call one tool as an agent would, and print its JSON answer.

    \b
    Examples:
      glassdesk tool
      glassdesk tool get_stock_price --args '{"symbol": "AAPL"}'
    """
    from glassdesk.tools.catalogue import find_tool

    if name is None:
        answer(as_json, _listing, _show_listing)
        return
    try:
        parsed = _parsed(arguments)
        envelope = find_tool(name).call(open_app().tool_context(as_of), parsed)
    except GlassdeskError as error:
        fail(True, error)
    print_json(envelope)
    raise typer.Exit(0 if envelope["ok"] else 1)


def _parsed(text: str) -> dict[str, Any]:
    if len(text) > MAX_ARGUMENT_CHARACTERS:
        raise UsageError(f"--args is longer than {MAX_ARGUMENT_CHARACTERS:,} characters.")
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"--args is not JSON: {error}. Write it like {_EXAMPLE}.") from None
    if not isinstance(parsed, dict):
        raise UsageError(f"--args must be a JSON object. Write it like {_EXAMPLE}.")
    return parsed


def _listing() -> dict[str, Any]:
    from glassdesk.tools.catalogue import CATALOGUE

    fields = ("name", "group", "effect", "description", "input_schema")
    tools = CATALOGUE.values()
    return {"tools": [{field: getattr(tool, field) for field in fields} for tool in tools]}


def _show_listing(data: dict[str, Any]) -> None:
    listing = table("Tool", "Arguments", "What it gives")
    listing.columns[0].no_wrap = True
    for entry in data["tools"]:
        schema = entry["input_schema"]
        names = [n if n in schema.get("required", ()) else f"[{n}]" for n in schema["properties"]]
        listing.add_row(entry["name"], " ".join(names), " ".join(entry["description"].split()))
    console().print(listing)
    console().print(f"Example: glassdesk tool get_stock_price {_EXAMPLE}")
