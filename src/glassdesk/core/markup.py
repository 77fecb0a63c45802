"""Text from outside, made safe to open in any Markdown viewer or spreadsheet."""

import re

from glassdesk.core.text import printable

# Raw HTML, images and links from a model or a headline would run or load in a viewer.
_ACTIVE = re.compile(r"<(?=[A-Za-z/!?])|(?<=!)\[|(?<=\])[(:]")
_ENTITIES = {"<": "&lt;", "[": "&#91;", "(": "&#40;", ":": "&#58;"}


def inert(text: str) -> str:
    return _ACTIVE.sub(lambda match: _ENTITIES[match[0]], printable(text))


def spreadsheet_cell(value: object) -> object:
    """An apostrophe keeps text from being run as a formula. Numbers stay numbers."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
