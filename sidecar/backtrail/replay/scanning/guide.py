"""Chooses what physics tries next: by the policy's ranking at first, and then by how near the tries came to failing."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from backtrail.replay.tape import Numbers

# The weights of a kernel regression's parts: the ranking, the perturbation, the moment, and the two together.
_RANKING, _KIND, _MOMENT, _BOTH, _NOISE = 0.3, 1.0, 0.2, 1.0, 0.2
# In nearness to failure: what one deviation of the ranking is worth at first, and the benefit of the doubt.
_PRIOR, _DOUBT = 0.1, 0.25


class Guide:
    def __init__(self, scores: Numbers, states: Numbers) -> None:
        """`scores` is by moment and perturbation. `states` describes each moment, in standard deviations."""
        logs = np.log(scores + 1e-3 * scores.mean() + 1e-12)
        self._ranking = (logs - logs.mean()) / (logs.std() or 1)
        self._states = states / np.sqrt(states.shape[1])
        self._tries: list[tuple[int, int, float]] = []

    def learn(self, moment: int, kind: int, nearness: float) -> None:
        self._tries.append((moment, kind, nearness))

    def choose(
        self, is_open: NDArray[np.bool_], neighbours: list[NDArray[np.intp]], most: int
    ) -> list[tuple[int, int]]:
        """No two at neighbouring moments, since only one of them could count."""
        worth = np.where(is_open, self._expected(), -np.inf)
        tried = np.bincount([kind for _, kind, _ in self._tries], minlength=worth.shape[1]).astype(np.float64)
        chosen: list[tuple[int, int]] = []
        while len(chosen) < most and np.isfinite(best := worth.max(axis=0)).any():
            kind = int((best + self._doubt(tried)).argmax())
            chosen.append((moment := int(worth[:, kind].argmax()), kind))
            worth[neighbours[moment]] = -np.inf
            tried[kind] += 1
        return chosen

    def _doubt(self, tried: Numbers) -> Numbers:
        return np.asarray(_DOUBT / (1 + tried))

    def _expected(self) -> Numbers:
        prior = _PRIOR * self._ranking
        if not self._tries:
            return np.asarray(prior)
        moments, kinds, nearness = map(np.array, zip(*self._tries, strict=True))
        theirs, ranked = self._states[moments], self._ranking[moments, kinds]
        apart = (self._states**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * self._states @ theirs.T
        alike, of_kind = np.exp(-apart / 2), (kinds[:, None] == np.arange(prior.shape[1])).astype(np.float64)
        same = of_kind @ of_kind.T
        kernel = 1 + _RANKING * np.outer(ranked, ranked) + _KIND * same + alike[moments] * (_MOMENT + _BOTH * same)
        weights = np.linalg.solve(kernel + _NOISE * np.eye(len(kinds)), nearness - prior[moments, kinds])
        by_moment = _MOMENT * (alike @ weights)[:, None] + _BOTH * (alike * weights) @ of_kind
        by_ranking = _RANKING * (ranked @ weights) * self._ranking
        return np.asarray(prior + weights.sum() + by_ranking + _KIND * weights @ of_kind + by_moment)
