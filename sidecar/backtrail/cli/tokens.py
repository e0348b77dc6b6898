"""The command `token`: its flags, and what it prints."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from backtrail.cli.exit_codes import CHECK_SAID_NO, DONE
from backtrail.model.errors import UsageError

if TYPE_CHECKING:
    from backtrail.api.client import Client
    from backtrail.model.v1.token_pb2 import RevokeTokenResponse, Token

_CREATE_FLAGS = ("role", "tenant", "robot", "label", "expires", "max_robots", "max_messages", "max_bytes")


def add(command: Callable[..., ArgumentParser], remote: str) -> None:
    token = command(
        "token",
        "create, list or revoke the tokens of a hub or sidecar",
        f"--json {remote}",
        "create --role reviewer --tenant acme --label on-call --expires 90d",
        "create --role robot --tenant acme --robot amr-07",
        "create --role guest --max-robots 1",
        "list",
        "revoke 5c1e --purge",
        "revoke --server hub:50051 --token-file mine",
    )
    token.add_argument("action", choices=("create", "list", "revoke"))
    token.add_argument("id", nargs="?", metavar="ID", help="to revoke: a token's id, or a unique start of it")
    token.add_argument("--purge", action="store_true", help="also remove all that the revoked guest sent")
    new = token.add_argument_group("a new token")
    new.add_argument("--role", choices=("viewer", "reviewer", "robot", "guest", "admin"), help="what it may do")
    new.add_argument("--tenant", metavar="NAME", help="whose data it reaches, as in robot.toml (default: default)")
    new.add_argument("--robot", metavar="ID", help="ties a robot's token to this robot_id (default: any)")
    new.add_argument("--label", metavar="TEXT", help="who or what it is for")
    new.add_argument("--expires", metavar="DURATION", help="its life, such as 30d (default: no end; a guest: 72h)")
    guest = token.add_argument_group("a guest's allowance")
    guest.add_argument("--max-robots", metavar="N", type=int, help="default: 3")
    guest.add_argument("--max-messages", metavar="N", type=int, help="default: 5000000")
    guest.add_argument("--max-bytes", metavar="SIZE", help="default: 1GB")


def run(options: Namespace, client: Client | None) -> int:
    from backtrail.cli.text import columns
    from backtrail.workbench.printing import json_line

    _check(options, client is not None)
    if client:
        return _tell_revoked(client.revoke_token(purge=options.purge), options.json)
    from backtrail.workbench.access import tokens

    if options.action == "create":
        _create(options)
    elif options.action == "revoke":
        return _tell_revoked(tokens.revoke(options.id, purge=options.purge, workspace=options.workspace), options.json)
    elif options.json:
        for token in tokens.list_tokens(workspace=options.workspace):
            print(json_line(token))
    elif rows := [_row(token) for token in tokens.list_tokens(workspace=options.workspace)]:
        print("\n".join(columns([("id", "tenant", "role", "state", "label", "limits"), *rows])))
    else:
        print("No tokens yet. `backtrail token create --role viewer` makes one.")
    return DONE


def _check(options: Namespace, is_remote: bool) -> None:
    if options.action == "create" and options.role is None:
        raise UsageError("A token needs a role. Give --role viewer, reviewer, robot, guest or admin.")
    for name in () if options.action == "create" else _CREATE_FLAGS:
        if getattr(options, name) is not None:
            raise UsageError(f"--{name.replace('_', '-')} goes with `token create`. Drop it.")
    if options.action != "revoke" and (options.id is not None or options.purge):
        raise UsageError("An id and --purge go with `token revoke`. Drop them.")
    if is_remote and (options.action != "revoke" or options.id is not None):
        raise UsageError("With --server, a token can only revoke itself. Run this on the hub's machine, without it.")
    if options.action == "revoke" and not is_remote and options.id is None:
        raise UsageError("Give the id of the token to revoke, which `backtrail token list` shows.")


def _create(options: Namespace) -> None:
    from backtrail.cli.terminal import tell
    from backtrail.model.toml_values import duration_ns, size_bytes
    from backtrail.model.v1.token_pb2 import Allowance
    from backtrail.workbench.access import tokens
    from backtrail.workbench.paths import workspace_folder
    from backtrail.workbench.printing import json_line

    def read(flag: str, parse: Callable[[object], int]) -> int | None:
        try:
            return None if (given := getattr(options, flag.replace("-", "_"))) is None else parse(given)
        except ValueError as error:
            raise UsageError(f"--{flag} {error}.") from None

    allowed = Allowance(
        robots=read("max-robots", _up_to(tokens.MAX_ROBOTS)),
        messages=read("max-messages", _up_to(10**15)),
        bytes=read("max-bytes", size_bytes),
    )
    made = tokens.create(
        options.role,
        tenant=options.tenant,
        robot_id=options.robot,
        label=options.label or "",
        life_ns=read("expires", duration_ns),
        allowed=allowed,
        workspace=options.workspace,
    )
    print(json_line(made) if options.json else made.secret)
    token_id, tenant, role, state, _, limits = _row(made.token)
    described = "; ".join(filter(None, (f"{role} of the tenant {tenant}", state, limits)))
    where = workspace_folder(options.workspace)
    tell("created", f"token {token_id} in {where}: {described}. Its secret is not kept, so it is shown only now.")


def _up_to(most: int) -> Callable[[object], int]:
    def checked(number: object) -> int:
        if not (isinstance(number, int) and 0 < number <= most):
            raise ValueError(f"must be from 1 to {most:,}")
        return number

    return checked


def _row(token: Token) -> tuple[str, str, str, str, str, str]:
    import time

    from backtrail.model.callers import role_name
    from backtrail.model.wording import size, wall_time

    if token.revoked_ns or token.expires_ns:
        word = "revoked" if token.revoked_ns else "expired" if token.expires_ns <= time.time_ns() else "valid until"
        state = f"{word} {wall_time(token.revoked_ns or token.expires_ns, 0):%Y-%m-%d %H:%M} UTC"
    else:
        state = "valid"
    used, allowed, limits = token.used, token.allowed, token.robot_id and f"only {token.robot_id}"
    if token.HasField("allowed"):
        limits = f"robots {used.robots} of {allowed.robots}, messages {used.messages:,} of {allowed.messages:,}, "
        limits += f"{size(used.bytes)} of {size(allowed.bytes)}"
    return token.id, token.tenant_id, role_name(token), state, token.label, limits


def _tell_revoked(response: RevokeTokenResponse, as_json: bool) -> int:
    from backtrail.workbench.printing import json_line

    print(json_line(response) if as_json else "\n".join(_revoked(response)))
    return CHECK_SAID_NO if response.HasField("receipt") and not response.receipt.verified else DONE


def _revoked(response: RevokeTokenResponse) -> Iterator[str]:
    from backtrail.cli.text import columns

    yield f"Revoked {response.token.id}."
    if response.HasField("receipt"):
        removals = response.receipt.removals
        rows = [(each.what, f"{each.removed:,}", f"{each.left:,}") for each in removals if each.removed or each.left]
        yield from columns([("", "removed", "left"), *rows], "  ")
        again = f"Counted again in {len(removals)} places"
        yield (
            f"{again}: nothing is left."
            if response.receipt.verified
            else f"{again}: some is left. Tell the hub's owner."
        )
