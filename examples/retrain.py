"""Retrains the demo's carrier on an exported suite, and gates the result on the held-out cases.

    backtrail demo --replay --workspace try-it
    python examples/retrain.py try-it

The training uses only MuJoCo, the robot's own files and the suite's arrays. It exits 1 if the gate blocks the result.
"""

import argparse
import io
import runpy
import sys
import zipfile
from pathlib import Path

import mujoco
import numpy as np
import onnxruntime
from numpy.typing import NDArray

import backtrail

Array = NDArray[np.float64]
Case = dict[str, Array]
POLICY = "import numpy\n\nact = numpy.array({}).T.dot\n"
ENTRY = '\n[[policies]]\nname = "retrained"\nsource = "retrained.py:act"\n'
PARAMETERS = ("gain", "torque_limit", "payload")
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


class Carrier:
    def __init__(self, folder: Path) -> None:
        self.code = runpy.run_path(str(folder / "carrier.py"))
        self.model = mujoco.MjModel.from_xml_path(str(folder / "carrier.xml"))
        self.data = mujoco.MjData(self.model)

    def rewards(self, weights: Array, case: Case) -> list[float]:
        """One for each step that it stays up. No case here changes the payload, which would take configure()."""
        model, data, code = self.model, self.data, self.code
        mujoco.mj_setState(model, data, case["state"], WHOLE)
        observed, chosen, earned = [], [], []
        for step, command in enumerate(case["command"]):
            if "world" in case:
                mujoco.mj_setState(model, data, case["world"][step], WORLD)
            mujoco.mj_forward(model, data)
            if code["margin"](model, data) <= 0:
                break
            earned.append(code["reward"](model, data, command))
            observed.append(code["observe"](model, data))
            chosen.append(np.concatenate([through(case, "observation", step, observed), command]) @ weights)
            parameters = dict(zip(PARAMETERS, case["parameters"][step], strict=True))
            code["act"](model, data, through(case, "action", step, chosen), parameters)
            mujoco.mj_step(model, data, round(0.02 / model.opt.timestep))
        return earned


def train(carrier: Carrier, weights: Array, cases: list[Case], rounds: int) -> Array:
    """A cross-entropy search over a factor for each input's weights."""

    def worth(factors: Array, case: Case) -> float:
        earned, steps = carrier.rewards(weights * np.exp(factors), case), len(case["command"])
        return sum(earned) / steps + (len(earned) == steps)

    rng, mean, spread = np.random.default_rng(0), np.zeros((len(weights), 1)), np.full((len(weights), 1), 0.3)
    for _ in range(rounds):
        batch = [cases[at] for at in rng.integers(len(cases), size=10)]
        tried = rng.normal(mean, spread, (12, *mean.shape))
        best = tried[np.argsort([-sum(worth(factors, case) for case in batch) for factors in tried])[:4]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.03
    return np.asarray(weights * np.exp(mean))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path, help="where `backtrail demo --replay` ran")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=200)
    options = parser.parse_args()
    workspace = options.workspace
    if (folder := next((path.parent for path in workspace.glob("**/carrier/adapter.toml")), None)) is None:
        parser.error(f"{workspace} has no carrier. Run: backtrail demo --replay --workspace {workspace}")

    export = folder / "suite.zip"
    suite = backtrail.gate(embodiment="carrier", episodes=options.episodes, export=export, workspace=workspace)
    with zipfile.ZipFile(export) as zipped:
        names = [name for name in zipped.namelist() if name.startswith("train/")]
        cases = [dict(np.load(io.BytesIO(zipped.read(name)))) for name in names]
    print(f"Training on {len(cases)} of the suite's {len(suite.suite.cases)} cases.")

    # v1 is linear, so its answers to the unit vectors are its weights.
    v1 = onnxruntime.InferenceSession(str(folder / "v1.onnx"))
    weights = np.vstack([v1.run(None, {"inputs": row[None]})[0] for row in np.eye(6, dtype=np.float32)])
    trained = train(Carrier(folder), weights.astype(np.float64), cases, options.rounds)
    (folder / "retrained.py").write_text(POLICY.format(trained.round(4).tolist()), encoding="utf-8")
    if ENTRY not in (adapter := (folder / "adapter.toml").read_text(encoding="utf-8")):
        (folder / "adapter.toml").write_text(adapter + ENTRY, encoding="utf-8")

    gate = backtrail.gate("retrained", suite=suite.id, workspace=workspace)
    print("Passed." if gate.passed else "Blocked.", *gate.reasons, sep="\n")
    print(f"backtrail gate --show {gate.id} --workspace {workspace}")
    return 0 if gate.passed else 1


if __name__ == "__main__":
    sys.exit(main())
