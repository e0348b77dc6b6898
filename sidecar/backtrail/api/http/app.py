"""The ASGI app: guards each request, reads its body, and runs its route off the event loop."""

from __future__ import annotations

import asyncio
import difflib
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import lru_cache

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from backtrail.api.http import guard
from backtrail.api.http.alertmanager import Alerts
from backtrail.api.http.refusals import Refusal, error_response
from backtrail.api.http.route import Call, Route
from backtrail.api.http.routes import ROUTES
from backtrail.doors import rights
from backtrail.doors.access import Access
from backtrail.model.errors import AccessError
from backtrail.workbench import tenancy
from backtrail.workbench.sidecar import Sidecar

# The bodies of all requests in hand, so that many large uploads cannot crowd out the robot's software.
_MAX_HELD_BYTES = 32 * 1024 * 1024
_ALWAYS_HELD_BYTES = 64 * 1024


class App:
    def __init__(self, sidecar: Sidecar, access: Access) -> None:
        self._sidecar, self._access = sidecar, access
        self._seen_by = tenancy.views(sidecar)
        self._alerts = lru_cache(256)(Alerts)
        self._patterns = [
            (re.compile(route.path.replace(".", r"\.").replace("{id}", "([^/]+)")), route) for route in ROUTES
        ]
        self._held_bytes = 0
        # Threads start on first use. Writes wait for the disk, so status and pushes have threads of their own.
        self._lanes = {
            lane: ThreadPoolExecutor(4, f"backtrail-http-{lane}")
            for lane in {"tokens", *(route.lane for route in ROUTES)}
        }

    def close(self) -> None:
        for lane in self._lanes.values():
            lane.shutdown(wait=False, cancel_futures=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        added = [(b"vary", b"Origin")]
        started = False
        endings: list[str] = []

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if endings and started:
                raise AccessError(endings[0])
            if message["type"] == "http.response.start":
                started = True
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            guard.check_host(self._access, request.headers)
            added += guard.cors_headers(self._access, request.headers)
            with ExitStack() as held:
                response = await self._answer(request, held, endings)
                _check_standing(endings)
                await response(scope, receive, send_with_headers)
        except ClientDisconnect:
            return
        except Exception as error:
            response = error_response(error)
            endings.clear()
            if not started:
                await response(scope, receive, send_with_headers)

    async def _answer(self, request: Request, held: ExitStack, endings: list[str]) -> Response:
        """`endings` gains a reason if the caller's token ends before `held` does."""
        if guard.is_preflight(request.method, request.headers):  # browsers send no token with one
            return Response(status_code=204, headers=guard.PREFLIGHT_HEADERS)
        loop, gatekeeper = asyncio.get_running_loop(), self._sidecar.gatekeeper
        caller = await loop.run_in_executor(
            self._lanes["tokens"], guard.identify, self._access, gatekeeper, request.headers
        )
        route, incident_id = self._find(request.method, request.scope["path"])
        rights.check(caller, route.path)
        if route.lane != "revoke":
            held.enter_context(gatekeeper.holding(caller, endings.append))
        sidecar, body = self._seen_by(caller), bytearray()
        try:
            await self._read(request, route, body)
            _check_standing(endings)
            call = Call(
                sidecar, self._alerts(sidecar), ROUTES, self._access.needs_token, route, request, incident_id, body
            )
            return await loop.run_in_executor(self._lanes[route.lane], call.answer)
        finally:
            self._held_bytes -= len(body)

    def _find(self, method: str, path: str) -> tuple[Route, str]:
        for pattern, route in self._patterns:
            if match := pattern.fullmatch(path.rstrip("/") or "/"):
                if method not in route.methods:
                    allowed = {"Allow": ", ".join(route.methods)}
                    raise Refusal(405, f"{route.path} takes {route.method}, not {method}.", allowed)
                return route, "".join(match.groups())
        nearest = difflib.get_close_matches(path[:100], [route.path for route in ROUTES], 1, 0)[0]
        raise Refusal(404, f"There is no route {path!r}. The nearest is {nearest}, and /docs lists them all.")

    async def _read(self, request: Request, route: Route, body: bytearray) -> None:
        if request.headers.get("content-encoding", "identity").lower() != "identity":
            raise Refusal(415, "The sidecar takes no compressed body. Send it with no Content-Encoding.")
        _check_size(route, int(request.headers.get("content-length", 0)))
        async for chunk in request.stream():
            body += chunk
            self._held_bytes += len(chunk)
            _check_size(route, len(body))
            if self._held_bytes > _MAX_HELD_BYTES and len(body) > _ALWAYS_HELD_BYTES:
                raise Refusal(503, "Too many large requests are arriving at once. Try again.")


def _check_standing(endings: list[str]) -> None:
    if endings:
        raise Refusal(401, endings[0])


def _check_size(route: Route, size: int) -> None:
    if size > route.max_body_bytes:
        raise Refusal(413, f"{route.path} takes a body of at most {route.max_body_bytes:,} bytes. {route.too_large}")
