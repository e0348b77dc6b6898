"""The `[replay]` section of backtrail.toml, which is the only place that can name an adapter's code."""

from __future__ import annotations

from dataclasses import dataclass

from backtrail.model.toml_values import RelativePath, Section, Several


@dataclass(frozen=True)
class Replay(Section):
    adapters: Several[RelativePath] = ()
