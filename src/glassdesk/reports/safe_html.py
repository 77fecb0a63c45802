"""Markdown from a model as HTML that can neither run nor load anything."""

from glassdesk.reports.html_blocks import blocks_html
from glassdesk.reports.prose import read_markdown


def safe_html(markdown: str) -> str:
    """Headings, lists, tables and emphasis. Raw HTML, images and links stay text."""
    return blocks_html(read_markdown(markdown))
