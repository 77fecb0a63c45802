"""Imports files that were uploaded, under the names that they had."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from glassdesk.core.errors import GlassdeskError
from glassdesk.market.files.importer import FileReport, ImportOptions, import_files
from glassdesk.store.database import Store

_LONGEST_NAME = 80


def import_uploads(
    store: Store, files: Mapping[Path, str], options: ImportOptions
) -> list[FileReport]:
    """`files` are temporary. Each is moved to its name, which may say what it is about."""
    places = [
        file.rename(Path(mkdtemp(dir=file.parent), _harmless(name))) for file, name in files.items()
    ]
    try:
        reports = import_files(store, places, options)
    except GlassdeskError as error:
        message = error.message
        for place in places:
            message = message.replace(f"{place.parent}{os.sep}", "")
        raise GlassdeskError(message, code=error.code) from error
    return [replace(report, file=Path(report.file).name) for report in reports]


def _harmless(name: str) -> str:
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name)[-_LONGEST_NAME:].strip(". ") or "upload"
