"""Result files. None is ever overwritten, and the same content is not written twice."""

import csv
import hashlib
import io
import itertools
import json
import os
import uuid
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.markup import spreadsheet_cell


def save_csv(
    folder: Path, name: str, header: Iterable[str], rows: Iterable[Iterable[object]]
) -> str:
    text = io.StringIO()
    cells = (map(spreadsheet_cell, row) for row in itertools.chain([header], rows))
    csv.writer(text, lineterminator="\n").writerows(cells)
    return save_text(folder, f"{name}.csv", text.getvalue())


def save_json(folder: Path, name: str, items: Sequence[object]) -> str:
    return save_text(folder, f"{name}.json", "[\n" + ",\n".join(map(json.dumps, items)) + "\n]\n")


def save_text(folder: Path, name: str, text: str) -> str:
    return save_as(folder, _marked(name, text.encode()), text)


def save_as(folder: Path, name: str, text: str) -> str:
    """Under this very name, or else with the next free number."""
    content = text.encode()
    return _save(folder, name, lambda: content, lambda found: found == content)


def save_chart(folder: Path, name: str, shows: bytes, draw: Callable[[], bytes]) -> str:
    """Named by what it `shows`, so that a chart that exists is not drawn again."""
    name = _marked(f"{name}.png", shows)
    return _save(folder, name, draw, lambda found: found.endswith(b"IEND\xaeB`\x82"))


def _marked(name: str, key: bytes) -> str:
    stem, _, suffix = name.rpartition(".")
    return f"{stem}-{hashlib.sha256(key).hexdigest()[:12]}.{suffix}"


def _save(
    folder: Path, name: str, make: Callable[[], bytes], is_it: Callable[[bytes], bool]
) -> str:
    """A link, or a file that was edited or cut short, is left alone for the next free name."""
    stem, _, suffix = name.rpartition(".")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for copy in itertools.count(1):
            path = folder.absolute() / f"{stem}{f'-{copy}' if copy > 1 else ''}.{suffix}"
            if not os.path.lexists(path) and _create(path, make()):
                break
            if not path.is_symlink() and path.is_file() and is_it(path.read_bytes()):
                break
    except OSError as error:
        raise GlassdeskError(
            f"Cannot write to {folder}: {error.strerror}. Use a folder that is writable.",
            code="invalid_request",
        ) from None
    return str(path)


def _create(path: Path, content: bytes) -> bool:
    """The file appears whole, so that a rival or a resumed run can tell whether it is theirs."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content)
        try:
            path.hardlink_to(draft)
        except (OSError, NotImplementedError):  # taken, or a file system without links
            with path.open("xb") as file:
                file.write(content)
    except FileExistsError:
        return False
    finally:
        draft.unlink(missing_ok=True)
    return True
