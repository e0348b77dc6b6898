"""A slice's spec: which outcomes it is drawn from, and how it is split."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date, datetime, timezone
from pathlib import Path
from typing import Annotated, Literal

from backtrail.model.clocks import YEAR_2000_NS
from backtrail.model.kinds import is_failure, normal_kind
from backtrail.model.toml_file import parse_toml
from backtrail.model.toml_values import Duration, KeyValueError, Read, Section, Several
from backtrail.model.v1.incident_pb2 import Incident, Success

_SECOND_NS = 10**9
_LONGEST_NS = 3600 * _SECOND_NS


def _unix_ns(value: object, _folder: Path) -> int:
    try:
        # Python 3.10 reads no Z.
        given = value.isoformat() if isinstance(value, date) else re.sub("[Zz]$", "+00:00", str(value).strip())
        moment = datetime.fromisoformat(given)
    except ValueError:
        raise ValueError("must be a date or a time, such as 2026-03-02 or 2026-03-02T14:00:00+01:00") from None
    return round(moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() * 1e6) * 1000


Moment = Annotated[int, Read(_unix_ns)]


@dataclass(frozen=True)
class Splitting(Section):
    eval: float = 0.2
    seed: str = ""
    by: Literal["run", "episode"] = "run"

    def __post_init__(self) -> None:
        if not 0 <= self.eval <= 1:
            raise KeyValueError("eval", "`eval` must be a share from 0 to 1, such as 0.2")


@dataclass(frozen=True)
class Framing(Section):
    before: Duration = 2 * _SECOND_NS
    longest: Duration = 120 * _SECOND_NS

    def __post_init__(self) -> None:
        for key, length_ns in (("before", self.before), ("longest", self.longest)):
            if length_ns > _LONGEST_NS:
                raise KeyValueError(key, f"`{key}` must be at most an hour")


@dataclass(frozen=True)
class Spec(Section):
    tenant: str = ""
    labels: Several[Literal["failure", "success"]] = ()
    kinds: Several[str] = ()
    robots: Several[str] = ()
    embodiments: Several[str] = ()
    policy_versions: Several[str] = ()
    tasks: Several[str] = ()
    sites: Several[str] = ()
    recordings: Several[str] = ()
    since: Moment = 0
    until: Moment = 0
    reviewed_only: bool = False
    split: Splitting = Splitting()
    frames: Framing = Framing()

    def __post_init__(self) -> None:
        if self.until and self.until <= self.since:
            raise KeyValueError("until", "`until` must be after `since`")

    def objection(self, found: Incident | Success) -> str | None:
        """Why the spec does not ask for this outcome."""
        identity, outcome = found.identity, found.outcome
        for key, wanted, value in (
            ("labels", self.labels, "failure" if is_failure(outcome.kind) else "success"),
            ("kinds", [normal_kind(kind) for kind in self.kinds], outcome.kind),
            ("robots", self.robots, identity.robot_id),
            ("embodiments", self.embodiments, identity.embodiment),
            ("policy_versions", self.policy_versions, identity.policy_version),
            ("tasks", self.tasks, identity.task_id),
            ("sites", self.sites, identity.site),
        ):
            if wanted and value not in wanted:
                return f"The spec's `{key}` does not have {value!r}."
        if self.recordings and not any(part in found.recording for part in self.recordings):
            return "Its recording's path has none of the spec's `recordings`."
        if (self.since or self.until) and outcome.time_ns < YEAR_2000_NS:
            return "The spec has dates, and its clock counts from a boot."
        if outcome.time_ns < self.since or 0 < self.until <= outcome.time_ns:
            return "It lies outside the spec's `since` and `until`."
        return None


def parse_spec(text: str, name: str) -> Spec:
    return parse_toml(text, Spec, name) if text.strip() else Spec()
