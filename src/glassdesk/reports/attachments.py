"""The charts and reports that an answer has left on disk."""

from pathlib import Path

from glassdesk.core.errors import NotFound

LARGEST = 10_000_000


def read_attachment(path: str) -> bytes:
    """`path` is one of a turn's `files`."""
    file = Path(path)
    try:
        with file.open("rb") as opened:
            content = opened.read(LARGEST + 1)
    except OSError:
        raise NotFound(f"{file.name} is no longer in {file.parent}. Ask for it again.") from None
    if len(content) > LARGEST:
        raise NotFound(f"{file.name} is too large to show. Open it in {file.parent}.")
    return content
