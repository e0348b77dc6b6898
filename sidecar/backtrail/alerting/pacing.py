"""When the next message may go. Times are Unix nanoseconds."""

from __future__ import annotations

import random

_SECOND_NS = 10**9
BURST = 5
"""So many messages may go in a row, and one more is earned each minute."""
EARNED_EVERY_NS = 60 * _SECOND_NS
STORM_OVER_NS = 600 * _SECOND_NS
"""A storm within this of the last is the same storm."""
LEASE_NS = 30 * _SECOND_NS
"""How long a message is one process's to send. It is well over a POST's timeout."""
_LONGEST_PAUSE_S = 300


def believed(spent_until_ns: int, now_ns: int) -> int:
    """More than can have been spent means that the clock was set back."""
    return 0 if spent_until_ns > now_ns + (BURST + 1) * EARNED_EVERY_NS else spent_until_ns


def allowance(spent_until_ns: int, now_ns: int) -> int:
    """How many messages may go now. Each message moves `spent_until_ns` on by a minute."""
    return BURST - max(0, -((now_ns - spent_until_ns) // EARNED_EVERY_NS))


def spent(spent_until_ns: int, now_ns: int, *, is_storm: bool) -> int:
    """A storm uses up the whole allowance, so that its stragglers are folded too."""
    return now_ns + BURST * EARNED_EVERY_NS if is_storm else max(spent_until_ns, now_ns) + EARNED_EVERY_NS


def pause_ns(tries: int, asked_s: float) -> int:
    """Uneven, so that a fleet does not come back in step after an outage."""
    backoff_s = min(2 ** min(tries, 20), _LONGEST_PAUSE_S) * random.uniform(0.75, 1.0)
    return round(max(backoff_s, asked_s) * _SECOND_NS)
