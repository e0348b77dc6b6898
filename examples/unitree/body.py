"""What the Go1 and the G1 share: the first twelve joints are the legs, and each joint has a position servo."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

STRIDE_S, FALLEN_RAD, FALLEN_SHARE = 0.4, 0.7, 0.5


class Servo(NamedTuple):
    standing_rad: float
    stiffness: float
    most_torque: float


def equip(spec: mujoco.MjSpec, servos: Mapping[str, Servo], height_m: float) -> None:
    """The files hold only the body. This adds a floor, a standing pose, and the first servo that a joint's name has."""
    spec.option.timestep, spec.option.integrator = 0.005, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for geom in spec.geoms:
        geom.conaffinity = 0
    spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[10, 10, 0.1], contype=0)
    standing = []
    for joint in spec.joints[1:]:
        servo = next(servo for part, servo in servos.items() if part in joint.name)
        joint.armature = 0.01
        motor = spec.add_actuator(trntype=mujoco.mjtTrn.mjTRN_JOINT, target=joint.name)
        motor.set_to_position(kp=servo.stiffness, kv=servo.stiffness / 40)
        motor.forcerange = [-servo.most_torque, servo.most_torque]
        standing.append(servo.standing_rad)
    spec.add_key(name="standing", qpos=[0, 0, height_m, 1, 0, 0, 0, *standing], ctrl=standing)


def observe(model: mujoco.MjModel, data: mujoco.MjData) -> Array:
    rotation = data.xmat[1].reshape(3, 3)
    roll, pitch = math.atan2(rotation[2, 1], rotation[2, 2]), -math.asin(np.clip(rotation[2, 0], -1, 1))
    velocity, phase = data.qvel[:3] @ rotation, 2 * math.pi * data.time / STRIDE_S
    return np.array([roll, pitch, *data.qvel[3:6], *velocity[:2], math.sin(phase), math.cos(phase)])


def act(model: mujoco.MjModel, data: mujoco.MjData, action: Array, parameters: dict[str, float]) -> None:
    data.ctrl[:12] = model.key_ctrl[0, :12] + parameters["action_scale"] * action


def margin(model: mujoco.MjModel, data: mujoco.MjData) -> float:
    upright = 1 - math.acos(np.clip(data.xmat[1, 8], -1, 1)) / FALLEN_RAD
    return min(upright, float(data.qpos[2] / model.key_qpos[0, 2] - FALLEN_SHARE) / (1 - FALLEN_SHARE))


def reset(model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
    mujoco.mj_resetDataKeyframe(model, data, 0)
    data.qvel[:2] = rng.normal(0, 0.03, 2)


def wander(rng: np.random.Generator, steps: int, low: float, high: float) -> Array:
    """From zero, a ramp to a new value every hundred steps."""
    targets = [0, *rng.uniform(low, high, steps // 100 + 1)]
    return np.asarray(np.interp(np.arange(steps) / 100, np.arange(len(targets)), targets))
