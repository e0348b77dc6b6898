"""An adapter with its code and model loaded."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from backtrail.model.errors import ReplayError
from backtrail.model.extras import require
from backtrail.replay.adapter import Adapter, read_adapter
from backtrail.replay.hashes import model_files, stamp
from backtrail.replay.loading import described, load_module
from backtrail.replay.policies import Act, load_policy
from backtrail.replay.tape import Numbers

_NEEDED = {"observe": "model, data", "act": "model, data, action, parameters", "margin": "model, data"}


class Robot:
    """The code and the model load on first use, so its policies run without them. It serves one thread."""

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.places = adapter.places
        self.defaults = np.array([each.default for each in adapter.parameters], np.float64)
        self._policies: dict[str, Act] = {}
        self._configured = lru_cache(4)(self._configure)

    def policy(self, name: str) -> Act:
        if name not in self._policies:
            if (entry := self.adapter.policy(name)) is None:
                raise ReplayError(self.adapter.lacks_policy(name))
            self._policies[name] = load_policy(self.adapter, entry)
        return self._policies[name]

    @cached_property
    def mujoco(self) -> Any:
        require("Physics", "sim", {"mujoco": "mujoco"})
        import mujoco

        # Else it prints each warning, and leaves a log file in the current folder. `roll` reports them.
        mujoco.set_mju_user_warning(lambda _text: None)
        return mujoco

    @cached_property
    def code(self) -> ModuleType:
        if self.adapter.code is None:
            raise ReplayError(f"{self.adapter.path} names no `code`. Add the file that has observe, act and margin.")
        module = load_module(self.adapter.code)
        for name, arguments in _NEEDED.items():
            if not callable(getattr(module, name, None)):
                raise ReplayError(f"{self.adapter.code} has no function {name}({arguments}). Add it.")
        return module

    def hook(self, name: str) -> Callable[..., Any] | None:
        return getattr(self.code, name, None)

    def blame(self, error: BaseException) -> ReplayError:
        """For what the adapter's code raised."""
        path = self.adapter.code or self.adapter.path
        return ReplayError(f"The adapter's code ({path}) raised {described(error, path)}. Mend it, and run this again.")

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            raise self.blame(error) from None

    @cached_property
    def model(self) -> Any:
        path, mujoco = self.adapter.model, self.mujoco
        if path is None:
            raise ReplayError(f"{self.adapter.path} names no `model`. Add the robot's MJCF file.")
        build = self.hook("build")
        try:
            if build is None:
                return mujoco.MjModel.from_xml_path(str(path))
            spec = mujoco.MjSpec.from_file(str(path))
            self.call(build, spec)
            return spec.compile()
        except ValueError as error:
            said = " ".join(str(error).split()).rstrip(".")
            raise ReplayError(f"MuJoCo cannot load {path}: {said}. Mend the model.") from None

    @cached_property
    def data(self) -> Any:
        return self.mujoco.MjData(self.model)

    @cached_property
    def substeps(self) -> int:
        count: float = self.adapter.period_s / self.model.opt.timestep
        if round(count) < 1 or abs(count - round(count)) > 1e-4 * count:
            raise ReplayError(
                f"{self.adapter.path}: the period of {self.adapter.period_s:g} s is no whole number of the model's "
                f"timestep, {self.model.opt.timestep:g} s. Change one of them."
            )
        return round(count)

    @cached_property
    def whole(self) -> int:
        """The kind of state that restores bit for bit."""
        return int(self.mujoco.mjtState.mjSTATE_INTEGRATION)

    @cached_property
    def world(self) -> int:
        """The part of a state that is set from outside: pushes, moved bodies, and what is attached."""
        names = ("QFRC_APPLIED", "XFRC_APPLIED", "EQ_ACTIVE", "MOCAP_POS", "MOCAP_QUAT")
        return sum(int(getattr(self.mujoco.mjtState, f"mjSTATE_{name}")) for name in names)

    def size(self, kind: int) -> int:
        return int(self.mujoco.mj_stateSize(self.model, kind))

    def saved(self, kind: int) -> Numbers:
        """Of `data` as it stands."""
        state = np.empty(self.size(kind))
        self.mujoco.mj_getState(self.model, self.data, state, kind)
        return state

    def is_whole(self, width: int) -> bool:
        """Whether a state of this width is MuJoCo's own."""
        return self.hook("restore") is None and width == self.size(self.whole)

    def restore(self, model: Any, state: Numbers) -> None:
        """Puts a recorded state into `data`."""
        data, nq = self.data, model.nq
        if restore := self.hook("restore"):
            self.call(restore, model, data, state.copy())
        elif self.is_whole(len(state)):
            self.mujoco.mj_setState(model, data, np.ascontiguousarray(state), self.whole)
        elif len(state) == nq + model.nv:
            data.qpos[:], data.qvel[:] = state[:nq], state[nq:]
        else:
            raise ReplayError(
                f"The recorded state has {len(state)} numbers. That of {self.adapter.model} has "
                f"{self.size(self.whole)} as mjSTATE_INTEGRATION, or {nq + model.nv} as qpos and qvel. Use the model "
                "that it was recorded with, or add restore(model, data, state) to the adapter's code."
            )

    def named(self, values: Numbers) -> dict[str, float]:
        return dict(zip((each.name for each in self.adapter.parameters), values.tolist(), strict=True))

    def model_with(self, parameters: Numbers) -> Any:
        return self._configured(tuple(parameters.tolist())) if self.hook("configure") else self.model

    def _configure(self, values: tuple[float, ...]) -> Any:
        model = copy.copy(self.model)
        self.call(self.code.configure, model, self.named(np.array(values)))
        self.mujoco.mj_setConst(model, self.mujoco.MjData(model))
        return model


def load(path: Path) -> Robot:
    """The same robot again, until one of its files changes."""
    adapter = _read(path, stamp(path))
    files = [adapter.code or path, *model_files(adapter)]
    files += [file for policy in adapter.policies for file in (policy.source.path, *policy.files)]
    return _load(adapter, tuple(map(stamp, files)))


@lru_cache(8)
def _read(path: Path, _stamp: object) -> Adapter:
    return read_adapter(path)


@lru_cache(4)
def _load(adapter: Adapter, _stamps: object) -> Robot:
    return Robot(adapter)
