"""From paths to text, within the size limits."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from glassdesk.core.errors import InvalidRequest, NotFound
from glassdesk.core.text import decode_text, encoding_of
from glassdesk.market.files.reading import BadFile, UnknownKind

MAX_FILE_BYTES = 128 * 2**20  # unpacked
MAX_PRICE_TABLE_BYTES = 2**30  # unpacked; such a file is never held whole
MAX_LINE_CHARACTERS = 2**20
MAX_FILES = 10_000
SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".json",
    ".jsonl",
    ".ndjson",
    ".yaml",
    ".yml",
    ".xml",
    ".htm",
    ".html",
    ".xlsx",
    ".xlsm",
    ".gz",
)

_GZIP = b"\x1f\x8b"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or an Excel workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an old or locked Excel workbook. Save it as xlsx or CSV",
    b"PAR1": "a Parquet file. Save it as CSV",
    b"%PDF": "a PDF. Import a CSV or JSON file",
}


def find_files(paths: Iterable[Path | str]) -> dict[Path, bool]:
    """Each file once, and whether it was named itself rather than found in a folder."""
    found: dict[Path, bool] = {}
    for path in map(Path, paths):
        try:
            named = not path.is_dir()
            if named and not path.exists():
                raise NotFound(f"There is no file or folder {path}.", {"file": str(path)})
            for file in [path] if named else _files_in(path):
                found[file] = named or found.get(file, False)
        except (OSError, ValueError) as error:
            raise InvalidRequest(f"Cannot open {str(path)[:200]}: {_cause(error)}.") from error
    if not found or len(found) > MAX_FILES:
        raise InvalidRequest(f"Name between 1 and {MAX_FILES:,} files to import.")
    return found


def _files_in(folder: Path) -> list[Path]:
    files = []
    for file in _walk(folder):
        files.append(file)
        if len(files) > MAX_FILES:
            raise InvalidRequest(f"{folder} holds over {MAX_FILES:,} files. Import it in parts.")
    if not files:
        raise NotFound(f"{folder} holds no file that ends in {', '.join(SUFFIXES)}.")
    return files


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path)
        elif path.is_file() and path.suffix.lower() in SUFFIXES:
            yield path


def load_text(path: Path) -> str:
    if _size(path) > MAX_FILE_BYTES:
        raise _too_large()
    raw = read_start(path, MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise _too_large()
    return as_text(raw)


def read_start(path: Path, size: int) -> bytes:
    with _opened(path) as stream:
        return stream.read(size)


def unpacked_size(path: Path) -> int:
    """Refuses a file that is too large whatever it holds."""
    size = _size(path)
    if size <= MAX_PRICE_TABLE_BYTES:
        with _opened(path) as stream:
            if isinstance(stream, gzip.GzipFile):
                size = stream.seek(MAX_PRICE_TABLE_BYTES + 1)
    if size > MAX_PRICE_TABLE_BYTES:
        raise _too_large()
    return size


def stream_lines(path: Path, start: bytes) -> Iterator[str]:
    """`start` is the file's beginning, which settles the encoding."""
    return chain.from_iterable(io.StringIO(part, newline="") for part in _parts(path, start))


def _parts(path: Path, start: bytes) -> Iterator[str]:
    with (
        _opened(path) as stream,
        io.TextIOWrapper(stream, encoding_of(start), "replace", newline="") as text,
    ):
        while part := text.read(2**18):
            rest_of_line = text.readline(MAX_LINE_CHARACTERS)
            if len(rest_of_line) == MAX_LINE_CHARACTERS:
                raise BadFile(f"It has a line of {MAX_LINE_CHARACTERS:,} characters or more.")
            yield (part + rest_of_line).replace("\x00", "")


def as_text(raw: bytes) -> str:
    for mark, what in _OTHER_FORMATS.items():
        if raw.startswith(mark):
            raise UnknownKind(f"It is {what}.")
    text = decode_text(raw).lstrip("\ufeff").rstrip("\x00\x1a")
    if text.count("\x00", 0, 4000) > 40:
        raise UnknownKind("It is not text. Import a CSV or JSON file, gzipped or not.")
    text = text.replace("\x00", "")  # the padding of a fixed-width export
    if not text or text.isspace():
        raise UnknownKind("It is empty.")
    return text


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadFile("The gzip data is damaged or cut short. Download it again.") from error
    except OSError as error:
        raise BadFile(f"It cannot be read: {_cause(error)}.") from error


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError as error:
        raise BadFile(f"It cannot be read: {_cause(error)}.") from error


def _too_large() -> BadFile:
    return BadFile(
        f"It holds more than {MAX_FILE_BYTES // 2**20} MB, the limit for one file, or "
        f"{MAX_PRICE_TABLE_BYTES // 2**20:,} MB for a CSV file of prices. Split it up."
    )


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
