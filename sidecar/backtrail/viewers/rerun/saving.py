"""An .rrd file that is written whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rerun as rr

from backtrail.model.errors import UsageError
from backtrail.viewers.rerun.canvas import new_stream


@contextmanager
def stream_to(out: Path, application: str, name: str) -> Iterator[rr.RecordingStream]:
    """Rerun keeps a person's changes to a layout for each `application`, so each layout needs its own."""
    stream, draft = new_stream(application), out.with_name(f".{out.name}.{os.urandom(4).hex()}.part")
    try:
        draft.touch()
        stream.save(draft)
        stream.send_recording_name(name)
        yield stream
        try:
            stream.flush()
        except RuntimeError as error:
            raise OSError(None, str(error)) from None
        stream.disconnect()
        draft.replace(out)
    except OSError as error:
        raise UsageError(
            f"{out} cannot be written: {error.strerror}. Free some space, or choose another path."
        ) from None
    finally:
        stream.disconnect()
        draft.unlink(missing_ok=True)
