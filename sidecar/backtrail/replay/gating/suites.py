"""A suite: its cases, which of them are held out, and its archive."""

from __future__ import annotations

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from google.protobuf import json_format

from backtrail.model.errors import ReplayError
from backtrail.model.v1.gate_pb2 import CASE_KIND_FRESH, GateRequest, Suite, SuiteCase
from backtrail.model.v1.incident_pb2 import TIER_PHYSICS_REROLL
from backtrail.replay import perturbations
from backtrail.replay.adapter import Adapter
from backtrail.replay.changes import Change
from backtrail.replay.gating import cases
from backtrail.replay.tape import Numbers
from backtrail.replay.units import Mapper, batches

VERSION, FILE_NAME = 1, "suite.zip"
_MANIFEST = "suite.json"
_EPISODES_A_UNIT = 50


@dataclass
class Cases:
    suite: Suite
    arrays: list[bytes] = field(default_factory=list)
    """In the order of `suite.cases`."""

    def add(self, case: SuiteCase, compiled: cases.Compiled) -> None:
        case.changes.extend(map(Change.FromString, compiled.changes))
        self.suite.cases.append(case)
        self.arrays.append(compiled.arrays)


def _described(adapter: Adapter) -> Suite:
    places = adapter.places
    return Suite(
        version=VERSION,
        embodiment=adapter.embodiment,
        period_s=adapter.period_s,
        observations=map(str, places["observation"]),
        commands=map(str, places["command"]),
        actions=map(str, places["action"]),
        parameters=(each.name for each in adapter.parameters),
    )


def of_fresh_episodes(adapter: Adapter, request: GateRequest, spread: Numbers | None, mapper: Mapper) -> Cases:
    """Without a `spread` from the history, that of the baseline's calm episodes is used."""
    if spread is None:
        (spread,) = mapper("measuring each field", cases.measure_spread, [(adapter.path, request.baseline)])
    made = Cases(_described(adapter))
    made.suite.spreads.extend(perturbations.stated(adapter, spread))
    seeds = np.random.default_rng(request.seed).integers(2**32, 2**63, request.episodes).tolist()
    units = [cases.Fresh(adapter.path, spread, request.size, some) for some in batches(seeds, _EPISODES_A_UNIT)]
    sides: dict[str, bool] = {}
    for at, compiled in enumerate(each for some in mapper("compiling", cases.compile_fresh, units) for each in some):
        # By content, since an adapter with nothing random in it gives one episode many times.
        episode = hashlib.sha256(compiled.arrays).hexdigest()[:16]
        case = SuiteCase(name=f"fresh-{at + 1}", kind=CASE_KIND_FRESH, episode=episode, tier=TIER_PHYSICS_REROLL)
        case.held_out = sides.setdefault(episode, len(sides) % 2 == 1)
        made.add(case, compiled)
    return made


def is_held_out(episode: str) -> bool:
    """For a recording. It stays on its side in every suite, so no later suite holds out what was trained on."""
    return hashlib.sha256(episode.encode()).digest()[0] % 2 == 1


def archive(made: Cases) -> bytes:
    out = io.BytesIO()
    manifest = json_format.MessageToDict(
        made.suite, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
    with zipfile.ZipFile(out, "w") as zipped:
        zipped.writestr(_MANIFEST, json.dumps(manifest, indent=1), zipfile.ZIP_DEFLATED)
        for case, arrays in zip(made.suite.cases, made.arrays, strict=True):
            zipped.writestr(_member(case), arrays)
    return out.getvalue()


def held_out_of(path: Path, adapter: Adapter) -> Cases:
    try:
        with zipfile.ZipFile(path) as zipped:
            suite = json_format.Parse(zipped.read(_MANIFEST), Suite(), ignore_unknown_fields=True)
            if suite.version != VERSION:
                raise ReplayError(f"{path} is a suite of version {suite.version}. Upgrade Backtrail.")
            kept: Sequence[SuiteCase] = [case for case in suite.cases if case.held_out]
            arrays = [zipped.read(_member(case)) for case in kept]
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error, json_format.ParseError) as error:
        raise ReplayError(f"The suite {path} is gone or damaged ({error}). Compile a new one.") from None
    ours = _described(adapter)
    if any(getattr(suite, each.name) != value for each, value in ours.ListFields()):
        raise ReplayError(
            f"The suite {path} has other fields or another period than {adapter.path}. Compile a new one."
        )
    ours.MergeFrom(Suite(spreads=suite.spreads, cases=kept, left_out=suite.left_out))
    return Cases(ours, arrays)


def _member(case: SuiteCase) -> str:
    return f"{'held_out' if case.held_out else 'train'}/{case.name}.npz"
