"""A document as DOCX, with Word's own headings, lists and tables, so that it can be edited."""

import io
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import assert_never

from docx.document import Document as WordFile
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Emu, Mm, Pt, RGBColor
from docx.table import _Cell
from docx.text.paragraph import Paragraph

from glassdesk.reports import document as d
from glassdesk.reports import word_styles as styles
from glassdesk.reports.word_styles import element, shading

Place = WordFile | _Cell
_INDENT = Mm(6)
_ALIGNS = {"center": WD_ALIGN_PARAGRAPH.CENTER, "right": WD_ALIGN_PARAGRAPH.RIGHT}


def to_docx(document: d.Document) -> bytes:
    writer = _Writer(document)
    writer.write(writer.file, document.first_page)
    first_page = len(writer.file.paragraphs)
    writer.write(writer.file, document.body)
    writer.file.paragraphs[first_page].paragraph_format.page_break_before = True
    writer.file.save(content := io.BytesIO())
    return content.getvalue()


class _Writer:
    def __init__(self, document: d.Document) -> None:
        self.document = document
        self.file = styles.blank_file(document)

    def write(
        self, place: Place, blocks: Sequence[d.Block], depth: int = 0, style: str = "Normal"
    ) -> None:
        for block in blocks:
            self._block(place, block, depth, style)

    def _block(self, place: Place, block: d.Block, depth: int, style: str) -> None:
        match block:
            case d.Heading(level, line):
                _paragraph(place, line, f"Heading{level}", depth)
            case d.Paragraph(line, own):
                paragraph = _paragraph(place, line, own.title() or style, depth)
                if all(span.bold for span in line):
                    paragraph.paragraph_format.keep_with_next = True
            case d.Items():
                self._items(place, block, depth)
            case d.Table():
                self._table(block)
            case d.Quote(blocks):
                self.write(place, blocks, depth + 1, "Quote")
            case d.Code(text):
                _paragraph(place, d.plain(text), "Code", depth)
            case d.Rule():
                line = element("pBdr", element("bottom", val="single", sz=4, color=styles.RULE))
                _paragraph(place, [], "Gap")._p.get_or_add_pPr().append(line)
            case d.Picture(png, caption):
                run = _paragraph(place, [], style).add_run()
                picture = run.add_picture(io.BytesIO(png), styles.TEXT_WIDTH)
                picture._inline.docPr.set("descr", caption)
            case d.Figures():
                self._figures(block)
            case d.Panels(panels):
                for cell, panel in zip(self._grid(1, [1] * len(panels))[0], panels, strict=True):
                    colour = self._edge(cell, "top", 10, panel.tone)
                    _styled(_paragraph(cell, [], "Cell"), panel.title, 10, colour, bold=True)
                    self.write(cell, panel.blocks, style="Item")
            case d.Verdict(action, details, tone, blocks):
                cell = self._grid(1, [1])[0][0]
                colour, heading = self._edge(cell, "left", 28, tone), _paragraph(cell, [], "Cell")
                cell._tc.get_or_add_tcPr().append(shading(styles.WASH))
                _styled(heading, action, 20, colour, bold=True)
                _styled(heading, f"   {' · '.join(details)}", 10, styles.SOFT)
                self.write(cell, blocks)
            case _:
                assert_never(block)

    def _items(self, place: Place, items: d.Items, depth: int) -> None:
        number = self._numbering(items.start, depth)
        for item in items.items:
            opening = item[0] if item and isinstance(item[0], d.Paragraph) else None
            paragraph = _paragraph(place, opening.line if opening else [], "Item")
            marker = element("numPr", element("ilvl", val=0), element("numId", val=number))
            paragraph._p.get_or_add_pPr().append(marker)
            self.write(place, item[bool(opening) :], depth + 1, "Item")
        if not depth:
            _paragraph(place, [], "Gap")

    def _numbering(self, start: int | None, depth: int) -> int:
        """Each list gets a definition of its own, or Word would count on from the last."""
        level = element(
            "lvl",
            element("start", val=1 if start is None else start),
            element("numFmt", val="bullet" if start is None else "decimal"),
            element("lvlText", val="•" if start is None else "%1."),
            element("pPr", element("ind", left=_INDENT.twips * (depth + 1), hanging=_INDENT.twips)),
            ilvl=0,
        )
        lists = self.file.part.numbering_part.element
        unused = len(lists)
        lists.insert(0, element("abstractNum", level, abstractNumId=unused))
        lists.append(element("num", element("abstractNumId", val=unused), numId=unused))
        return unused

    def _table(self, table: d.Table) -> None:
        grid = self._grid(1 + len(table.rows), table.shares(), ruled=True)
        head = [[replace(span, bold=True) for span in cell] for cell in table.head]
        for cells, lines in zip(grid, (head, *table.rows), strict=True):
            for cell, line, align in zip(cells, lines, table.aligns, strict=True):
                paragraph = _paragraph(cell, line, "Dense" if table.widths else "Cell")
                if align in _ALIGNS:
                    paragraph.alignment = _ALIGNS[align]
        for cell in grid[0]:
            cell._tc.get_or_add_tcPr().append(shading(styles.WASH))
            cell.paragraphs[0].paragraph_format.keep_with_next = True

    def _figures(self, block: d.Figures) -> None:
        across = 4 if block.title else max(4, len(block.figures))
        if block.title:
            _paragraph(self.file, d.plain(block.title), "Heading4")
        grid = self._grid(-(-len(block.figures) // across), [1] * across)
        cells = [cell for row in grid for cell in row]
        for cell, figure in zip_longest(cells, block.figures):
            paragraph = _paragraph(cell, [], "Cell")
            if figure:
                _styled(paragraph, f"{figure.label}\n", 7.5, styles.SOFT)
                _styled(paragraph, figure.value, 12, styles.INK, bold=True)
                _styled(paragraph, figure.note and f"\n{figure.note}", 6.5, styles.SOFT)

    def _grid(self, rows: int, shares: Sequence[int], ruled: bool = False) -> list[list[_Cell]]:
        """Empty cells, each of which must be given a paragraph."""
        table = self.file.add_table(rows, len(shares))
        table.autofit = False
        widths = [Emu(styles.TEXT_WIDTH * share // sum(shares)) for share in shares]
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
        if ruled:
            sides = ("bottom", "insideH")
            lines = (element(side, val="single", sz=4, color=styles.RULE) for side in sides)
            layout = table._tbl.tblPr.get_or_add_tblLayout()
            layout.addprevious(element("tblBorders", *lines))
            margins = (element(side, w=60, type="dxa") for side in ("left", "right"))
            layout.addnext(element("tblCellMar", *margins))
            table._tbl.tr_lst[0].get_or_add_trPr().append(element("tblHeader"))
        grid = [[_Cell(cell, table) for cell in row.tc_lst] for row in table._tbl.tr_lst]
        for cells in grid:
            for cell, width in zip(cells, widths, strict=True):
                cell.width = width
                cell._tc.remove(cell._tc.p_lst[0])
        _paragraph(self.file, [], "Gap")  # or Word would join it to the next table
        return grid

    def _edge(self, cell: _Cell, side: str, eighths: int, tone: d.Tone) -> str:
        colour = self.document.colour(tone).lstrip("#")
        edge = element("tcBorders", element(side, val="single", sz=eighths, color=colour))
        cell._tc.get_or_add_tcPr().append(edge)
        return colour


def _paragraph(place: Place, line: d.Line, style_id: str, depth: int = 0) -> Paragraph:
    paragraph = place.add_paragraph()
    paragraph._p.style = style_id  # by name, python-docx would search all styles for each one
    if depth:
        paragraph.paragraph_format.left_indent = Emu(_INDENT * depth)
    for span in line:
        run = paragraph.add_run(span.text)
        for name, on in (("bold", span.bold), ("italic", span.italic), ("strike", span.struck)):
            if on:
                setattr(run.font, name, True)
        if span.code:
            run.font.name = "Consolas"
        if span.mark == "citation":
            run.font.size, run.font.color.rgb = Pt(7), RGBColor.from_string(styles.SOFT)
        elif span.mark == "unverified":
            run.font.color.rgb = RGBColor.from_string(styles.BROWN)
            run._r.get_or_add_rPr().append(shading(styles.AMBER))
    return paragraph


def _styled(paragraph: Paragraph, text: str, size: float, colour: str, bold: bool = False) -> None:
    font = paragraph.add_run(text).font
    font.size, font.bold, font.color.rgb = Pt(size), bold, RGBColor.from_string(colour)
