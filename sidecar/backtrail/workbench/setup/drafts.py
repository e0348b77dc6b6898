"""A robot.toml that is being written for a person to read and edit."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from backtrail.memory.account import printable
from backtrail.memory.detectors import told
from backtrail.model.v1.recording_pb2 import Detector
from backtrail.recordings.findings import some

Setting = Any
"""Whatever TOML can hold."""

BEFORE_S, AFTER_S = 60, 5

_HEADINGS = {
    "decisions": "Decisions: what the robot's software chose. Leads come from these topics.",
    "signals": "Signals: measurements. They are plotted as evidence, and never get the blame.",
    "outcomes": "Outcomes: what counts as a failure. Try a rule with `backtrail attribute RECORDING --no-store`.",
}
_EXAMPLES: dict[str, dict[str, Setting]] = {
    "decisions": {"topic": "/cmd_vel"},
    "signals": {"topic": "/odom"},
    "outcomes": {"topic": "/bumper", "outcome_kind": "collision", "when": "left != 0 or right != 0", "window": "5s"},
}


@dataclass(frozen=True)
class Entry:
    table: str
    settings: dict[str, Setting]
    comment: str = ""
    is_active: bool = True
    """A guess that could invent incidents is written out as a comment."""
    switches: Sequence[str] = ()
    """The numeric fields that the rule takes to be on or off."""


@dataclass
class Draft:
    heading: str
    identity: dict[str, str] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    clip: dict[str, Setting] = field(default_factory=dict)
    clip_comment: str = ""
    bridge_url: str = ""
    remarks: list[str] = field(default_factory=list)
    """What the reader should know, and no setting says."""
    stacks: list[tuple[str, str]] = field(default_factory=list)
    """The title and the namespace of each that was found."""
    blind: list[Detector] = field(default_factory=list)
    """Those for which no rule could be made."""

    def add(self, table: str, comment: str = "", *, is_active: bool = True, **settings: Setting) -> None:
        self.entries.append(Entry(table, settings, comment, is_active))

    def active(self, table: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.table == table and entry.is_active]

    def text(self) -> str:
        blind = [f"Blind to {text}" for _, text in told([self.blind])]
        lines = [line for text in (self.heading, *self.remarks, *blind) for line in _comment(text)]
        examples = {"robot_id": "amr-07", "embodiment": "amr", "policy_version": "nav-2.3"}
        lines += ["", *_comment("These go with each incident. Give each robot its own robot_id: ids are made from it.")]
        lines += [
            _line(key, self.identity[key]) if self.identity.get(key) else f"# {_line(key, example)}"
            for key, example in examples.items()
        ]
        lines += [
            "",
            *_comment("Folders of <package>/msg/*.msg, for recordings that carry no definitions."),
            '# message_definitions = ["msgs"]',
        ]
        if self.bridge_url:
            lines += [
                "",
                *_comment("Where `backtrail serve` finds the robot."),
                "[bridge]",
                _line("url", self.bridge_url),
            ]
        for table, heading in _HEADINGS.items():
            lines += ["", *_comment(heading)]
            lines += self._tables(table) or _table(Entry(table, _EXAMPLES[table], "An example.", is_active=False))
        lines += ["", *_comment(f"The window that a clip holds. {self.clip_comment}"), "[clip]"]
        window = {"before": f"{BEFORE_S}s", "after": f"{AFTER_S}s"}
        lines += [_line(key, value) for key, value in {**window, **self.clip}.items()]
        lines += self._tables("clip.limits")
        return "\n".join(lines) + "\n"

    def _tables(self, table: str) -> list[str]:
        entries = sorted(
            (entry for entry in self.entries if entry.table == table), key=lambda entry: not entry.is_active
        )
        return [line for entry in entries for line in _table(entry)]

    def note(self, *, has_reported: bool) -> str:
        """What was guessed. The run's detectors say what it looks for."""
        decisions = list(dict.fromkeys(str(entry.settings["topic"]) for entry in self.active("decisions")))
        stacks = [f"{title} under {namespace}" if namespace else title for title, namespace in self.stacks]
        sentences = [f"Stacks: {some(stacks)}."] if stacks else []
        sentences.append(f"Decisions: {some(decisions) or 'none'}.")
        if not self.active("outcomes") and not has_reported:
            sentences.append("Rules: none, so no failure can be found; add a rule, or give --at.")
        return " ".join([*sentences, *self.remarks])


def literal(value: object) -> str:
    """A value as the rule language spells it."""
    if isinstance(value, str):
        return '"{}"'.format(value.replace("\\", "\\\\").replace('"', '\\"'))
    return json.dumps(value)


def table_text(table: str, settings: Mapping[str, Setting]) -> str:
    """With one line for each key."""
    return "\n".join([f"[[{table}]]", *(_line(key, value) for key, value in settings.items())])


def _table(entry: Entry) -> list[str]:
    body = table_text(entry.table, entry.settings).split("\n")
    return ["", *_comment(entry.comment), *(line if entry.is_active else f"# {line}" for line in body)]


def _comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), 110, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)


def _line(key: str, value: Setting) -> str:
    return f"{key if re.fullmatch('[A-Za-z0-9_-]+', key) else _value(key)} = {_value(value)}"


def _value(value: Setting) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_line(key, inner) for key, inner in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    # TOML's strings are JSON's, but for DEL.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
