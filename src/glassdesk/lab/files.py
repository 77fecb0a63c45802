"""Result files. They are named by their content, and none is ever overwritten."""

import csv
import hashlib
import io
import itertools
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from glassdesk.core.errors import GlassdeskError


def save_csv(
    folder: Path, name: str, header: Iterable[str], rows: Iterable[Iterable[object]]
) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(itertools.chain([header], rows))
    return save_text(folder, f"{name}.csv", text.getvalue())


def save_json(folder: Path, name: str, items: Sequence[object]) -> str:
    return save_text(folder, f"{name}.json", "[\n" + ",\n".join(map(json.dumps, items)) + "\n]\n")


def save_text(folder: Path, name: str, text: str) -> str:
    content = text.encode()
    return _save(folder, name, content, lambda: content, lambda found: found == content)


def save_chart(folder: Path, name: str, shows: bytes, draw: Callable[[], bytes]) -> str:
    """Named by what it `shows`, so that a chart that exists is not drawn again."""
    return _save(
        folder, f"{name}.png", shows, draw, lambda found: found.endswith(b"IEND\xaeB`\x82")
    )


def _save(
    folder: Path, name: str, key: bytes, make: Callable[[], bytes], is_it: Callable[[bytes], bool]
) -> str:
    """A file that was edited, or cut short by a crash, is left alone for the next free name."""
    stem, _, suffix = name.rpartition(".")
    stem += "-" + hashlib.sha256(key).hexdigest()[:12]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for copy in itertools.count(1):
            path = folder.absolute() / f"{stem}{f'-{copy}' if copy > 1 else ''}.{suffix}"
            if is_it(path.read_bytes()) if path.exists() else _create(path, make()):
                break
    except OSError as error:
        raise GlassdeskError(
            f"Cannot write to {folder}: {error.strerror}. Use a folder that is writable.",
            code="invalid_request",
        ) from None
    return str(path)


def _create(path: Path, content: bytes) -> bool:
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True
