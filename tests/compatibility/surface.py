"""What programs may rely on, one line a name. `python -m tests.compatibility.surface` pins more."""

import inspect
import tempfile
from enum import Enum
from pathlib import Path

from typer.main import get_command
from typing_extensions import is_typeddict

import glassdesk
from glassdesk import plugins
from glassdesk.api.all_routes import all_routes
from glassdesk.api.application import DOORS
from glassdesk.app import App
from glassdesk.cli.main import cli
from glassdesk.settings import Settings
from glassdesk.tools.catalogue import CATALOGUE
from glassdesk.wiring.server import server_settings

PINNED = Path(__file__).with_name("surface.txt")


def pinned():
    return set(PINNED.read_text("utf-8").splitlines())


def surface(home):
    names = [
        line
        for module in (glassdesk, plugins)
        for name in module.__all__
        for line in _python(f"{module.__name__}.{name}", getattr(module, name))
    ]
    return {*names, *_commands("glassdesk", get_command(cli)), *_tools(), *_routes(home)}


def _python(name, thing):
    """A callable's own line lists what it requires, so that a new requirement changes it."""
    if is_typeddict(thing):
        yield from (f"python {name}[{key}]" for key in thing.__annotations__)
    elif inspect.isclass(thing) and issubclass(thing, Enum):
        yield from (f"python {name}.{member.name} = {member.value}" for member in thing)
    elif inspect.isclass(thing):
        has_constructor = not getattr(thing, "_is_protocol", False)
        yield from _signature(name, thing) if has_constructor else [f"python {name}"]
        for member in vars(thing).keys() - set(getattr(thing, "_fields", ())):
            found = getattr(thing, member)
            if not member.startswith("_") and inspect.isroutine(found):
                yield from _signature(f"{name}.{member}", found)
            elif isinstance(found, property) and not member.startswith("_"):
                yield f"python {name}.{member}"
    else:
        yield from _signature(name, thing)


def _signature(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    yield f"python {name}({', '.join(p.name for p in parameters if p.default is p.empty)})"
    for position, p in enumerate(parameters, 1):
        if p.default is not p.empty:
            yield f"python {name} takes {p.name}" + f" at {position}" * (p.kind != p.KEYWORD_ONLY)


def _commands(name, command):
    required = [p.name.upper() for p in command.params if p.required]
    yield " ".join(["command", name, *required])
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for position, argument in enumerate(arguments, 1):
        if not argument.required:
            yield f"command {name} takes argument {position}"
    for option in command.params:
        if option not in arguments:
            value = "" if option.is_flag else " VALUE"
            flags = (*option.opts, *option.secondary_opts)
            yield from (f"command {name} takes {flag}{value}" for flag in flags)
    for word, each in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", each)


def _tools():
    for tool in CATALOGUE.values():
        required = tool.input_schema.get("required", [])
        yield f"tool {tool.name}({', '.join(required)}) in {tool.group}"
        optional = tool.input_schema["properties"].keys() - set(required)
        yield from (f"tool {tool.name} takes {argument}" for argument in optional)


def _routes(home):
    app = App(Settings({"the test": {"GLASSDESK_HOME": str(home)}}))
    for router in all_routes(app, server_settings(app.settings)):
        for route in router.routes:
            for method in getattr(route, "methods", None) or ["WEBSOCKET"]:
                yield f"route {method} {route.path}"
                query = getattr(getattr(route, "dependant", None), "query_params", ())
                yield from (f"route {method} {route.path} takes {p.alias}" for p in query)
    yield from (f"route {door}" for door in DOORS)


if __name__ == "__main__":
    # It only adds. Taking a line out is a break, and is done by hand.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        lines = sorted(surface(scratch) | pinned())
    PINNED.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")
