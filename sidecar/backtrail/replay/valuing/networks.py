"""The ensemble: a few small networks from a decision's numbers to its q_proxy_return. It needs only NumPy."""

from __future__ import annotations

import io
import zipfile
import zlib
from dataclasses import dataclass, fields

import numpy as np

from backtrail.model.errors import ReplayError
from backtrail.replay.tape import Numbers

VERSION = 1
_MEMBERS, _HIDDEN = 5, 48
_STEPS, _BATCH, _RATE, _DECAY = 2500, 32, 0.01, 0.05
# The weight of the differences between one decision's actions, which are small beside those between decisions.
_WITHIN = 4.0


@dataclass(frozen=True)
class Networks:
    """The layers are by member, and each has its bias as its last row."""

    centre: Numbers
    scale: Numbers
    return_centre: Numbers
    return_scale: Numbers
    first: Numbers
    second: Numbers
    last: Numbers

    def estimates(self, inputs: Numbers) -> Numbers:
        """By member and row."""
        out = _forward([self.first, self.second, self.last], ((inputs - self.centre) / self.scale)[None])[-1]
        return np.asarray(out[..., 0] * self.return_scale + self.return_centre)

    def to_bytes(self) -> bytes:
        out = io.BytesIO()
        np.savez(out, version=VERSION, **vars(self))
        return out.getvalue()

    @staticmethod
    def from_bytes(data: bytes) -> Networks:
        try:
            with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
                if (version := int(arrays["version"])) != VERSION:
                    raise ReplayError(f"The ensemble is of version {version}. Upgrade Backtrail, or distil it again.")
                return Networks(**{each.name: arrays[each.name] for each in fields(Networks)})
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
            raise ReplayError("The ensemble's weights are damaged. Distil it again.") from None


def fitted(inputs: Numbers, returns: Numbers, seed: int) -> Networks:
    """Both are by decision and action. Each member has its own start and batches, and learns by AdamW."""
    rng, (decisions, actions, width) = np.random.default_rng(seed), inputs.shape
    centre, spread = inputs.mean(axis=(0, 1)), inputs.std(axis=(0, 1))
    scale, return_scale = np.where(spread > 1e-9, spread, np.inf), returns.std() or 1.0
    given = ((inputs - centre) / scale).astype(np.float32)
    wanted = ((returns - returns.mean()) / return_scale).astype(np.float32)
    shapes = ((width, _HIDDEN), (_HIDDEN, _HIDDEN), (_HIDDEN, 1))
    layers = [rng.normal(0, 0.5 / np.sqrt(n), (_MEMBERS, n + 1, out)).astype(np.float32) for n, out in shapes]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(1, _STEPS + 1):
        rows = rng.integers(decisions, size=(_MEMBERS, _BATCH))
        values = _forward(layers, given[rows].reshape(_MEMBERS, -1, width))
        error = values[-1].reshape(_MEMBERS, _BATCH, actions) - wanted[rows]
        error += _WITHIN * (error - error.mean(axis=2, keepdims=True))
        slope, rate = error.reshape(_MEMBERS, -1, 1), _RATE * (1 - step / (_STEPS + 1))
        for at in reversed(range(len(layers))):
            gradient = np.concatenate([values[at].swapaxes(1, 2) @ slope, slope.sum(axis=1, keepdims=True)], axis=1)
            if at:
                slope = slope @ layers[at][:, :-1].swapaxes(1, 2) * (1 - values[at] ** 2)
            means[at] += 0.1 * (gradient - means[at])
            squares[at] += 0.01 * (gradient**2 - squares[at])
            move = means[at] / (1 - 0.9**step) / (np.sqrt(squares[at] / (1 - 0.99**step)) + 1e-8)
            layers[at] -= rate * (move + _DECAY * layers[at])
    return Networks(centre, scale, np.array(returns.mean()), np.array(return_scale), *layers)  # type: ignore[arg-type]


def _forward(layers: list[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    """What goes into each layer, and what comes out of the last."""
    values = [inputs]
    for layer in layers:
        summed = values[-1] @ layer[:, :-1] + layer[:, -1:]
        values.append(summed if layer is layers[-1] else np.tanh(summed))
    return values
