"""Reads a JSON config as people write it: any encoding and quotes, comments, stray commas."""

import json
import re
import unicodedata
from pathlib import Path
from typing import Any

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.text import decode_text

MAX_CONFIG_BYTES = 1_000_000
# Strings come first in both, so that the `//` of a URL is kept.
_STRING = r'(?P<string>"(?:[^"\\\n]|\\.)*+"?)'
_LOOSE = re.compile(
    _STRING + r"|(?P<comment>(?://|#|```)[^\n]*|/\*.*?(?:\*/|\Z))"
    r"|'(?P<single>(?:[^'\\\n]|\\.)*+)'?|[“”„](?P<curly>[^“”\n]*+)[“”]?|‘(?P<light>[^’\n]*+)’?"
    r"|(?P<word>\b[A-Za-z_]\w*+)(?P<colon>\s*+[:：])?|[^\x21-\x7e\n ]",
    re.S,
)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")
_WINDOWS_PATH = re.compile(r'"[A-Za-z]:\\(?!\\).*"')
_CONSTANTS = {"true": "true", "false": "false", "null": "null", "none": "null"}
_INVISIBLE = "\x00\x1a\u200b\ufeff"


def read_json_object(path: Path, main_key: str, failure: type[GlassdeskError]) -> dict[str, Any]:
    """An empty file is an empty object."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise failure(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(raw) > MAX_CONFIG_BYTES:
        raise failure(f"{path} is over {MAX_CONFIG_BYTES:,} bytes, too large for a config.")
    text = _LOOSE.sub(_as_json, re.sub(r"\r\n?", "\n", decode_text(raw)))
    text = _TRAILING_COMMA.sub(lambda found: found["string"] or "", text)
    try:
        document = json.loads(text.rstrip() or "{}")
    except json.JSONDecodeError as error:
        raise failure(f"{path} is not JSON: {error.msg} on line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise failure(f"{path} holds a number or nesting too large to read.") from None
    if not isinstance(document, dict):
        raise failure(f'{path} must hold an object with the key "{main_key}".')
    return document


def _as_json(found: re.Match[str]) -> str:
    """Line breaks stay, so that an error names the right line."""
    text = found[0]
    if found["string"]:
        return json.dumps(text[1:-1]) if _WINDOWS_PATH.fullmatch(text) else text
    if found["comment"]:
        return "\n" * text.count("\n") or " "
    if found["single"] is not None:
        return json.dumps(re.sub(r"\\(['\\])", r"\1", found["single"]))
    if (quoted := found["curly"] or found["light"]) or text[0] in "“”„‘":
        return json.dumps((quoted or "").replace("\\\\", "\\"))
    if found["colon"]:
        return f'"{found["word"]}"{found["colon"][:-1]}:'
    if found["word"]:
        return _CONSTANTS.get(text.lower(), text)
    if not text.isdecimal() and text.isdigit():  # 10⁴ is not 104
        return text
    return " " if text in _INVISIBLE else unicodedata.normalize("NFKC", text)
