"""A policy as a function from one vector to another, whichever kind of file it is."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from backtrail.model.errors import ReplayError
from backtrail.model.extras import require
from backtrail.replay.adapter import Adapter, Policy
from backtrail.replay.loading import described, load_callable
from backtrail.replay.tape import Numbers

Act = Callable[[Numbers], Numbers]
_NUMBERS = {"tensor(float16)": "f2", "tensor(float)": "f4", "tensor(double)": "f8"}


def load_policy(adapter: Adapter, policy: Policy) -> Act:
    """What it returns raises `ReplayError` for anything but the right count of finite numbers."""
    path, places = policy.source.path, adapter.places
    given, shape = len(places["observation"]) + len(places["command"]), (len(places["action"]),)
    choose = load_callable(path, policy.source.function) if policy.source.function else _onnx(path, given)
    who = f"The policy {policy.name} ({path})"

    def act(vector: Numbers) -> Numbers:
        try:
            action = np.asarray(choose(vector), np.float64)
        except (Exception, SystemExit) as error:
            raise ReplayError(f"{who} raised {described(error, path)}. Mend it, and run this again.") from None
        if action.shape != shape:
            if action.size != shape[0]:
                raise ReplayError(f"{who} gave {action.size} numbers, and the adapter's actions have {shape[0]}.")
            action = action.reshape(shape)
        if not math.isfinite(action.dot(action)):
            blame = "Mend it" if np.isfinite(vector).all() else "It was given NaN: check observe() and the recording"
            raise ReplayError(f"{who} returned NaN or infinity. {blame}, and run this again.")
        return action

    return act


def _onnx(path: Path, given: int) -> Callable[[Numbers], Any]:
    require("An ONNX policy", "sim", {"onnxruntime": "onnxruntime"})
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Workers are the parallelism, and one thread gives the same sums every time.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise ReplayError(
            f"{path} is no ONNX model that can be run: {described(error, path)}. Export it again."
        ) from None
    inputs, outputs = session.get_inputs(), [session.get_outputs()[0].name]
    # A size that the model leaves open is that of the batch, or of its only input.
    shapes = [[size if isinstance(size, int) else 1 for size in each.shape] for each in inputs]
    if len(inputs) == 1 and inputs[0].shape and not isinstance(inputs[0].shape[-1], int):
        shapes[0][-1] = given
    sizes = [math.prod(shape) for shape in shapes]
    if sum(sizes) != given or any(each.type not in _NUMBERS for each in inputs):
        wanted = ", ".join(f"{each.name} {each.shape} of {each.type}" for each in inputs) or "nothing"
        raise ReplayError(
            f"{path} takes {wanted}, and the adapter's observations and commands are one vector of {given} numbers. "
            "Check their fields, or wrap the model in a Python function."
        )
    feed = {each.name: np.empty(shape, _NUMBERS[each.type]) for each, shape in zip(inputs, shapes, strict=True)}
    ends = np.cumsum(sizes).tolist()
    parts = [
        (buffer.reshape(-1), slice(end - buffer.size, end)) for buffer, end in zip(feed.values(), ends, strict=True)
    ]

    def choose(vector: Numbers) -> Any:
        for buffer, part in parts:
            buffer[:] = vector[part]
        return session.run(outputs, feed)[0]

    return choose
