"""A custom tool: follows a sidecar, and copies each finished clip into a folder.

    python examples/watch_incidents.py 127.0.0.1:50051 collected/

It keeps its cursor in that folder, so it misses nothing while either side is down.
"""

import sys
from pathlib import Path

import backtrail


def collect(client: backtrail.Client, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    bookmark = folder / "cursor"
    for update in client.watch(bookmark.read_text() if bookmark.exists() else "", from_start=True):
        incident = update.incident
        out = folder / f"{incident.id}.mcap"
        if not (update.withdrawn or incident.clip.pending or out.exists()):
            lead = incident.bindings[0].topic if incident.bindings else "no lead"
            try:
                client.download_clip(incident.id, out)
                print(f"{incident.outcome.kind} ({lead}): {out}", flush=True)
            except (backtrail.NotFoundError, backtrail.InputError, backtrail.AccessError) as error:
                print(f"{incident.outcome.kind} ({lead}): {error}", flush=True)
        # Only now, so that an update that was cut short comes again.
        bookmark.write_text(update.cursor)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        with backtrail.Client(sys.argv[1]) as sidecar:
            collect(sidecar, Path(sys.argv[2]))
    except backtrail.BacktrailError as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        pass
