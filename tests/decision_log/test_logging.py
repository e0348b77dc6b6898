import array
import collections
import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import backtrail

ROOT = Path(__file__).parents[2]


@pytest.fixture
def log():
    return backtrail.DecisionLog(None, max_action=6)


def python(*arguments):
    environment = {**os.environ, "PYTHONPATH": str(Path(backtrail.__file__).resolve().parents[1])}
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, check=True)


def test_a_drained_step_has_all_that_was_logged(log):
    context = log.register_context("v2", model_hash="sha256:ab", embodiment="arm", task_id="pick")
    extras = {"action": [1, -0.5], "confidence": 0, "pointers": ["s3://b/é.jpg", Path("a/b")], "time_ns": 77}
    first = log.log_step("episode", 4, context, 180, **extras)
    second = log.log_step(episode="episode", index=np.int64(5), context=context, inference_us=0)
    full, bare = log.drain()
    assert (full.id, full.episode_id, full.index, full.inference_us, full.time_ns) == (first, "episode", 4, 180, 77)
    assert (full.policy_version, full.model_hash, full.embodiment, full.task_id) == ("v2", "sha256:ab", "arm", "pick")
    assert (full.action, full.pointers, full.HasField("confidence")) == ([1, -0.5], ["s3://b/é.jpg", "a/b"], True)
    assert (bare.id, bare.index, bare.action, bare.pointers, bare.HasField("confidence")) == (second, 5, [], [], False)
    assert log.drain() == []


@pytest.mark.parametrize(
    "action",
    [
        (0, 1.0, 2, 3, 4, 5),
        range(6),
        collections.deque(range(6)),
        array.array("f", range(6)),
        [[False, True, Decimal(2)], np.arange(3, 6)],
        list(np.arange(6, dtype=np.float32)),
        list(np.arange(6.0)),
        np.arange(6, dtype=np.float16),
        np.arange(6, dtype=">i4").reshape(1, 2, 3),
        np.array([[0, 3], [1, 4], [2, 5]]).T,
    ],
)
def test_any_sequence_or_array_of_numbers_is_an_action_row_after_row(log, action):
    log.log_step("e", 0, log.register_context(), 1, action=action)
    assert log.drain()[0].action == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("action", [3, np.int64(3), np.array(3.0)])
def test_a_discrete_action_is_one_number(log, action):
    log.log_step("e", 0, log.register_context(), 1, action=action)
    assert log.drain()[0].action == [3]


ENDLESS = []
ENDLESS.append(ENDLESS)


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        ({"action": np.zeros((5, 4))}, backtrail.UsageError, "action: 20, and the limit is 6. Raise .* max_action"),
        ({"action": "12"}, TypeError, "action must be"),
        ({"action": [1, None]}, TypeError, "action must be"),
        ({"action": {0: 1.0}}, TypeError, "action must be"),
        ({"action": ENDLESS}, TypeError, "8 dimensions"),
        ({"pointers": "a.jpg"}, TypeError, "pointers must be a list"),
        ({"pointers": [3]}, TypeError, "string or a path"),
        ({"pointers": ["a"] * 17}, backtrail.UsageError, "17, and the limit is 16"),
        ({"confidence": 1.5}, backtrail.UsageError, "from 0 to 1"),
        ({"index": -1}, backtrail.UsageError, "index is -1"),
        ({"context": 0}, backtrail.UsageError, "register_context"),
        ({"episode": "é" * 65}, backtrail.UsageError, "130, and the limit is 128"),
    ],
)
def test_a_bad_step_is_refused_by_name_and_not_logged(log, given, error, words):
    with pytest.raises(error, match=words):
        log.log_step(**{"episode": "e", "index": 0, "context": log.register_context(), "inference_us": 1, **given})
    assert (log.drain(), log.dropped()) == ([], 0)


def test_a_step_logged_while_another_s_action_is_being_read_keeps_its_own(log):
    context = log.register_context()

    class Interrupting:
        def __float__(self):
            log.log_step("inner", 0, context, 1, action=[8, 9])
            return 2.0

    log.log_step("outer", 0, context, 1, action=[1, Interrupting(), 3])
    assert [step.action for step in log.drain()] == [[8, 9], [1, 2, 3]]


def test_a_full_queue_drops_the_newest_and_still_gives_ids():
    log = backtrail.DecisionLog(None, capacity=3)
    ids = [log.log_step("e", index, log.register_context(), 1) for index in range(10)]
    assert (len(set(ids)), [step.id for step in log.drain()], log.dropped()) == (10, ids[:3], 7)


FORKING = """
import backtrail, os
log = backtrail.DecisionLog(None)
context = log.register_context()
children = [os.fork(), os.fork()]
os.write(1, "".join(log.log_step("e", index, context, 1) + " " for index in range(10)).encode())
"""


def test_ids_differ_across_forks_and_restarts():
    ids = [found for _ in range(2) for found in python("-c", FORKING).stdout.split()]
    assert len(ids) == len(set(ids)) == 2 * 4 * 10
    assert all(found[0].isalpha() for found in ids)


def test_logging_imports_nothing_but_the_core():
    program = """
import importlib, sys, typing
before = set(sys.modules)
import backtrail
log = backtrail.DecisionLog(None)
log.log_step("e", 0, log.register_context(), 1, action=[1.0])
print(*sorted(name for name in set(sys.modules) - before if name.split(".")[0] not in sys.stdlib_module_names))
"""
    assert python("-c", program).stdout.split() == ["backtrail", "backtrail._core"]


def test_the_example_logs_each_step_up_to_the_dock():
    hit, *steps, dropped = python(ROOT / "examples/log_decisions.py").stdout.splitlines()
    # Six steps that each close 8% of the gap leave 6.06 cm, which takes 13 more at 5 mm.
    assert (len(steps), dropped) == (19, "Dropped: 0")
    assert steps[-1].split() == [hit.split()[-1].rstrip("."), "18", "0.250"]
