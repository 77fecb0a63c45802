"""The parts of an analysis that the terminal shows, as Markdown."""

from collections.abc import Iterator

from glassdesk.reports import sections
from glassdesk.reports import verdict as ruling
from glassdesk.reports.markdown_blocks import blocks_markdown
from glassdesk.reports.words import Words
from glassdesk.research.result import Analysis


def verdict(analysis: Analysis) -> str:
    say = Words(analysis["lang"])
    decided = ruling.verdict(analysis, say, ruling.in_full(analysis, say))
    return blocks_markdown([*ruling.masthead(analysis, say), decided])


def discussion(analysis: Analysis) -> Iterator[str]:
    yield blocks_markdown(list(sections.discussion(analysis, Words(analysis["lang"]))))


def checks(analysis: Analysis) -> str:
    return blocks_markdown(sections.checks(analysis, Words(analysis["lang"])))


def usage_line(analysis: Analysis) -> str:
    return sections.usage_line(analysis, Words(analysis["lang"]))
