"""Private. Draws incidents in Rerun. Every module but this one needs the `rerun` extra."""

import shlex
import sys
from importlib.util import find_spec

from backtrail.model.errors import UsageError

_EXTRA = {
    "rerun": "rerun-sdk>=0.47,<0.48",
    "mcap": "mcap>=1.3",
}


def require() -> None:
    """Names the packages and not the extra, since `backtrail` on PyPI is not this project."""
    if missing := [package for module, package in _EXTRA.items() if find_spec(module) is None]:
        line = shlex.join([sys.executable, "-m", "pip", "install", *missing])
        raise UsageError(f"Rerun comes with Backtrail's `rerun` extra, which is not installed. Install it with: {line}")
