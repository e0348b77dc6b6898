"""The manual's cart with a task, more policies, and a history of normal running."""

from pathlib import Path

import backtrail
from backtrail.replay.episodes import episode, record
from backtrail.replay.robot import load
from manual_robot import edit, write_files

CODE = """

def commands(rng, steps):
    return np.repeat(rng.uniform(-1, 1, steps // 150 + 1), 150)[:steps]


def reward(model, data, command):
    return float(np.exp(-4 * (data.qvel[0] - command[0]) ** 2))
"""
POLICIES = """
def made(damping, told=1):
    return lambda v: [45 * v[1] + 6 * (v[2] - told * v[4]) + damping * v[3]]


balance, better, idle = made(5.6), made(9), made(9, told=0)


def broken(vector):
    return [float("nan")]
"""
RUNS = 3


def set_up():
    """In the current folder. Gives the robot."""
    write_files()
    Path("policy.py").write_text(POLICIES)
    Path("cart.py").write_text(Path("cart.py").read_text() + CODE)
    edit("adapter.toml", "[[actions]]", '[[commands]]\ntopic = "/command"\nfields = ["speed"]\n\n[[actions]]')
    edit("adapter.toml", 'period = "20ms"', 'period = "20ms"\nepisode = "3s"')
    edit("robot.toml", "values[1]", "values[2]")
    for name in ("better", "idle", "broken"):
        add_policy(name)
    return load(Path("adapter.toml").absolute())


def add_policy(name, source="policy.py"):
    with Path("adapter.toml").open("a") as file:
        file.write(f'\n[[policies]]\nname = "{name}"\nsource = "{source}:{name}"\n')


def run(robot, seed, *changes, seconds=8):
    """Records and attributes one run. Gives its incidents."""
    record(path := Path(f"run-{seed}.mcap"), robot, episode(robot, seed, seconds), changes)
    return backtrail.attribute(path).incidents


def with_history():
    robot = set_up()
    for seed in range(RUNS):
        assert not run(robot, seed)
    return robot
