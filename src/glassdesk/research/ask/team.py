"""The supervisor and its specialists. Each is a Markdown brief with its tools in a TOML header."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

SUPERVISOR = "supervisor"
DATA, NEWS, CHARTS, WRITER = "data_analyst", "news_analyst", "chart_specialist", "report_writer"
SPECIALISTS = (DATA, NEWS, CHARTS, WRITER)  # in the order in which they build on each other


@dataclass(frozen=True)
class Member:
    brief: str
    title: Mapping[str, str]
    duty: str
    tools: list[str]

    def title_in(self, lang: str) -> str:
        return self.title.get(lang, self.title["en"])


@cache
def member(name: str) -> Member:
    _, header, brief = packaged(f"roles/{name}.md").split("+++\n", 2)
    return Member(brief.strip(), **tomllib.loads(header))


def team_rules() -> str:
    """The system text. It is short, because a small model on a CPU reads it in every call."""
    return packaged("roles/_team.md").strip()


@cache
def packaged(path: str) -> str:
    return files("glassdesk.research.ask").joinpath(path).read_text("utf-8")
