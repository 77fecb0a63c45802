"""Reads a JSON config as people write it: any encoding, comments and trailing commas."""

import json
import re
from pathlib import Path
from typing import Any

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.text import decode_text

MAX_CONFIG_BYTES = 1_000_000
# Strings come first in both, so that the `//` of a URL is kept.
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")


def read_json_object(path: Path, main_key: str, failure: type[GlassdeskError]) -> dict[str, Any]:
    """An empty file is an empty object."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise failure(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(raw) > MAX_CONFIG_BYTES:
        raise failure(f"{path} is over {MAX_CONFIG_BYTES:,} bytes, too large for a config.")
    text = decode_text(raw)
    for pattern in (_COMMENT, _TRAILING_COMMA):  # newlines stay, so an error names the right line
        text = pattern.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    try:
        document = json.loads(text.rstrip() or "{}")
    except json.JSONDecodeError as error:
        raise failure(f"{path} is not JSON: {error.msg} on line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise failure(f"{path} holds a number or nesting too large to read.") from None
    if not isinstance(document, dict):
        raise failure(f'{path} must hold an object with the key "{main_key}".')
    return document
