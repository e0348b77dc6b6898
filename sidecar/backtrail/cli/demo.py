"""The command `demo`."""

from __future__ import annotations

from argparse import Namespace

from backtrail.cli.exit_codes import DONE
from backtrail.cli.terminal import print_lines, progress_bar
from backtrail.model.errors import UsageError


def demo(options: Namespace) -> int:
    if options.replay:
        from backtrail.cli import replay_demo

        print_lines(replay_demo.demo(options))
        return DONE
    if options.view and options.live:
        raise UsageError("--view opens the recording's first incident, and does not go with --live. Drop one.")
    if options.live:
        from backtrail.cli import live_demo

        live_demo.demo(options)
        return DONE
    if options.speed is not None:
        raise UsageError("--speed goes with --live. Add that, or drop it.")
    from backtrail.cli import demo_text
    from backtrail.workbench.demo import demonstrating

    with progress_bar("Running the demo") as progress:
        tour = demonstrating.tour(options.workspace, progress)
    print_lines(demo_text.lines(tour, options.workspace))
    if options.view:
        from backtrail.cli.viewing import view_first

        view_first(tour.today.incidents, options.workspace)
    return DONE
