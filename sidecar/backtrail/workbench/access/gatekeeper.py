"""Tokens in a running sidecar: whose a secret is, and cutting the streams of one that has ended."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from backtrail.model.callers import OWNER, Caller
from backtrail.model.errors import AccessError, BacktrailError, UnavailableError, UsageError
from backtrail.model.v1.token_pb2 import RevokeTokenRequest, RevokeTokenResponse
from backtrail.store import Store
from backtrail.store import tokens as stored
from backtrail.workbench.access import tokens

# How soon an expiry, or a revocation by another process, cuts a stream.
POLL_S = 0.5
GUEST_CALLS = 12
"""How many calls and connections a guest may have open, so that one cannot take every place."""

Cut = Callable[[str], object]
"""Takes the reason. It is called once, from any thread, and must not block."""


class Gatekeeper:
    def __init__(self, store: Store, workspace: Path) -> None:
        self._store, self._workspace = store, workspace
        self._lock = threading.Lock()
        self._held: dict[str, dict[tuple[object, bool], Cut]] = {}
        self._is_polling = False

    def caller(self, secret: str) -> Caller | None:
        """Raises for a token that has ended."""
        token = stored.by_digest(self._store.database, tokens.digest(secret))
        if token and (reason := tokens.ending(token)):
            raise AccessError(reason)
        return Caller.holding(token) if token else None

    @contextmanager
    def holding(self, caller: Caller, cut: Cut, *, is_call: bool = True) -> Iterator[None]:
        """Calls `cut` if the caller's token ends within the block."""
        if caller == OWNER:
            yield
            return
        key = object(), is_call
        with self._lock:
            calls = sum(is_other_call for _, is_other_call in self._held.get(caller.token_id, ()))
            if is_call and caller.role == "guest" and calls >= GUEST_CALLS:
                raise UnavailableError(f"A guest may have {GUEST_CALLS} calls open at once. Close one.")
            self._held.setdefault(caller.token_id, {})[key] = cut
            if not self._is_polling:
                self._is_polling = True
                threading.Thread(target=self._poll, name="tokens", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                if (held := self._held.get(caller.token_id, {})).pop(key, None) and not held:
                    del self._held[caller.token_id]

    def revoke(self, caller: Caller, request: RevokeTokenRequest) -> RevokeTokenResponse:
        if caller == OWNER:
            raise UsageError("The owner's token is not stored, so it cannot be revoked. Start again with another.")
        return tokens.revoked(self._store, self._workspace, caller.token_id, request.purge, self._cut_ended)

    def _poll(self) -> None:
        pause = threading.Event()
        while not pause.wait(POLL_S):
            with self._lock:
                self._is_polling = bool(self._held)
                if not self._is_polling:
                    return
            # While the store fails, it also gives a stream nothing.
            with suppress(BacktrailError):
                self._cut_ended()

    def _cut_ended(self) -> None:
        with self._lock:
            ids = list(self._held)
        known = {token.id: token for token in stored.read(self._store.database, ids)}
        for token_id in ids:
            if reason := tokens.ending(known.get(token_id)):
                with self._lock:
                    cuts = self._held.pop(token_id, {})
                for cut in cuts.values():
                    # Its door may have just closed.
                    with suppress(RuntimeError):
                        cut(reason)
