"""Changes some lines of a `.env` file, and leaves the others as they were typed."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from glassdesk.core.env_file import MAX_ENV_BYTES, env_bindings, env_values, single_quoted
from glassdesk.core.errors import SettingsError
from glassdesk.core.private_file import write_private
from glassdesk.core.text import decode_text, encoding_of

Changes = Mapping[str, str | None]  # None removes a setting
SAVING = threading.Lock()
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_BARE = re.compile(r"[\w@%+=:,./-]+", re.ASCII)


def rewritten(text: str, changes: Changes, path: Path) -> str:
    """The result is read back, and refused unless exactly these settings have changed."""
    lines, left = _LINE.findall(text), dict(changes)
    newline = next(iter(re.findall(r"\r\n?|\n", text)), "\n")
    for name, value, place in reversed(list(_assignments(text))):
        if name in changes:
            old, new = "".join(lines[place]).rstrip("\r\n"), left.pop(name, None)
            comment = _comment(old, value)
            start = "export " if old.lstrip().startswith("export ") else ""
            line = comment.lstrip() if new is None else f"{start}{_line(name, new)}{comment}"
            lines[place] = [line + newline] if line else []
    added = [_line(name, new) + newline for name, new in left.items() if new is not None]
    if added and lines and not lines[-1].endswith(("\r", "\n")):
        lines.append(newline)
    result = "".join([*lines, *added])
    wanted = {n: v for n, v in {**env_values(text, path), **changes}.items() if v is not None}
    with suppress(SettingsError):
        if env_values(result, path) == wanted:
            return result
    raise SettingsError(
        f"That would not be read back from {path} as it was typed. Either a quote in the file is "
        "not closed, or the value names a safety setting. Nothing was saved."
    )


def write_env(path: Path, text: str) -> None:
    """In the file's own encoding, where that can hold the text."""
    content = text.encode()
    with suppress(OSError, UnicodeError):
        if decode_text(same := text.encode(encoding_of(path.read_bytes()))) == text:
            content = same
    if len(content) > MAX_ENV_BYTES:
        raise SettingsError(f"{path} would be over {MAX_ENV_BYTES:,} bytes. Nothing was saved.")
    save_file(path, content)


def save_file(path: Path, content: bytes) -> None:
    try:
        write_private(path, content)
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error.strerror}. Nothing was saved.") from error


def _assignments(text: str) -> Iterator[tuple[str, str, slice]]:
    line = 0
    for binding in env_bindings(text):
        whole = binding.original.string
        if binding.key and binding.value is not None:
            first = line + whole.count("\n") - whole.lstrip().count("\n")
            last = first + whole.strip().count("\n")
            yield binding.key.upper(), binding.value, slice(first, last + 1)
        line += whole.count("\n")


def _comment(assignment: str, value: str) -> str:
    """The first `#` that the value does not need."""
    for mark in re.finditer(r"(?<![ \t])[ \t]+#", assignment):
        if [each.value for each in env_bindings(assignment[: mark.start()])] == [value]:
            return assignment[mark.start() :]
    return ""


def _line(name: str, value: str) -> str:
    return f"{name}={value if _BARE.fullmatch(value) else single_quoted(value)}"
