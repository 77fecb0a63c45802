"""Outside text in a prompt, in tags that it can neither close nor open."""

import re

_QUOTE_TAG = re.compile(r"<(?=\s*/?\s*(evidence|report|speech|plan|question)\b)", re.IGNORECASE)


def quoted(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>\n{without_tags(text)}\n</{tag}>"


def without_tags(text: str) -> str:
    return _QUOTE_TAG.sub("&lt;", text)
