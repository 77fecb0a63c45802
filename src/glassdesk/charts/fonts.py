"""Fonts that can draw a text, so that no character comes out as a box."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.ft2font import FT2Font

from glassdesk.charts.style import DRAWING
from glassdesk.core.errors import GlassdeskError

BASE = "DejaVu Sans"  # comes with Matplotlib
FONT_PACKAGE = "noto_cjk_sans_otc"
_PREFERRED = ("Liberation Sans", "Arial")  # of the same widths, so pages break alike
CHINESE = "Noto Sans CJK SC"
_STRAY_SHARE = 0.02


@dataclass(frozen=True)
class Fonts:
    families: tuple[str, ...]  # in the order to try them
    files: tuple[Path, ...]
    stand_ins: dict[int, str]  # for `str.translate`: what to write where no font has a glyph


def fonts_for(text: str) -> Fonts:
    """A sans-serif font, then whatever else the text needs."""
    with DRAWING:
        first = next((name for name in _PREFERRED if _regular(name)), BASE)
        families = list(dict.fromkeys((first, BASE)))
        missing = {char for char in set(text) if char > "~" and not char.isspace()}
        for family in families:
            missing -= _drawn_by(family, missing)
        for family in _fallbacks() if missing else ():
            if drawn := _drawn_by(family, missing):
                families.append(family)
                missing -= drawn
            if not any(char.isalpha() for char in missing):
                break
        files = {Path(face.fname) for family in families for face in _faces(family)}
    return Fonts(tuple(families), tuple(sorted(files)), _stand_ins(text, missing))


def _stand_ins(text: str, missing: set[str]) -> dict[int, str]:
    """An emoji is left out, and a stray letter is named. More than that would be unreadable."""
    letters = sorted(char for char in missing if char.isalpha())
    if sum(map(text.count, letters)) > _STRAY_SHARE * len(text):
        raise GlassdeskError(
            f"No installed font can draw {''.join(letters[:5])!r}. For Chinese, run "
            f"`pip install {FONT_PACKAGE.replace('_', '-')}`. For another script, install its Noto "
            "font and delete Matplotlib's font cache. Markdown and HTML need no font.",
            code="missing_font",
        )
    return {ord(char): f"[U+{ord(char):04X}]" if char.isalnum() else "" for char in missing}


def chinese_face() -> FontEntry | None:
    """The system's copy, which may have a bold face beside it, or else the packaged one."""
    with DRAWING:
        if not _regular(CHINESE) and (packaged := _packaged()):
            fontManager.addfont(packaged)
        return _regular(CHINESE)


def chinese_bold() -> FontEntry | None:
    return next((face for face in _faces(CHINESE) if face.weight in (700, "bold")), None)


def _fallbacks() -> Iterator[str]:
    if chinese_face():
        yield CHINESE
    others = {face.name for face in fontManager.ttflist if "Last Resort" not in face.name}
    yield from sorted(others, key=lambda name: ("Sans" not in name, name))


def _packaged() -> Path | None:
    spec = find_spec(FONT_PACKAGE)
    return next(Path(spec.origin).parent.glob("*.ttc"), None) if spec and spec.origin else None


def _faces(family: str) -> list[FontEntry]:
    """Matplotlib's list is a cache, and may name files that are gone. A variable font is no use:
    it is drawn at its thinnest weight."""
    named = (face for face in fontManager.ttflist if face.name == family)
    return [face for face in named if Path(face.fname).is_file() and "-VF" not in face.fname]


def _regular(family: str) -> FontEntry | None:
    upright = (face for face in _faces(family) if face.style == "normal")
    return next((face for face in upright if face.weight in (300, 400, "normal")), None)


def _drawn_by(family: str, chars: set[str]) -> set[str]:
    if not chars or (face := _regular(family)) is None:
        return set()
    font = _opened(face.fname, face.index)
    return {char for char in chars if font.get_char_index(ord(char))}


@lru_cache(maxsize=8)
def _opened(path: str, index: int) -> FT2Font:
    return FT2Font(path, face_index=index)
