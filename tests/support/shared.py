"""Real data that is not ours to ship, read in place from the folder beside the checkout."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def shared(relative):
    """A path under ../shared. Without it the test skips; in CI it fails."""
    path = SHARED / relative
    if not path.exists():
        reason = f"needs ../shared/{relative}, which is not part of the repository"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return path
