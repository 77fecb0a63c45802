"""Finds the class that an `agent_type` names."""

import importlib
import importlib.util
import secrets
import sys
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType
from typing import Any

from glassdesk.arena.config import AGENT_TYPES
from glassdesk.core import plugins
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.plugins import CONTESTANTS, declared, described

BUILT_IN = (*AGENT_TYPES, "model", "desk", "outside", "strategy")


def load_class(named: str, folder: Path) -> Any:
    """`module:Class`, `file.py:Class` or an entry point. `folder` is the config's."""
    source, colon, attribute = named.rpartition(":")
    if not colon:
        installed = declared(CONTESTANTS, BUILT_IN)
        if named not in installed:
            raise InvalidRequest(_unknown(named, [*BUILT_IN, *installed]))
        source, attribute = installed[named].module, installed[named].attr or ""
    try:
        module = _module(source, [folder, Path.cwd()] if colon else [])
    except (Exception, SystemExit) as error:  # importing runs the user's code
        raise InvalidRequest(f"{source} could not be imported: {described(error)}") from error
    found: Any = module
    for name in attribute.split("."):
        found = getattr(found, name, None)
    if not callable(found):
        raise InvalidRequest(f"{source} has no class {attribute!r}.")
    return found


def _unknown(named: str, known: list[str]) -> str:
    if problem := plugins.problems.get((CONTESTANTS, named)):
        return f"{named[:60]} is a plug-in. {problem}"
    close = get_close_matches(named, known, 1)
    hint = f"did you mean {close[0]}? " if close else ""
    return f"{hint}{named[:60]!r} is not module:Class, nor one of {', '.join(known)}."


def _module(source: str, folders: list[Path]) -> ModuleType:
    is_file = source.endswith(".py")
    for folder in folders:
        file = folder / (source if is_file else f"{source}.py")
        if file.is_file():
            return _from_file(file)
    if is_file:
        raise FileNotFoundError(f"there is no such file in {folders[0]}")
    _make_importable(folders)
    return importlib.import_module(source)


def _from_file(file: Path) -> ModuleType:
    """Loaded anew for each contestant, so that two runs share none of the file's globals."""
    _make_importable([file.parent])
    name = f"contestant_{secrets.token_hex(4)}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader  # noqa: PT018  a .py file always has both
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _make_importable(folders: list[Path]) -> None:
    """Last on the path, so that a stray file cannot stand in for a library."""
    sys.path.extend(str(folder) for folder in folders if str(folder) not in sys.path)
    importlib.invalidate_caches()
