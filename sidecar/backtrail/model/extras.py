"""What to say when an optional part is not installed."""

import shlex
import sys
from collections.abc import Mapping
from importlib.util import find_spec

from backtrail.model.errors import UsageError


def require(what: str, extra: str, packages: Mapping[str, str]) -> None:
    """`packages` is by module. It names them and not the extra, since `backtrail` on PyPI is not this project."""
    if missing := [package for module, package in packages.items() if not _is_installed(module)]:
        line = shlex.join([sys.executable, "-m", "pip", "install", *missing])
        raise UsageError(
            f"{what} comes with Backtrail's `{extra}` extra, which is not installed. Install it with: {line}"
        )


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False
