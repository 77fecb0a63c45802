"""An AI trading desk that you can see through."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glassdesk.core.errors import GlassdeskError
    from glassdesk.library.desk import Desk
    from glassdesk.library.results import Analysis, Backtest, Bar, Contest, Facts

__version__ = "0.1.0"
__all__ = ["Analysis", "Backtest", "Bar", "Contest", "Desk", "Facts", "GlassdeskError"]
_MODULES = {"Desk": "library.desk", "GlassdeskError": "core.errors"}


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that the command line does not wait for them."""
    if name not in __all__:
        raise AttributeError(f"module 'glassdesk' has no attribute {name!r}")
    return getattr(import_module(f"glassdesk.{_MODULES.get(name, 'library.results')}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
