"""An empty Word file with the report's page, styles, footer and font."""

import uuid
from datetime import UTC, datetime

import docx
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import OxmlElement
from docx.oxml.ns import nsdecls, qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Mm, Pt, RGBColor

from glassdesk.reports import embedded_font
from glassdesk.reports.document import Document

INK, SOFT, BLUE, BROWN = "22272e", "555c66", "1f63b5", "7a4a00"
RULE, WASH, AMBER = "dfe2e7", "f4f6f8", "fdf1d8"
TEXT_WIDTH = Mm(174)
# Size, colour, whether bold, and the space before and after, in points.
_STYLES = {
    "Normal": (9.5, INK, False, 0, 5),
    "Heading 1": (20, INK, True, 0, 2),
    "Heading 2": (13.5, INK, True, 16, 6),
    "Heading 3": (11, BLUE, True, 12, 3),
    "Heading 4": (9.5, INK, True, 8, 3),
    "Heading 5": (9.5, SOFT, True, 6, 3),
    "Quote": (9.5, SOFT, False, 0, 5),
    "Footer": (7.5, SOFT, False, 0, 0),
    "Small": (8, SOFT, False, 0, 6),
    "Notice": (8.5, BROWN, False, 4, 6),
    "Code": (8.5, INK, False, 2, 6),
    "Item": (9.5, INK, False, 0, 2),
    "Cell": (8.5, INK, False, 2, 2),
    "Dense": (7, INK, False, 1, 1),
    "Gap": (2, INK, False, 0, 3),
}
_FONT_TYPE = "application/vnd.openxmlformats-officedocument.obfuscatedFont"


def element(tag: str, *children: BaseOxmlElement, **attributes: object) -> BaseOxmlElement:
    made = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(v) for name, v in attributes.items()})
    made.extend(children)
    return made


def shading(fill: str) -> BaseOxmlElement:
    return element("shd", val="clear", color="auto", fill=fill)


def blank_file(document: Document) -> WordFile:
    file, font = docx.Document(), embedded_font.subset_for(document)
    about = file.core_properties
    about.title, about.author, about.last_modified_by = document.title, "glassdesk", "glassdesk"
    about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(18)
    page.footer_distance = Mm(9)
    _add_styles(file, font.name if font else "Microsoft YaHei")
    footer = page.footer.paragraphs[0]
    footer.text = f"{document.footer}  ·  "
    footer._p.append(element("fldSimple", element("r"), instr="PAGE"))
    if font:
        _embed(file, font)
    for mode in file.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")  # or Word opens it as a file of 2010
    return file


def _add_styles(file: WordFile, chinese: str) -> None:
    for name, (size, colour, bold, before, after) in _STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
        style = file.styles[name]
        if name in ("Notice", "Code"):
            style.element.get_or_add_pPr().append(shading(AMBER if name == "Notice" else WASH))
        latin, run = "Consolas" if name == "Code" else "Arial", style.element.get_or_add_rPr()
        run._remove_rFonts()  # the template's name a theme, which would win
        run.insert(0, element("rFonts", ascii=latin, hAnsi=latin, cs=latin, eastAsia=chinese))
        style.font.size, style.font.bold, style.font.italic = Pt(size), bold, False
        style.font.color.rgb = RGBColor.from_string(colour)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.15
    file.styles["Normal"].element.rPr.append(element("lang", val="en-US", eastAsia="zh-CN"))


def _embed(file: WordFile, font: embedded_font.Subset) -> None:
    table = file.part.part_related_by(RELATIONSHIP_TYPE.FONT_TABLE)
    links = "".join(_link(table, style, face) for style, face in font.faces.items())
    table._blob = (
        '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>'
        f'<w:fonts {nsdecls("w", "r")}><w:font w:name="{font.name}">'
        '<w:altName w:val="Microsoft YaHei"/><w:charset w:val="86"/><w:family w:val="swiss"/>'
        f"{links}</w:font></w:fonts>"
    ).encode()
    file.settings.element.find(qn("w:zoom")).addnext(element("embedTrueTypeFonts"))


def _link(table: Part, style: str, face: bytes) -> str:
    """Word wants a font obfuscated: its first 32 bytes XORed with the reversed key."""
    key = uuid.uuid4()
    hidden = bytes(a ^ b for a, b in zip(face[:32], key.bytes[::-1] * 2, strict=True)) + face[32:]
    part = Part(PackURI(f"/word/fonts/{style.lower()}.odttf"), _FONT_TYPE, hidden, table.package)
    link = table.relate_to(part, RELATIONSHIP_TYPE.FONT)
    return f'<w:embed{style} r:id="{link}" w:fontKey="{{{str(key).upper()}}}" w:subsetted="1"/>'
