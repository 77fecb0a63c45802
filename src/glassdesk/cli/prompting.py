"""Reads one request after another from the terminal."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module

import typer

from glassdesk.cli.output import console

_QUIT_WORDS = {"quit", "exit", "q", "退出"}


def prompt_in_a_loop(greeting: str, prompt: str, respond: Callable[[str], None]) -> None:
    prompts = console(stderr=True)
    prompts.print(greeting)
    read = partial(prompts.input, prompt)
    if sys.stdin.isatty() and sys.stdout.isatty():
        with suppress(ImportError):  # Windows has none, and its console edits lines by itself
            import_module("readline")
        read = partial(input, prompt)
    while True:
        try:
            text = read().strip()
        except (EOFError, KeyboardInterrupt):
            return
        if text.lower() in _QUIT_WORDS:
            return
        if text:
            with suppress(typer.Exit):  # the error was shown, and the next request may do better
                respond(text)
