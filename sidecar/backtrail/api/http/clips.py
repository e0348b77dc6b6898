"""Sends a clip, whole or in ranges."""

from __future__ import annotations

from pathlib import Path

from starlette.responses import FileResponse
from starlette.types import Message, Receive, Scope, Send

from backtrail.api.http.refusals import Refusal
from backtrail.model.errors import NotFoundError

MEDIA_TYPE = "application/octet-stream"


class ClipResponse(FileResponse):
    """Starlette's ranges, with its plain-text refusals raised as ours."""

    chunk_size = 256 * 1024

    def __init__(self, path: Path) -> None:
        try:
            stat = path.stat()
        except OSError as error:
            raise NotFoundError(f"The clip {path} cannot be read: {error.strerror}.") from None
        super().__init__(path, media_type=MEDIA_TYPE, filename=path.name, stat_result=stat)
        self._size = stat.st_size

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_refused(message: Message) -> None:
            if message.get("status") == 416:
                text = f"That range is outside the clip. Ask for bytes 0 to {self._size - 1}."
                raise Refusal(416, text, {"Content-Range": f"bytes */{self._size}"})
            if message.get("status") == 400:
                raise Refusal(400, "The Range header cannot be read. Write it as bytes=0-1023.")
            await send(message)

        await super().__call__(scope, receive, send_unless_refused)
