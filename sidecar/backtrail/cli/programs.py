"""`replay --program`."""

from __future__ import annotations

from argparse import Namespace

from backtrail.cli.exit_codes import CHECK_SAID_NO, DONE, PART_LOST
from backtrail.model.errors import UsageError
from backtrail.workbench.printing import json_line
from backtrail.workbench.replays.programs import replay_programs

_SUITED = ("command", "id", "program", "config", "json", "workspace")
_FLAGS = {"lasting": "for"}


def replay(options: Namespace) -> int:
    for name, value in vars(options).items():
        if value and name not in _SUITED:
            flag = _FLAGS.get(name, name.replace("_", "-"))
            raise UsageError(f"--program runs here, on the recording as it is, and takes no --{flag}. Drop that.")
    run = replay_programs(options.id, options.program, workspace=options.workspace, config=options.config)
    print(json_line(run) if options.json else run.summary)
    return CHECK_SAID_NO if not run.matches else PART_LOST if run.lost else DONE
