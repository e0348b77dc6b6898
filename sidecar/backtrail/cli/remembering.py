"""The commands `resolve`, `similar` and `stats`, on a workspace or through a sidecar's client."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from backtrail.cli import memory_text
from backtrail.cli.terminal import tell
from backtrail.model.errors import UsageError
from backtrail.workbench import paths
from backtrail.workbench.printing import json_line

if TYPE_CHECKING:
    from backtrail.api.client import Client

_SCOPE = "since until robot site kind tz"
_IN_A_TERMINAL, _IN_JSON = 5, 10


def _flags(options: Namespace, names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names.split()}


def resolve(options: Namespace, client: Client | None) -> None:
    flags = _flags(options, "state cause fix ticket failure_class duplicate_of fixed_at fixed_in author tz")
    if client:
        incident = client.resolve(options.id, **flags)
    else:
        from backtrail.workbench.history import resolving

        incident = resolving.resolve(options.id, workspace=options.workspace, **flags)
    if not incident.id.startswith(options.id.strip().lower()):
        tell("note", f"{options.id} is linked under {incident.id}, which holds the resolution of the whole event.")
    print(json_line(incident) if options.json else "\n".join(memory_text.resolved(incident)))


def similar(options: Namespace, client: Client | None) -> None:
    flags = _flags(options, f"text limit {_SCOPE}")
    if options.limit is None:
        flags["limit"] = _IN_JSON if options.json else _IN_A_TERMINAL
    if client:
        found = client.similar(options.id, **flags)
    else:
        from backtrail.workbench.history import matching

        found = matching.similar(options.id, workspace=options.workspace, **flags)
    for line in map(json_line, found.matches) if options.json else memory_text.similar(found):
        print(line)
    if not found.matches:
        tell("note", "no other incident is like it." if found.incident_id else "no incident has any of those words.")


def stats(options: Namespace, client: Client | None) -> None:
    from backtrail.cli import stats_text

    flags = _flags(options, f"pattern compare top {_SCOPE}")
    if page := options.report and paths.absolute(options.report):
        if page.suffix.lower() not in (".html", ".htm"):
            raise UsageError(f"--report writes a web page, and {page.name} is not named as one. End it with .html.")
        paths.check_output(page, [])
    if client:
        found = client.stats(**flags)
    else:
        from backtrail.workbench.history import counting

        found = counting.stats(workspace=options.workspace, **flags)
    print(json_line(found) if options.json else "\n".join(stats_text.lines(found)))
    if page:
        from backtrail.reports import stats_page

        paths.write_whole(page, (f"{line}\n" for line in stats_page.render(found)))
        tell("wrote", options.report)
