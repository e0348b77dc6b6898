"""Private. The `backtrail` command."""

from __future__ import annotations

import gc
import io
import os
import sys
from collections.abc import Sequence

from backtrail.cli import commands
from backtrail.cli.arguments import parser
from backtrail.cli.exit_codes import DONE, INTERRUPTED, UNUSABLE
from backtrail.model.errors import BacktrailError

_CHANGE_INCIDENTS = ("attribute", "replay", "review", "resolve")


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit code."""
    # Most of a short run is imports, which make many objects and no garbage.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # JSON and TOML are UTF-8, whatever the locale. Only a terminal has a say.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
    # gRPC's own log lines would come between ours, and say less.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    options = parser().parse_args(arguments)
    from backtrail.cli import stray_settings, terminal

    stray_settings.warn(options)
    try:
        code = commands.run(options)
        sys.stdout.flush()
        if options.command in _CHANGE_INCIDENTS:
            from backtrail.cli import alerting

            alerting.send_due(options)
    except BacktrailError as error:
        terminal.tell("error", str(error))
        return UNUSABLE
    except KeyboardInterrupt:
        terminal.tell("stopped", "what was finished is stored.")
        return INTERRUPTED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # The reader, such as `head`, has what it wanted.
        if isinstance(error, BrokenPipeError):
            return DONE
        terminal.tell(
            "error", f"{error.filename or 'the output'}: {error.strerror or error}. Check the path and its disk."
        )
        return UNUSABLE
    # Nor is there any garbage worth looking for on the way out.
    gc.freeze()
    return code
