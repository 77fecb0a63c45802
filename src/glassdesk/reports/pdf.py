"""A document as PDF. Typst gets a fixed template, and the document as JSON."""

import json
import re
from dataclasses import fields, is_dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import typst

from glassdesk.charts.fonts import Fonts, chinese_bold, fonts_for
from glassdesk.core.errors import GlassdeskError
from glassdesk.reports.document import Document, Table, Tone, strings_in

_UNBROKEN = re.compile(r"[!-~]{40,}")
_EVERY_TEN = re.compile(r".{10}(?=.)")


def to_pdf(document: Document) -> bytes:
    fonts = fonts_for("".join(strings_in(document)))
    # The folder is all that the template can read.
    with TemporaryDirectory(prefix="glassdesk-") as name:
        folder = Path(name)
        data = _as_data(document, fonts, folder) | {
            "fonts": fonts.families,
            "outline_bold": chinese_bold() is None,
            "colours": {tone: document.colour(tone) for tone in get_args(Tone)},
        }
        (folder / "document.json").write_text(json.dumps(data), "utf-8")
        template = folder / "document.typ"
        template.write_bytes(files(__package__).joinpath(template.name).read_bytes())
        folders = sorted({path.parent for path in fonts.files})
        try:
            return typst.compile(
                template, root=folder, font_paths=folders, ignore_system_fonts=True
            )
        except typst.TypstError as error:
            raise GlassdeskError(
                f"The PDF could not be laid out: {error.message}. Export as html or docx instead."
            ) from error


def _as_data(part: Any, fonts: Fonts, folder: Path) -> Any:
    if isinstance(part, str):
        text = part.translate(fonts.stand_ins)
        return _UNBROKEN.sub(lambda word: _EVERY_TEN.sub("\\g<0>\u200b", word[0]), text)
    if isinstance(part, bytes):
        path = folder / f"{len(list(folder.iterdir()))}.png"
        path.write_bytes(part)
        return path.name
    if isinstance(part, list | tuple):
        return [_as_data(each, fonts, folder) for each in part]
    if not is_dataclass(part):
        return part
    data = {f.name: _as_data(getattr(part, f.name), fonts, folder) for f in fields(part)}
    shares = {"shares": part.shares()} if isinstance(part, Table) else {}
    return {"kind": type(part).__name__, **data, **shares}
