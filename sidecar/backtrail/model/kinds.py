"""The built-in kinds of outcome."""

from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches

BUILT_IN = ("e_stop", "collision", "teleop_takeover", "downstream_failure", "failsafe", "task_success", "heartbeat")
SAFETY_KINDS = ("collision", "e_stop", "failsafe")
GROUP_SAVE = "group_save"
SAVES = frozenset({"manual", GROUP_SAVE})
"""A person asked for the clip, or another robot of the group fired. Neither is counted or alerted as a failure."""
_KINDS = {kind.replace("_", ""): kind for kind in BUILT_IN}


def normal_kind(text: str) -> str:
    """`E-Stop` and `estop` are `e_stop`. Any other name is the user's own, as it is in robot.toml."""
    return _KINDS.get(text.lower().replace("_", "").replace("-", "").replace(" ", ""), text)


def mistyped_success_hint(kind: str) -> str | None:
    meant = mistyped_success(kind)
    return meant and f"The kind {kind} is not built in, so it counts as a failure. Did you mean {meant}?"


def mistyped_success(kind: str) -> str | None:
    """The kind that is no failure, if this is a near miss of one."""
    if kind in BUILT_IN:
        return None
    if kind.lower() == "success":
        return "task_success"
    return next(iter(get_close_matches(kind.lower(), ("task_success", "heartbeat"), cutoff=0.85)), None)


def meant_kind(kind: str) -> str | None:
    """The built-in kind, if this is a near miss of one."""
    close = get_close_matches(kind.lower(), BUILT_IN, cutoff=0.8)
    return close[0] if close and normal_kind(kind) not in BUILT_IN else None


def near_misses(given: Iterable[str], used: Callable[[str], bool]) -> Iterator[str]:
    """A filter with a misspelt kind passes nothing, and in silence. `used` says whether an incident has a kind."""
    for kind in given:
        if (meant := meant_kind(kind)) and not used(kind):
            yield f"No incident has the kind {kind[:80]!r}. Did you mean {meant}?"


def is_failure(kind: str) -> bool:
    return kind not in ("task_success", "heartbeat")
