"""Runs the command line as a user would, in this process or in a new one."""

import json
import subprocess
import sys
from functools import cache

import typer.testing
from typer.testing import CliRunner

from glassdesk.cli.main import cli

COMMAND = (sys.executable, "-m", "glassdesk")
# The runner would otherwise build every command's parser anew for each call.
typer.testing._get_command = cache(typer.testing._get_command)


def run(*arguments, stdin=None):
    return CliRunner().invoke(cli, [str(a) for a in arguments], input=stdin, catch_exceptions=False)


def ask(*arguments):
    """The whole `--json` answer, checked against the exit status."""
    result = run(*arguments, "--json")
    envelope = json.loads(result.stdout)
    assert (result.exit_code == 0) == envelope["ok"], result.output
    return envelope


def data_of(*arguments):
    envelope = ask(*arguments)
    assert envelope["ok"], envelope["error"]
    return envelope["data"]


def error_of(*arguments):
    envelope = ask(*arguments)
    assert not envelope["ok"], envelope["data"]
    return envelope["error"]


def spawn(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **(pipes | options))
