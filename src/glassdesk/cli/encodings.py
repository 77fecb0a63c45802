"""Keeps the command line usable where the locale is not UTF-8."""

import codecs
import io
import os
import sys

_STAND_INS = {
    **dict.fromkeys("·–—−─", "-"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("‘’", "'"),
    "•": "*",
    "▌": "|",
    "×": "x",
    "…": "...",
    "→": "->",
    "≤": "<=",
    "≥": ">=",
    "±": "+/-",
}


def leave_ascii_locale() -> None:
    """Starts again in UTF-8 mode, since ASCII cannot hold 苹果, as a company or in a path."""
    arguments = sys.argv[1:]
    if sys.getfilesystemencoding() == "ascii" and {"--help", "-h"}.isdisjoint(arguments):
        if "".join(arguments).isascii():  # nothing suggests that the console can show more
            os.environ.setdefault("PYTHONIOENCODING", "ascii")
        command = [sys.executable, "-X", "utf8", "-P", "-m", "glassdesk", *arguments]
        os.execv(sys.executable, command)
    if isinstance(sys.stdin, io.TextIOWrapper) and sys.stdin.encoding == "ascii":
        sys.stdin.reconfigure(encoding="utf-8", errors="replace")


def write_stand_ins() -> None:
    """A console that lacks a character gets the nearest in ASCII, or else a question mark."""
    codecs.register_error("stand-in", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="stand-in")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(each, "?") for each in lacking), error.end
