import re
import shlex

import pytest
from typer.main import get_command

from glassdesk.cli.main import cli

ROOT = get_command(cli)


def commands(command=ROOT, path=()):
    yield pytest.param(path, command, id=" ".join(path) or "glassdesk")
    for name, each in getattr(command, "commands", {}).items():
        yield from commands(each, (*path, name))


def parse(words):
    """Raises what the command line would for wrong usage, and runs nothing."""
    command = ROOT
    words = [word for word in words if word != "--demo"] if words[0] == "--demo" else words
    while words and words[0] in getattr(command, "commands", {}):
        command = command.commands[words.pop(0)]
    assert not (hasattr(command, "commands") and words and not words[0].startswith("-"))
    command.make_context("glassdesk", words)


@pytest.mark.parametrize(("path", "command"), list(commands()))
def test_every_command_gives_an_example_that_parses(path, command):
    _, _, examples = f"{command.help}\n{command.epilog or ''}".partition("Example")
    lines = re.findall(r"(?:^|\s)glassdesk (.+)", examples)
    assert any(" ".join(path) in line for line in lines)
    for line in lines:
        parse(shlex.split(line, comments=True))
