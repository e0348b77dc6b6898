"""Retrains one of the demo's robots on an exported suite, and gates the result on the held-out cases.

    backtrail demo --replay --workspace try-it
    python examples/retrain.py try-it carrier

The training uses only MuJoCo, the robot's own files and the suite's arrays. It exits 1 if the gate blocks the result.
"""

import argparse
import io
import json
import runpy
import sys
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np
import onnxruntime
from numpy.typing import NDArray

import backtrail

Array = NDArray[np.float64]
Case = dict[str, Array]
Policy = Callable[[Array], Array]
ENTRY = '\n[[policies]]\nname = "retrained"\nsource = "retrained.py:act"\nfiles = {}\n'
BATCH, TRIED, BEST = 10, 12, 4
WHOLE = mujoco.mjtState.mjSTATE_INTEGRATION
WORLD = sum(
    int(getattr(mujoco.mjtState, f"mjSTATE_{name}"))
    for name in ("QFRC_APPLIED", "XFRC_APPLIED", "EQ_ACTIVE", "MOCAP_POS", "MOCAP_QUAT")
)


def through(case: Case, part: str, step: int, rows: list[Array]) -> Array:
    """The newest of `rows`, after the case's noise, faults and perturbations."""
    value = rows[step]
    if f"{part}_source" in case:
        late = [rows[int(source)][column] for column, source in enumerate(case[f"{part}_source"][step])]
        value = np.array(late) * case[f"{part}_gain"][step]
    return np.asarray(value + case[f"{part}_offset"][step])


class Simulator:
    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.code = runpy.run_path(str(folder / f"{manifest['embodiment']}.py"))
        self.model = mujoco.MjModel.from_xml_path(str(folder / f"{manifest['embodiment']}.xml"))
        self.data, self.parameters = mujoco.MjData(self.model), manifest["parameters"]
        self.substeps = round(manifest["period_s"] / self.model.opt.timestep)

    def rewards(self, policy: Policy, case: Case) -> list[float]:
        """One for each step that the robot stays up."""
        model, data, code = self.model, self.data, self.code
        mujoco.mj_setState(model, data, case["state"], WHOLE)
        observed, chosen, earned, configured = [], [], [], None
        for step, command in enumerate(case["command"]):
            parameters = dict(zip(self.parameters, case["parameters"][step].tolist(), strict=True))
            if parameters != configured:
                code["configure"](model, configured := parameters)
                mujoco.mj_setConst(model, mujoco.MjData(model))
            if "world" in case:
                mujoco.mj_setState(model, data, case["world"][step], WORLD)
            mujoco.mj_forward(model, data)
            if code["margin"](model, data) <= 0:
                break
            earned.append(code["reward"](model, data, command))
            observed.append(code["observe"](model, data))
            chosen.append(policy(np.concatenate([through(case, "observation", step, observed), command])))
            code["act"](model, data, through(case, "action", step, chosen), parameters)
            mujoco.mj_step(model, data, self.substeps)
        return earned


class Form(NamedTuple):
    """A family of policies: v1, with each of its gains multiplied by a factor."""

    gains: int
    policy: Callable[[Array], Policy]
    source: Callable[[Array], str]
    imports: list[str]


def carrier(folder: Path) -> Form:
    # v1 is linear, so its answers to the unit vectors are its weights.
    v1 = onnxruntime.InferenceSession(str(folder / "v1.onnx"))
    weights = np.vstack([v1.run(None, {"inputs": row[None]})[0] for row in np.eye(6, dtype=np.float32)]).T
    return Form(
        weights.shape[1],
        lambda factors: (weights * factors).dot,
        lambda factors: f"import numpy\n\nact = numpy.array({(weights * factors).round(4).tolist()}).dot\n",
        [],
    )


def trotter(folder: Path) -> Form:
    trot, v1 = runpy.run_path(str(folder / "policy.py"))["Trot"], json.loads((folder / "v1.json").read_bytes())

    def gains(factors: Array) -> dict[str, float]:
        return {name: round(v1[name] * factor, 4) for name, factor in zip(v1, factors.tolist(), strict=True)}

    return Form(
        len(v1),
        lambda factors: trot(gains(factors)),
        lambda factors: f"from policy import Trot\n\nact = Trot({gains(factors)})\n",
        ["policy.py"],
    )


FORMS = {"carrier": carrier, "trotter": trotter}


def train(simulator: Simulator, form: Form, cases: list[Case], rounds: int) -> Array:
    """A cross-entropy search over the logarithms of the factors."""

    def worth(logs: Array, case: Case) -> float:
        earned, steps = simulator.rewards(form.policy(np.exp(logs)), case), len(case["command"])
        return sum(earned) / steps + (len(earned) == steps)

    rng, mean, spread = np.random.default_rng(0), np.zeros(form.gains), np.full(form.gains, 0.3)
    for _ in range(rounds):
        batch = [cases[at] for at in rng.permutation(len(cases))[:BATCH]]
        tried = rng.normal(mean, spread, (TRIED, form.gains))
        best = tried[np.argsort([-sum(worth(logs, case) for case in batch) for logs in tried])[:BEST]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.03
    return np.asarray(np.exp(mean))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path, help="where `backtrail demo --replay` ran")
    parser.add_argument("robot", choices=FORMS)
    parser.add_argument("--rounds", type=int, default=8, help="of the search (default: 8)")
    parser.add_argument("--episodes", type=int, default=200, help="fresh ones in the suite (default: 200)")
    options = parser.parse_args(arguments)
    workspace, name = options.workspace, options.robot
    if not (adapter := workspace / "demo" / "robots" / name / "adapter.toml").is_file():
        parser.error(f"{workspace} has no {name}. Run: backtrail demo --replay --workspace {workspace}")

    folder = adapter.parent
    suite = backtrail.gate(embodiment=name, episodes=options.episodes, export=folder / "suite.zip", workspace=workspace)
    with zipfile.ZipFile(folder / "suite.zip") as zipped:
        manifest = json.loads(zipped.read("suite.json"))
        members = [each for each in zipped.namelist() if each.startswith("train/")]
        cases = [dict(np.load(io.BytesIO(zipped.read(each)))) for each in members]
    print(f"Training on {len(cases)} of the suite's {len(manifest['cases'])} cases.", flush=True)

    form = FORMS[name](folder)
    factors = train(Simulator(folder, manifest), form, cases, options.rounds)
    (folder / "retrained.py").write_text(form.source(factors), encoding="utf-8")
    if (entry := ENTRY.format(json.dumps(form.imports))) not in (text := adapter.read_text(encoding="utf-8")):
        adapter.write_text(text + entry, encoding="utf-8")

    gate = backtrail.gate("retrained", suite=suite.id, workspace=workspace)
    print("Passed." if gate.passed else "Blocked.", *gate.reasons, sep="\n")
    print(f"backtrail gate --show {gate.id} --workspace {workspace}")
    return 0 if gate.passed else 1


if __name__ == "__main__":
    sys.exit(main())
