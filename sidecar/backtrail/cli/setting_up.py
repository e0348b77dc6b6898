"""The commands `init` and `extension`."""

from __future__ import annotations

import shlex
import sys
from argparse import Namespace

from backtrail.cli import text
from backtrail.cli.exit_codes import DONE, INTERRUPTED
from backtrail.cli.terminal import progress_bar, tell
from backtrail.memory.account import printable
from backtrail.model.errors import UsageError


def init(options: Namespace) -> int:
    if options.bridge is not None or options.ros2:
        return _run_wizard(options)
    if options.listen is not None:
        raise UsageError("--listen goes with --bridge or --ros2. Add one, or drop it.")
    from backtrail.workbench.setup.initializing import written

    out = None if options.out == "-" else options.out
    with progress_bar("Reading") as progress:
        draft = written(options.recording, options.from_file, out, options.force, progress)
    for remark in draft.remarks:
        tell("note", remark)
    if out is None:
        sys.stdout.write(draft.text())
    else:
        counts = [text.count(len(draft.active(f"{noun}s")), noun) for noun in ("decision", "signal", "outcome")]
        then = [
            "backtrail",
            "doctor",
            options.recording or "RECORDING",
            *([] if out == "robot.toml" else ["--config", out]),
        ]
        print(printable(f"Wrote {out}: {', '.join(counts)}. Read it through, then run: {shlex.join(then)}"))
    return DONE


def _run_wizard(options: Namespace) -> int:
    from backtrail.cli.wizard import set_up

    try:
        set_up(options)
    except KeyboardInterrupt:
        print(file=sys.stderr)
        tell("stopped", "nothing was written.")
        return INTERRUPTED
    return DONE


def extension(options: Namespace) -> int:
    from backtrail.viewers.extension import installing

    if options.out is not None:
        foxe, layout = map(text.near, installing.write(options.out))
        print(printable(f"Wrote {foxe} and {layout}. Drop each on the viewer's window, in that order."))
        return DONE
    for done in installing.install():
        print(printable(f"Installed for {done.viewer}. Restart it, then import the layout {done.layout}"))
    return DONE
