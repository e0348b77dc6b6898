"""Recognises a batch that is sent again, and adds up what senders dropped on their own side."""

from __future__ import annotations

import hashlib
from collections import OrderedDict

from backtrail.model.v1.service_pb2 import PushRequest

REMEMBERED = 10_000
"""Senders, and batches without a sender."""


class Senders:
    def __init__(self) -> None:
        # The last sequence and drop count of each.
        self._known: OrderedDict[bytes, tuple[int, int]] = OrderedDict()
        self.duplicates = self.dropped = 0

    def is_new(self, request: PushRequest) -> bool:
        if request.sender_id and request.sequence:
            name, sequence = b"sender " + request.sender_id.encode(), request.sequence
        elif _is_timed(request):
            name, sequence = b"batch " + request.SerializeToString(deterministic=True), 1
        else:
            return True
        key = hashlib.blake2b(name, digest_size=16).digest()
        last, dropped = self._known.pop(key, (0, 0))
        self._known[key] = (max(last, sequence), max(dropped, request.sender_dropped))
        if len(self._known) > REMEMBERED:
            self._known.popitem(last=False)
        self.dropped = min(self.dropped + max(0, request.sender_dropped - dropped), 2**63)
        self.duplicates += sequence <= last
        return sequence > last


def _is_timed(request: PushRequest) -> bool:
    """Two equal batches that say "now" are two events."""
    times = [message.log_time_ns for message in request.messages]
    times += [step.time_ns for step in request.steps] + [outcome.time_ns for outcome in request.outcomes]
    return bool(times) and all(times)
