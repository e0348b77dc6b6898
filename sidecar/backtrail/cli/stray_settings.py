"""A backtrail.toml beside robot.toml, where it is natural to put it and where nothing reads it."""

from __future__ import annotations

import os
from argparse import Namespace

from backtrail.cli.terminal import tell

_NAME, _IN_WORKSPACE = "backtrail.toml", ".backtrail/backtrail.toml"


def warn(options: Namespace) -> None:
    """Only for the default workspace: whoever names another may keep several."""
    is_elsewhere = options.workspace or os.environ.get("BACKTRAIL_WORKSPACE") or getattr(options, "server", None)
    if not is_elsewhere and os.path.lexists(_NAME) and not os.path.lexists(_IN_WORKSPACE):
        tell("warning", f"The {_NAME} in this folder is not read. Move it to {_IN_WORKSPACE}, or give --workspace .")
