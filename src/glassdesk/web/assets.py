"""The style sheet and the logo."""

from functools import cache
from pathlib import Path
from urllib.parse import quote

_STYLES = Path(__file__).parent / "styles"
_FIRST = ("tokens", "base", "frame", "components", "quasar")

LOGO = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" aria-hidden="true">'
    '<rect width="24" height="24" rx="6" fill="#2f5bea"/>'
    '<path d="M5.5 15.5l4-4.5 3.5 3 5.5-6.5" fill="none" stroke="#fff" stroke-width="2" '
    'stroke-linecap="round" stroke-linejoin="round"/></svg>'
)
LOGO_URL = f"data:image/svg+xml,{quote(LOGO)}"


@cache
def styles(*names: str) -> str:
    """Without names: the kit's, and after them every page's own."""
    own = sorted(path.stem for path in _STYLES.glob("*.css") if path.stem not in _FIRST)
    paths = (_STYLES / f"{name}.css" for name in names or (*_FIRST, *own))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)
