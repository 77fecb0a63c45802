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


def reread_arguments() -> None:
    """An ASCII locale cannot decode 苹果, as a company or a file, so start again in UTF-8 mode."""
    if sys.getfilesystemencoding() == "ascii" and not "".join(sys.argv[1:]).isascii():
        command = [sys.executable, "-X", "utf8", "-P", "-m", "glassdesk", *sys.argv[1:]]
        os.execv(sys.executable, command)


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
