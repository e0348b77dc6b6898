"""A slice as a file. Every later release must read what this one writes, and work out the same id."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from google.protobuf import json_format

from backtrail import _core
from backtrail.model.errors import InputError
from backtrail.model.v1.curation_pb2 import Pair, Slice

FORMAT_VERSION = 1
MAX_BYTES = 1 << 30


def substance(pair: Pair) -> list[object]:
    """What training would see. A trusted lead that a person then confirms, or a file that moves, changes none of it."""
    outcome, identity = pair.outcome, pair.identity
    return [
        *(pair.id, pair.label, pair.split, outcome.kind, outcome.time_ns),
        *(pair.topic, pair.decision_ns, pair.decision_end_ns, pair.start_ns, pair.end_ns),
        *(identity.embodiment, identity.policy_version, identity.task_id),
    ]


def id_of(made: Slice) -> str:
    content = json.dumps([made.spec, [substance(pair) for pair in made.pairs]], separators=(",", ":"))
    return hashlib.sha256(content.encode()).hexdigest()[:20]


def lines(made: Slice) -> Iterator[str]:
    """The proto's JSON with one outcome a line, so that two manifests can be compared with diff."""
    yield f'{{"format_version":{made.format_version},"id":"{made.id}","spec":{json.dumps(made.spec)}'
    yield f',"tenant_id":{json.dumps(made.tenant_id)}'
    for key, entries in (("pairs", made.pairs), ("left_out", made.left_out)):
        yield f',\n"{key}":['
        for index, entry in enumerate(entries):
            yield f"{',' if index else ''}\n{_core.json_line(entry.DESCRIPTOR.full_name, entry.SerializeToString())}"
        yield "\n]"
    yield "}\n"


def read(path: Path) -> Slice:
    foreign = f"{path} is not the manifest of a slice"
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES) if b"{" in file.peek(8)[:8] else b""
        content = json.loads(data)
        if (version := int(content["format_version"])) > FORMAT_VERSION:
            raise InputError(
                f"{path} was written by a newer release of Backtrail (its format is {version}, and this release "
                f"reads {FORMAT_VERSION}). Upgrade Backtrail."
            )
        made = json_format.ParseDict(content, Slice(), ignore_unknown_fields=True)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError, json_format.ParseError):
        raise InputError(f"{foreign}, or is cut short. Give a file that `backtrail curate` wrote.") from None
    if made.id != id_of(made):
        raise InputError(
            f"{foreign} as it was written: its pairs or spec were edited. Change the spec and curate again."
        )
    return made
