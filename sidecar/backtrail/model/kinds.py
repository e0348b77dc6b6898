"""The built-in kinds of outcome."""

import re
import unicodedata
from difflib import get_close_matches

BUILT_IN = ("e_stop", "collision", "teleop_takeover", "downstream_failure", "failsafe", "task_success", "heartbeat")
_KINDS = {kind.replace("_", ""): kind for kind in BUILT_IN}
_KINDS |= {"emergencystop": "e_stop", "takeover": "teleop_takeover", "success": "task_success"}


def normal_kind(text: str) -> str:
    """A built-in kind in its own spelling. Any other name is kept."""
    plain = re.sub(r"\x1b\[[\d;]*m|[\W_]", "", unicodedata.normalize("NFKC", text))  # less a terminal's colours
    return _KINDS.get(plain.lower(), text.strip())


def mistyped_success(kind: str) -> str | None:
    """The kind that is no failure, if this is a near miss of one."""
    if kind in BUILT_IN:
        return None
    return next(iter(get_close_matches(kind.lower(), ("task_success", "heartbeat"), cutoff=0.85)), None)


def is_failure(kind: str) -> bool:
    return kind not in ("task_success", "heartbeat")
