"""Parses filed XML and HTML without entities, a DTD or the network, and within a size limit."""

from typing import Any

from glassdesk.core.errors import MarketDataError
from glassdesk.core.text import one_line

MAX_CHARACTERS = 40_000_000

Element = Any  # lxml has no type hints


def parse_xml(text: str, source: str) -> Element:
    from lxml import etree

    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True
    )
    root = _parse(text, parser, source)
    if root.getroottree().docinfo.doctype:
        raise MarketDataError(f"{source} declares a DTD, which no SEC form does.")
    return root


def parse_html(text: str, source: str) -> Element:
    """Tag and attribute names come in lower case, with their prefix: `ix:nonfraction`."""
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True)
    return _parse(text, parser, source)


def _parse(text: str, parser: Any, source: str) -> Element:
    from lxml import etree

    if len(text) > MAX_CHARACTERS:
        raise MarketDataError(f"{source} is over {MAX_CHARACTERS:,} characters, too long to read.")
    try:
        root = etree.fromstring(text.lstrip().encode("utf-8", "replace"), parser)
    except etree.LxmlError as error:
        raise MarketDataError(
            f"{source} is damaged or cut short ({one_line(str(error), 120)}). Download it again."
        ) from error
    if root is None:
        raise MarketDataError(f"{source} is empty.")
    return root


def text_of(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def field(element: Element, path: str) -> str:
    """The text at `a/b`, in whatever namespace."""
    return text_of(element.find("/".join(f"{{*}}{step}" for step in path.split("/"))))
