"""`init --bridge`: the choices that turn a sample of a live robot into its robot.toml, and what they cost."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from backtrail.memory.account import duration
from backtrail.recordings.findings import some
from backtrail.workbench.setup.drafts import AFTER_S, BEFORE_S, Draft
from backtrail.workbench.setup.sampling import Sample, Traffic

WINDOW_S = BEFORE_S + AFTER_S
DEFAULT_MEMORY_MB = 256
LEFT_OUT, WHOLE = 0.0, math.inf
# What the ring spends on each message beyond its payload, and on each topic's last, part-filled page.
_HEADER_BYTES, _PAGE_BYTES = 40, 4096
# Rates vary, so advice leaves some room.
_MARGIN = 1.25


@dataclass
class Setup:
    """It starts as what `--yes` writes."""

    sample: Sample
    robot_id: str = ""
    memory_mb: int = DEFAULT_MEMORY_MB
    max_rates_hz: dict[str, float] = field(default_factory=dict)
    """What was chosen for a heavy topic: LEFT_OUT, WHOLE or a limit."""

    def max_rate_hz(self, traffic: Traffic) -> float:
        return self.max_rates_hz.get(traffic.name, LEFT_OUT if traffic.is_heavy else WHOLE)

    def _kept(self) -> list[Traffic]:
        return [each for each in self.sample.traffic if self.max_rate_hz(each) != LEFT_OUT]

    def _cost_per_s(self, traffic: Traffic) -> float:
        return min(traffic.rate_hz, self.max_rate_hz(traffic)) * (traffic.message_bytes + _HEADER_BYTES)

    def _costs(self) -> tuple[float, float]:
        """The bytes that the ring spends once, and each second."""
        once = sum(_PAGE_BYTES + (0 if each.rate_hz else each.topic.size_bytes) for each in self._kept())
        return once, sum(map(self._cost_per_s, self._kept()))

    def held_s(self) -> float:
        """How much time the ring has room for. Infinite when no stream was heard."""
        once, per_s = self._costs()
        room = self.memory_mb * 1e6 - once
        return 0.0 if room <= 0 else room / per_s if per_s else math.inf

    def needed_mb(self) -> int:
        once, per_s = self._costs()
        return math.ceil((once + per_s * WINDOW_S * _MARGIN) / 1e6)

    def verdict(self) -> str:
        held_s, ring = self.held_s(), f"The ring of {self.memory_mb} MB"
        if math.isinf(held_s):
            return "No stream was heard that clips will keep, so how many seconds the ring will hold is not known."
        sentences = [f"{ring} will hold {math.floor(held_s):,} s at these rates, and a clip needs {WINDOW_S} s."]
        if held_s < WINDOW_S:
            costliest = max(self._kept(), key=lambda each: (self._cost_per_s(each), each.topic.size_bytes))
            sentences.append(
                f'That is too few. Under [clip], set max_memory = "{self.needed_mb()}MB", shorten `before`, '
                f"or limit or exclude {costliest.name}, which takes the most."
            )
        if unmeasured := [each.name for each in self._kept() if each.is_heavy and not each.rate_hz]:
            sentences.append(f"That does not count {some(unmeasured)}, whose rate is not known.")
        return " ".join(sentences)

    def draft(self) -> Draft:
        sample = self.sample
        draft = sample.inferred()
        draft.heading = (
            f"What the topics at {sample.place} mean, guessed from their names and types after listening for "
            f"{duration(sample.listened_ns)}. Check each guess."
        )
        draft.identity["robot_id"], draft.bridge_url = self.robot_id, sample.url
        draft.remarks.extend(sample.problems)
        if not any(each.topic.count for each in sample.traffic):
            draft.remarks.append("No message came. To measure the topics, run this again while the robot is working.")
        if not draft.active("outcomes"):
            draft.remarks.append("No rule is active yet, so only `backtrail save` and reported outcomes make clips.")
        draft.clip["max_memory"], draft.clip_comment = f"{self.memory_mb}MB", self.verdict()
        rates_hz = {each.name: self.max_rate_hz(each) for each in sample.traffic}
        if excluded := [name for name, rate_hz in rates_hz.items() if rate_hz == LEFT_OUT]:
            draft.clip["exclude"] = excluded
            draft.clip_comment += " Topics in `exclude` are in no clip, and are not subscribed unless named above."
            comment = "To keep some of a heavy topic, take it out of `exclude` and limit its rate (in Hz) or size."
            draft.add("clip.limits", comment, is_active=False, topic=excluded[0], max_rate=1, max_size="8MB")
        for name, rate_hz in rates_hz.items():
            if LEFT_OUT < rate_hz < WHOLE:
                draft.add("clip.limits", "At most this many messages a second.", topic=name, max_rate=rate_hz)
        return draft
