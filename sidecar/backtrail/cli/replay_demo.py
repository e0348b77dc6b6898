"""`demo --replay` for a terminal, each step with the command that repeats it."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from backtrail.cli import memory_text, text
from backtrail.cli.demo_text import INDENT, MARGIN, Step, command_line, numbered
from backtrail.cli.terminal import progress_bar
from backtrail.memory import account
from backtrail.model import proofs, tiers
from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import TIER_POLICY_ONLY, Incident
from backtrail.replay.changes import described
from backtrail.replay.episodes import CONFIG
from backtrail.workbench.demo import replay_tour
from backtrail.workbench.demo.demo_falls import FALLS, RUNS, fall_file
from backtrail.workbench.demo.replay_tour import Leg


def demo(options: Namespace) -> Iterator[str]:
    if options.view or options.live or options.speed is not None:
        raise UsageError("--replay is a demo of its own, and does not go with --view, --live or --speed. Drop those.")
    with progress_bar("Running the demo") as progress:
        legs = replay_tour.tour(options.workspace, progress)
    command, first = partial(command_line, options.workspace), _id(legs[0].incidents[0])
    yield "Two robots in MuJoCo: a carrier that balances on two wheels, and a trotter on four legs."
    yield from numbered((step(legs) for step in (_record, _attribute, _replay, _scan, _gate)), options.workspace)
    tries = [
        (command("list"), "the incidents, with their tiers"),
        (command("replay", first, "--policy", "steady"), "the same moment with another policy"),
        (command("gate", "--show", legs[0].gates[0].id[: text.SHORT_ID]), "a gate's report, with its regressions"),
    ]
    yield from ("", "Try:", *text.columns(tries, MARGIN), "")
    yield f"For your own robot, copy the adapter in {text.near(legs[0].folder)}"


def _id(incident: Incident) -> str:
    return incident.id[: text.SHORT_ID]


def _record(legs: Sequence[Leg]) -> Step:
    yield "Record: each robot has good runs, and runs in which it falls. No recording says what was done to it"
    rows = [(f"{leg.name} {fall_file(at)}", fall.what) for leg in legs for at, fall in enumerate(FALLS[leg.name])]
    yield from memory_text.facts(rows, INDENT)


def _attribute(legs: Sequence[Leg]) -> Step:
    yield "Attribute: leads from the logs alone. A minute of good running is too little to trust one on"
    rows = []
    for leg in legs:
        for each in map(proofs.unproved, leg.incidents):
            lead = each.bindings[0].topic if each.bindings else "none"
            rows.append((_id(each), f"{leg.name} {Path(each.recording).name}", f"first lead: {lead}"))
    yield from text.columns(rows, MARGIN)
    yield ["attribute", text.near(legs[0].folder / RUNS), "--config", text.near(legs[0].folder / CONFIG)]


def _replay(legs: Sequence[Leg]) -> Step:
    yield "Replay: each lead is repaired in turn, and the moment is run again"
    rows = [
        (_id(each), f"{each.proof.finding} [{account.status_word(each.status)}, {tiers.badge(each)}]")
        for leg in legs
        for each in leg.incidents
    ]
    yield from memory_text.facts(rows, INDENT)
    yield ["replay", _id(legs[0].incidents[0]), "--leads"]


def _scan(legs: Sequence[Leg]) -> Step:
    yield "Scan: decisions in the good running that were one perturbation from a fall"
    rows = []
    for leg in legs:
        found = [each for each in leg.scan.findings if each.tier > TIER_POLICY_ONLY]
        such = f", such as {described(found[0].change)} [{tiers.name(found[0].tier)}]" if found else ""
        rows.append((leg.name, f"{len(found)} in {text.count(leg.scan.rerolls, 'run')} of physics{such}"))
    yield from memory_text.facts(rows, INDENT)
    yield ["scan", "--embodiment", legs[0].name, "--budget", str(replay_tour.BUDGET)]


def _gate(legs: Sequence[Leg]) -> Step:
    yield f"Gate: two candidates against v1, on those findings and {replay_tour.EPISODES} fresh episodes"
    rows = [("ROBOT", "CANDIDATE", "VERDICT", "ONLY V1 FALLS", "ONLY IT FALLS", "P")]
    for leg in legs:
        for gate in leg.gates:
            verdict = "passed" if gate.passed else "blocked"
            figures = str(gate.wins), str(gate.losses), f"{gate.p_value:.2g}"
            rows.append((leg.name, gate.request.candidate, verdict, *figures))
    yield from text.columns(rows, MARGIN)
    yield ["gate", replay_tour.CANDIDATES[-1], "--embodiment", legs[0].name, "--episodes", str(replay_tour.EPISODES)]
