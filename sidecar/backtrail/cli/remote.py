"""What --server, --token-file and --tls-ca lead to."""

from __future__ import annotations

import shlex
from argparse import Namespace
from typing import TYPE_CHECKING

from backtrail.model.errors import UsageError

if TYPE_CHECKING:
    from backtrail.api.client import Client


def client_of(options: Namespace) -> Client:
    from backtrail.api.client import Client
    from backtrail.doors.access import read_token
    from backtrail.workbench.paths import absolute

    token = read_token(options.token_file and absolute(options.token_file))
    return Client(options.server, token=token, tls_ca=options.tls_ca)


def same_place(options: Namespace) -> str:
    """What to add to a printed command, so that it asks the sidecar or workspace that this one did."""
    from backtrail.model.wording import printable

    given = ((name, getattr(options, name, None)) for name in ("workspace", "server", "token_file", "tls_ca"))
    return "".join(f" --{name.replace('_', '-')} {printable(shlex.quote(value))}" for name, value in given if value)


def is_remote(options: Namespace) -> bool:
    if options.server is None and (options.token_file or options.tls_ca):
        raise UsageError("--token-file and --tls-ca go with --server. Add it, or drop them.")
    return options.server is not None
