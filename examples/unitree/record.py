"""Records a Unitree robot in a plain MuJoCo loop: once while all is well, and once as an estimate goes wrong.

    python examples/unitree/record.py go1 FOLDER

It uses nothing of Backtrail. A simulator of your own needs to log no more than this does.
"""

import argparse
import json
from pathlib import Path

import g1
import go1
import mujoco
import numpy as np
import policies
from mcap.writer import Writer

PERIOD_NS, SUBSTEPS, FAULT_STEP = 20_000_000, 4, 200
START_NS = 1_772_438_400 * 10**9
OBSERVED = {
    "/attitude": ["roll", "pitch"],
    "/gyro": ["roll_rate", "pitch_rate", "yaw_rate"],
    "/velocity": ["forward", "left"],
    "/gait": ["sin", "cos"],
}
NOISE = np.array([0.002, 0.002, 0.02, 0.02, 0.02, 0.005, 0.005, 0, 0])
# The code, the policy, the commands, and the fault: which observation is too high, and by how much.
ROBOTS = {
    "go1": (go1, policies.trot, ["speed", "turn"], (6, 2.0)),
    "g1": (g1, policies.balance, ["squat"], (1, 0.12)),
}


def record(name: str, model: mujoco.MjModel, path: Path, steps: int, is_faulty: bool) -> None:
    code, policy, commanded, (faulty, error) = ROBOTS[name]
    data, rng, whole = mujoco.MjData(model), np.random.default_rng(is_faulty), mujoco.mjtState.mjSTATE_INTEGRATION
    state, channels = np.empty(mujoco.mj_stateSize(model, whole)), dict[str, int]()
    code.reset(model, data, rng)
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start()
        for step, command in enumerate(code.commands(rng, steps)):
            mujoco.mj_getState(model, data, state, whole)
            mujoco.mj_forward(model, data)
            margin, observed = code.margin(model, data), code.observe(model, data) + rng.normal(0, NOISE)
            observed[faulty] += error * (is_faulty and step >= FAULT_STEP)
            inputs = np.concatenate([observed, command])
            action, numbers = policy(inputs), iter(inputs.tolist())
            messages = {"/state": {"values": state.tolist()}, "/stability": {"margin": margin}}
            for topic, fields in (OBSERVED | {"/command": commanded}).items():
                messages[topic] = {field: next(numbers) for field in fields}
            messages["/joint_targets"] = {"angle": action.tolist()}
            for order, (topic, message) in enumerate(messages.items()):
                if topic not in channels:
                    channels[topic] = writer.register_channel(topic, "json", 0)
                time_ns = START_NS + is_faulty * 3600 * 10**9 + step * PERIOD_NS + order * 100_000
                writer.add_message(channels[topic], time_ns, json.dumps(message).encode(), time_ns)
            if margin <= 0:
                break
            code.act(model, data, action, {"action_scale": 1.0})
            mujoco.mj_step(model, data, SUBSTEPS)
        writer.finish()
    print(f"{path}: {data.time:.1f} s, {'and it fell' if margin <= 0 else 'and it stayed up'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("robot", choices=ROBOTS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path, help="the MJCF file, if it is not in .models")
    parser.add_argument("--seconds", type=int, default=60, help="of the good run; 330 let leads be trusted")
    given = parser.parse_args()
    name = given.robot
    path = given.model or Path(__file__).parent / f".models/mjlab/asset_zoo/robots/unitree_{name}/xmls/{name}.xml"
    if not path.is_file():
        parser.error(f"{path} is not there. README.md says how to get it.")
    spec = mujoco.MjSpec.from_file(str(path))
    ROBOTS[name][0].build(spec)
    model = spec.compile()
    given.folder.mkdir(parents=True, exist_ok=True)
    record(name, model, given.folder / "well.mcap", max(1, given.seconds) * 50, is_faulty=False)
    record(name, model, given.folder / "fall.mcap", 500, is_faulty=True)


if __name__ == "__main__":
    main()
