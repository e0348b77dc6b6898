"""The port's two paths for guests. Each frame is a request in JSON, and is answered in order."""

from __future__ import annotations

import asyncio
import json
import logging
from contextlib import suppress

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from backtrail.doors import bodies
from backtrail.model.errors import BacktrailError, UnavailableError
from backtrail.model.v1.service_pb2 import GuestPushRequest
from backtrail.model.v1.token_pb2 import RevokeTokenRequest
from backtrail.workbench.printing import json_line
from backtrail.workbench.sidecar import Sidecar

PUSH, REVOKE = "/guest/push", "/guest/revoke"
CALLS = {PUSH: "GuestPush", REVOKE: "RevokeToken"}
_REQUEST_S = 10.0


async def attend(connection: ServerConnection, sidecar: Sidecar, path: str) -> None:
    loop = asyncio.get_running_loop()
    closing: list[asyncio.Task[None]] = []

    def close(reason: str) -> None:
        closing.append(loop.create_task(connection.close(CloseCode.POLICY_VIOLATION, reason)))

    with suppress(ConnectionClosed, asyncio.TimeoutError):
        if path == REVOKE:
            frame = await asyncio.wait_for(connection.recv(), _REQUEST_S)
            await connection.send(await asyncio.to_thread(_answer, sidecar, path, frame))
            return
        with sidecar.gatekeeper.holding(sidecar.caller, lambda reason: loop.call_soon_threadsafe(close, reason)):
            async for frame in connection:
                await connection.send(await asyncio.to_thread(_answer, sidecar, path, frame))


def _answer(sidecar: Sidecar, path: str, frame: str | bytes) -> str:
    body = frame.encode() if isinstance(frame, str) else frame
    try:
        if path == REVOKE:
            return json_line(sidecar.revoke_token(bodies.from_json(body, RevokeTokenRequest)))
        return json_line(sidecar.guest_push(bodies.from_json(body, GuestPushRequest)))
    except BacktrailError as error:
        return json.dumps({"error": str(error)[:2000], "retry": isinstance(error, UnavailableError)})
    except Exception as error:
        logging.getLogger("backtrail").error("A guest's call failed: %r", error)
        return json.dumps({"error": f"The hub failed with {type(error).__name__}. This is a bug.", "retry": False})
