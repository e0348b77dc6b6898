"""What a guest may still send."""

from __future__ import annotations

from backtrail.model.v1.service_pb2 import PushRequest
from backtrail.model.v1.token_pb2 import Allowance, Token


def left(token: Token) -> Allowance:
    allowed, used = token.allowed, token.used
    return Allowance(
        robots=allowed.robots - used.robots, messages=allowed.messages - used.messages, bytes=allowed.bytes - used.bytes
    )


def is_spent(token: Token) -> bool:
    return not (left(token).messages and left(token).bytes)


def items(batch: PushRequest) -> int:
    return len(batch.messages) + len(batch.steps) + len(batch.outcomes)


def spend(token: Token, batch: PushRequest) -> None:
    """Shortens the batch to what fits, and adds that to the token's use.

    What does not fit spends the budget, so that no later message gets through and leaves a hole before it.
    """
    used, allowed, is_full = token.used, token.allowed, is_spent(token)
    for name in ("channels", "messages", "steps", "outcomes"):
        given, kept, count = getattr(batch, name), 0, int(name != "channels")
        for item in () if is_full else given:
            size = item.ByteSize()
            if is_full := used.messages + count > allowed.messages:
                break
            if is_full := used.bytes + size > allowed.bytes:
                used.bytes = allowed.bytes
                break
            used.messages, used.bytes, kept = used.messages + count, used.bytes + size, kept + 1
        del given[kept:]
