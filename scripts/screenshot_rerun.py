"""Runs the real Rerun viewer with no display, and writes what it shows. See screenshot-rerun."""

from __future__ import annotations

import io
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

import backtrail
from backtrail.viewers.rerun import incident, window
from backtrail.workbench.clips import viewing

WIDTH, HEIGHT = 1600, 936
# The window's own bar, which here holds only warnings about having no graphics card.
BAR = 36
# The viewer's notices on starting fade by then.
SETTLE_S = 8


def main(out: Path, recording: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if recording is None:
            first = backtrail.demo(workspace=scratch / "workspace").incidents[0]
            showing = viewing.from_workspace(first.id, scratch, workspace=scratch / "workspace")
            incident.save(showing, recording := scratch / "demo.rrd")
        with window.opened(recording, "--headless", "--window-size", f"{WIDTH}x{HEIGHT}") as (_, viewer):
            time.sleep(SETTLE_S)
            # Each picture makes it draw a frame, and the charts take a few to find their margins.
            pictures = [viewer.take_screenshot() for _ in range(3)] if viewer else []
    if not pictures:
        raise SystemExit("The viewer did not load the recording.")
    image = Image.open(io.BytesIO(pictures[-1])).convert("RGB").resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)
    out.parent.mkdir(parents=True, exist_ok=True)
    image.crop((0, BAR, WIDTH, HEIGHT)).quantize(256, Image.Quantize.FASTOCTREE).save(out, optimize=True)
    print(f"Wrote {out}: {out.stat().st_size // 1000} kB.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
