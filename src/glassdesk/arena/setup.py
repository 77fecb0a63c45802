"""What a contestant is made from. `wiring/arena.py` holds the table of factories."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from glassdesk.agents.choice import ModelChoice
from glassdesk.arena.config import Config, Entry, InvalidConfig, wrong
from glassdesk.arena.contestant import Contestant

Kind = Literal["model", "desk", "custom", "outside", "strategy"]


@dataclass(frozen=True)
class Setup:
    """A factory is called once for each repeat, before any model is paid, and again on resume."""

    config: Config
    entry: Entry
    repeat: int
    folder: Path  # of the config file
    choose: Callable[[str], ModelChoice]
    models: list[ModelChoice] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def options(self) -> dict[str, Any]:
        """The keys of the model's entry that the arena itself does not read."""
        return self.entry.options

    def model(self, name: str | None = None) -> ModelChoice:
        """`basemodel` unless another is named, at the entry's own address and key if it has any."""
        if not (name := (name or self.entry.basemodel).strip()):
            raise self.wrong("basemodel", "name a model, such as openai/gpt-5 or rules.")
        model = self.choose(name)
        model.check()
        self.models.append(model)
        return model

    def wrong(self, key: str, problem: str) -> InvalidConfig:
        return wrong(f"{self.config.field_of(self.entry)}.{key}", problem)


class Made(NamedTuple):
    kind: Kind
    contestant: Contestant
    setup: Setup
