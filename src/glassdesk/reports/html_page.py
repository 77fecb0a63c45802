"""A document as one HTML file, with no script and nothing to fetch."""

from base64 import b64encode
from html import escape
from importlib.resources import files
from string import Template
from typing import get_args

from glassdesk.reports import embedded_font
from glassdesk.reports.document import FIRST_CJK, Document, Tone
from glassdesk.reports.html_blocks import blocks_html


def to_html(document: Document) -> bytes:
    font = embedded_font.subset_for(document)
    faces = (
        f"@font-face {{ font-family: Hanzi; font-weight: {700 if style == 'Bold' else 400}; "
        f"unicode-range: U+{ord(FIRST_CJK):X}-10FFFF; "
        f"src: url(data:font/ttf;base64,{b64encode(face).decode()}) }}"
        for style, face in (font.faces.items() if font else ())
    )
    page = Template(files(__package__).joinpath("analysis.html").read_text("utf-8"))
    return page.substitute(
        {tone: document.colour(tone) for tone in get_args(Tone)},
        lang="zh-Hans" if document.lang == "zh" else document.lang,
        title=escape(document.title),
        font_faces="\n".join(faces),
        first_page=blocks_html(document.first_page),
        body=blocks_html(document.body),
        footer=escape(document.footer),
    ).encode()
