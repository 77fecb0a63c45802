"""The Chinese characters of one document as a small font, for HTML and DOCX to carry."""

import hashlib
import io
from dataclasses import dataclass
from typing import Any

from glassdesk.charts.fonts import chinese_bold, chinese_face
from glassdesk.reports.document import FIRST_CJK, Document, strings_in

_CREDITS = {"copyright": 0, "licenseDescription": 13, "licenseInfoURL": 14}
_SIMPLIFIED_CHINESE, _LATIN = 1 << 18, 1


@dataclass(frozen=True)
class Subset:
    name: str
    faces: dict[str, bytes]  # Regular, and Bold if there is one. TrueType: Word embeds no other


def subset_for(document: Document) -> Subset | None:
    """None if the document needs none, or there is none to be had."""
    chars = sorted({char for text in strings_in(document) for char in text if char >= FIRST_CJK})
    if not chars or (regular := chinese_face()) is None:
        return None
    from fontTools.ttLib import TTFont

    # An editor with two documents open takes fonts of the same name for one.
    name = f"Glassdesk Hanzi {hashlib.sha256(repr(chars).encode()).hexdigest()[:8]}"
    faces = {}
    for style, face in (("Regular", regular), ("Bold", chinese_bold())):
        if face:
            with TTFont(face.fname, fontNumber=face.index, lazy=True) as whole:
                faces[style] = _built(whole, [" ", *chars], name, style)
    return Subset(name, faces)


def _built(whole: Any, chars: list[str], family: str, style: str) -> bytes:
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.cu2quPen import Cu2QuPen
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    known = whole.getBestCmap()
    names = {code: known[code] for code in map(ord, chars) if code in known}
    outlines, glyphs = whole.getGlyphSet(), {}
    for name in dict.fromkeys((".notdef", *names.values())):
        pen = TTGlyphPen(None)
        outlines[name].draw(Cu2QuPen(pen, max_err=1, reverse_direction=True))
        glyphs[name] = pen.glyph()
    head, bold = whole["head"], style == "Bold"
    em = head.unitsPerEm
    above, below = round(0.95 * em), round(0.2 * em)
    font = FontBuilder(em)
    font.updateHead(created=head.created, modified=head.modified, macStyle=int(bold))
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(names)
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics({name: whole["hmtx"][name] for name in glyphs})
    font.setupHorizontalHeader(ascent=above, descent=-below)
    font.setupNameTable(
        {
            "familyName": family,
            "styleName": style,
            **dict.fromkeys(("fullName", "uniqueFontIdentifier"), f"{family} {style}"),
            "psName": f"{family}-{style}".replace(" ", ""),
            "version": "Version 1.0",
            **{key: whole["name"].getDebugName(at) or "" for key, at in _CREDITS.items()},
        },
        mac=False,
    )
    font.setupOS2(
        sTypoAscender=above,
        sTypoDescender=-below,
        usWinAscent=above,
        usWinDescent=below,
        fsType=0,  # may be embedded
        fsSelection=0x20 if bold else 0x40,
        usWeightClass=700 if bold else 400,
        ulCodePageRange1=_SIMPLIFIED_CHINESE | _LATIN,
    )
    font.setupPost(keepGlyphNames=False)
    font.save(file := io.BytesIO())
    return file.getvalue()
