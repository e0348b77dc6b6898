"""One replay, as a worker runs it: from a tape to a comparison and two MCAP files."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from backtrail.model import tiers
from backtrail.model.errors import ReplayError
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Excerpt, Incident, Proof, Repair
from backtrail.model.v1.replay_pb2 import Replay
from backtrail.replay import comparing, preflight, sampling
from backtrail.replay.changes import Change, described
from backtrail.replay.proving import prove
from backtrail.replay.repairs import Mender
from backtrail.replay.robot import Robot, load
from backtrail.replay.rolling import roll
from backtrail.replay.scripts import Script, chosen, offset_of, outlasting
from backtrail.replay.tape import Run, Tape
from backtrail.replay.tidying import tidied
from backtrail.replay.validation import rerun
from backtrail.replay.writing import write_run

# So that a viewer sees the fall, and not only its start.
_LINGER_S = 0.5


class Order(NamedTuple):
    """The contract's messages travel as bytes."""

    adapter: Path
    topics: frozenset[str]
    incident: bytes
    excerpt: bytes
    tape: Tape
    decision_ns: int
    changes: Sequence[bytes]
    leads: bool


class Result(NamedTuple):
    replay: bytes
    proof: bytes
    files: dict[str, bytes]
    """By `unchanged` and `changed`."""


def run_order(order: Order) -> Result:
    robot, incident = load(order.adapter), Incident.FromString(order.incident)
    changes, tape = [Change.FromString(each) for each in order.changes], order.tape
    facts = preflight.Facts(incident.identity, robot.adapter, order.topics)
    reach = preflight.reach(facts, changes)
    if reach.tier == contract.TIER_PLAYBACK:
        raise ReplayError(reach.why_not_higher)
    replay, proof = Replay(incident_id=incident.id, changes=changes), Proof()
    attempt = _by_policy if reach.tier == contract.TIER_POLICY_ONLY else _by_physics
    runs = attempt(robot, order, incident, tape, replay, proof)
    reach = preflight.reach(replace(facts, validation=replay.validation), changes)
    replay.tier, replay.why_not_higher = reach.tier, reach.why_not_higher
    if order.leads:
        proof.MergeFrom(Proof(tier=reach.tier, finding=replay.finding))
        if replay.HasField("validation"):
            proof.validation.CopyFrom(replay.validation)
        for repair in proof.repairs:
            repair.tier = reach.tier if repair.gist or repair.effect else contract.TIER_UNSPECIFIED
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, run in zip(("unchanged", "changed"), runs, strict=False):
            said = {"incident_id": incident.id, "run": name, "tier": tiers.name(reach.tier), "finding": replay.finding}
            write_run(Path(folder, name), robot, run, metadata=said)
            files[name] = Path(folder, name).read_bytes()
    return Result(replay.SerializeToString(), proof.SerializeToString(), files)


def _by_physics(robot: Robot, order: Order, incident: Incident, tape: Tape, replay: Replay, proof: Proof) -> list[Tape]:
    entry = preflight.recorded_policy(robot.adapter, incident.identity)
    policy, outcome_ns = robot.policy(entry.name), incident.outcome.time_ns
    if not tape.state.shape[1]:
        raise ReplayError(f"The recording has no saved state on {robot.adapter.state[0].topic} at that time.")
    made = rerun(robot, entry, tape, tape.step_at(outcome_ns - robot.adapter.period))
    replay.validation.CopyFrom(made.validation)
    first, changes = _placed(made.tape, order, replay, robot)
    last = made.run.failed_at if made.run.failed_at is not None else made.recorded_failure
    script = made.script if last is None else outlasting(robot, made.script, last, changes)
    linger = round(_LINGER_S / robot.adapter.period_s)
    runs: list[Run] = [roll(robot, policy, script, rewards=False, linger=linger)]
    if order.leads:
        proved = prove(robot, policy, made, incident, Excerpt.FromString(order.excerpt))
        proof.repairs.extend(proved.repairs)
        runs += [proved.best] if proved.best else []
        if proved.best:
            replay.time_ns = proved.repairs[0].time_ns
            first = made.tape.step_at(replay.time_ns)
    elif changes:
        runs.append(roll(robot, policy, script.changed(changes), rewards=False, linger=linger))
    _compare(robot, runs, first, replay)
    what = " and ".join(map(described, replay.changes))
    changed = replay.changed if changes else None
    replay.finding = (
        proved.finding if order.leads else comparing.physics_finding(replay.unchanged, changed, what, replay.time_ns)
    )
    return [*runs]


def _by_policy(robot: Robot, order: Order, incident: Incident, tape: Tape, replay: Replay, proof: Proof) -> list[Tape]:
    policy = robot.policy(preflight.recorded_policy(robot.adapter, incident.identity).name)
    tape = replace(tape, state=tape.state[:, :0]).between(0, tape.step_at(incident.outcome.time_ns) + 1)
    tape = tidied(robot, policy, sampling.unbroken(tape, len(tape) - 1, None, robot.adapter.period_s))
    first, changes = _placed(tape, order, replay, robot)
    runs = [comparing.as_chosen(robot, policy, tape, []) if changes else tape]
    runs.append(comparing.as_chosen(robot, policy, tape, changes))
    _compare(robot, runs, first, replay)
    what = f"With {' and '.join(map(described, replay.changes))}" if changes else "Given the recorded observations"
    replay.finding = comparing.policy_finding(robot, replay.differences, what)
    if order.leads:
        action = offset_of(robot, "action", chosen(policy, tape), tape.action)
        script = Script(tape.state[0], tape.command, tape.parameters, action=action)
        mender = Mender(robot.adapter, tape, script, Excerpt(), incident.outcome.time_ns)
        for mend in filter(lambda mend: mend.part == "action", mender.found):
            time_ns, end_ns = (int(tape.time_ns[at]) for at in (mend.first, mend.end - 1))
            text = f"{mend.gist}, against what the policy would have chosen."
            proof.repairs.append(Repair(topic=mend.topic, time_ns=time_ns, end_ns=end_ns, gist=mend.gist, text=text))
        replay.finding += " Without physics, no lead gains or loses rank."
    return runs


def _placed(tape: Tape, order: Order, replay: Replay, robot: Robot) -> tuple[int, list[Change]]:
    """The decision's step, and the changes with their times counted from the tape's start."""
    first, period_s = tape.step_at(order.decision_ns), robot.adapter.period_s
    if replay.changes and abs(int(tape.time_ns[first]) - order.decision_ns) > 2 * robot.adapter.period:
        outcome_ns = Incident.FromString(order.incident).outcome.time_ns
        earliest, latest = ((outcome_ns - int(tape.time_ns[at])) / 1e9 for at in (0, -1))
        raise ReplayError(
            f"The recording has no decision then. Give --before from {max(latest, 0):.2f}s to {earliest:.2f}s."
        )
    replay.time_ns = int(tape.time_ns[first])
    changes = [Change.FromString(each) for each in order.changes]
    for change in changes:
        change.after_s += first * period_s
    return first, changes


def _compare(robot: Robot, runs: Sequence[Tape], first: int, replay: Replay) -> None:
    for run, summary in zip(runs, (replay.unchanged, replay.changed), strict=False):
        summary.MergeFrom(comparing.summed_up(run, first))
        summary.SetInParent()
    if len(runs) == 2:
        replay.differences.extend(comparing.differences(robot, *runs))
