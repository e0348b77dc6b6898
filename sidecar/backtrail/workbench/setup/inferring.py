"""A config for a robot that has none: from the stack profiles, and for the other topics from their names."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from pathlib import PurePath

from backtrail.model.events import Namespaces
from backtrail.model.v1.recording_pb2 import Detector, Recording, Topic
from backtrail.profiles.expanding import spelled
from backtrail.recordings.pieces import Source
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.inputs.reading import read
from backtrail.workbench.progress import Progress
from backtrail.workbench.setup.detectors import Blindness, Feed, feed_of
from backtrail.workbench.setup.drafts import Draft, Setting
from backtrail.workbench.setup.glimpsing import Glimpse
from backtrail.workbench.setup.guessing import TWISTS, guess, kind_in, type_of
from backtrail.workbench.setup.stacks import Stacks

# A full battery may report a little over 1.
_MOST_AS_A_SHARE = 1.5


def surveyed(source: Source, robot: Robot, progress: Progress) -> tuple[Draft, Recording]:
    """In one pass over the recording. `robot` is the config that says nothing."""
    glimpse = Glimpse(robot.definitions.complete)
    recording = read(glimpse.tapped(source), robot, progress, thorough=True).recording
    return infer(recording, source.embodiment, glimpse), recording


def infer(recording: Recording, embodiment: str, glimpse: Glimpse | None = None, feed: Feed | None = None) -> Draft:
    name, glimpse, feed = PurePath(recording.path).name, glimpse or Glimpse(), feed or feed_of(recording)
    draft = Draft(f"What the topics of {name} mean, guessed from their names and types. Check each guess.")
    topics = [t for t in (*recording.topics, *recording.empty_topics) if not t.topic.startswith("/backtrail/")]
    silent = {topic.topic for topic in recording.empty_topics}
    spoken = [topic for topic in topics if topic.topic not in silent]
    stacks = Stacks(draft, topics, silent, glimpse, feed)
    # A lone topic is a table, whose name says nothing, unless a recorder gave it the name of a failure.
    is_table = len(spoken) == 1 and not (recording.format == "mcap" and kind_in(spoken[0].topic))
    for topic in (topic for topic in topics if topic.topic not in stacks.claimed):
        guess(draft, topic, is_table=is_table, is_silent=topic.topic in silent)
    _presets(draft, spoken, stacks.claimed, glimpse)
    _localisation(draft, spoken, glimpse)
    stacks.connect()
    _keep_robots_apart(draft, Namespaces(recording))
    _note_blindness(draft, topics, feed)
    draft.identity["embodiment"] = embodiment or ("" if is_table else _robot_type(draft, spoken))
    return draft


def _keep_robots_apart(draft: Draft, namespaces: Namespaces) -> None:
    """One robot's failure follows from its own topics and from the shared ones."""
    streams = (entry.settings["topic"] for table in ("decisions", "signals") for entry in draft.active(table))
    robots = {topic: namespaces.named(topic) for topic in streams}
    for rule in (entry.settings for entry in draft.active("outcomes")):
        own = namespaces.named(rule["topic"])
        reaching = [topic for topic, robot in robots.items() if robot in (own, "")]
        if own and 0 < len(reaching) < len(robots):
            rule.setdefault("inputs", reaching)


def _robot_type(draft: Draft, topics: Sequence[Topic]) -> str:
    """A name for the baseline. It rests on the sensors, since a failure may bring decisions that no other run has."""
    followed = {entry.settings["topic"] for entry in draft.active("signals") or draft.active("decisions")}
    spans = {t.topic.lstrip("/"): t.end_ns - t.start_ns for t in topics if t.topic in followed and not kind_in(t.topic)}
    # Not the recording's duration, which one stale sample can stretch.
    usual_ns = sorted(spans.values())[len(spans) // 2] if spans else 0
    names = sorted(name for name, span_ns in spans.items() if 2 * span_ns >= usual_ns)
    stack = re.sub(r"\W", "", draft.stacks[0][0].lower()) if draft.stacks else "robot"
    return f"{stack}-{hashlib.sha256(chr(0).join(names).encode()).hexdigest()[:6]}" if names else ""


def _note_blindness(draft: Draft, topics: Sequence[Topic], feed: Feed) -> None:
    by_name = {topic.topic: topic for topic in topics}
    rules = [entry for entry in draft.entries if entry.table == "outcomes"]
    for settings in (rule.settings for rule in rules if not rule.is_active and "outcome_kind" in rule.settings):
        kind, topic = settings["outcome_kind"], settings["topic"]
        if not by_name[topic].decoded:
            draft.blind.append(Blindness(feed, by_name).undecoded(kind, kind, topic))
    kinds = {rule.settings.get("outcome_kind") for rule in rules if rule.is_active}
    kinds |= {detector.outcome_kind for detector in draft.blind}
    drives = any(type_of(topic) in TWISTS and "cmd_vel" in topic.topic for topic in topics)
    if drives and not kinds & {"collision", "failsafe"}:
        by_hand = "`backtrail save`" if feed in ("bridge", "ros2") else "--at TIME --within 10m"
        remedy = f"Add a rule for one to robot.toml, or mark the moment with {by_hand}."
        obstacle = "no topic is known to be a bumper"
        draft.blind.append(Detector(name="collision", outcome_kind="collision", obstacle=obstacle, remedy=remedy))


def _presets(draft: Draft, topics: Sequence[Topic], claimed: set[str], glimpse: Glimpse) -> None:
    def of(*types: str) -> list[str]:
        busiest = sorted(topics, key=lambda topic: -topic.count)
        return [topic.topic for topic in busiest if topic.decoded and type_of(topic) in types]

    def beside(name: str, others: Sequence[str]) -> str | None:
        """The topic in the same namespace, so that one robot's command is not held against another's motion."""
        return next((other for other in others if other.rpartition("/")[0] == name.rpartition("/")[0]), None)

    def last(names: Sequence[str], *ends: str) -> list[str]:
        return [name for name in names if name.rpartition("/")[2] in ends and name not in claimed]

    # Only what reaches the base counts: a smoother or a monitor may rightly hold an earlier command back.
    for command in last(of(*TWISTS), "cmd_vel", "cmd_vel_unstamped"):
        if motion := beside(command, of("Odometry")):
            draft.add("outcomes", "Commanded but not moving for 5 s.", preset="stall", topic=command, motion=motion)
            # Or the wheels, obeying a bad command, may pass for its cause.
            for signal in (entry.settings for entry in draft.active("signals") if entry.settings["topic"] == motion):
                signal.setdefault("inputs", [command])
        elif elsewhere := of("Odometry"):
            draft.remarks.append(f"{command} has no stall rule, because {elsewhere[0]} may be another robot's.")
            comment = "Commanded but not moving for 5 s. Check that the two topics are one robot's."
            draft.add("outcomes", comment, is_active=False, preset="stall", topic=command, motion=elsewhere[0])
    for battery in of("BatteryState"):
        _battery(draft, battery, [charge for charge in glimpse.numbers(battery, "percentage") if charge > 0])
    for plan in last(of("Path"), "plan", "global_plan"):
        if pose := beside(plan, [name for name in of("PoseWithCovarianceStamped") if "initial" not in name]):
            draft.add("outcomes", "Over 0.5 m from the plan for 2 s.", preset="path_deviation", topic=pose, plan=plan)
    for scan in of("LaserScan")[:1]:
        draft.add("outcomes", "The scanner falls silent.", is_active=False, preset="dropout", topic=scan, silence="1s")


def _localisation(draft: Draft, topics: Sequence[Topic], glimpse: Glimpse) -> None:
    """A few topics may be too few to show a stack, and still hold a localiser's corrections."""
    followed = {entry.settings["topic"] for entry in draft.active("decisions")}
    for tf in (t.topic for t in topics if t.decoded and type_of(t) == "TFMessage" and t.topic.endswith("/tf")):
        ends = {"header.frame_id": "map", "child_frame_id": "odom"}
        if tf not in followed and all(glimpse.has_text(tf, f"transforms[:].{end}", name) for end, name in ends.items()):
            features = {"jump": "jump", "turn": "turn_jump"}
            features = {name: f'{call}({spelled(tf)}, "map", "odom")' for name, call in features.items()}
            draft.add("decisions", "The transform from map to odom.", topic=tf, name="localisation", features=features)


def _battery(draft: Draft, topic: str, charges: Sequence[float]) -> None:
    """The charge is defined to run from 0 to 1, and many drivers give 0 to 100."""
    settings: dict[str, Setting] = {"name": f"low battery on {topic}", "topic": topic, "ignore_start": "5s"}
    if charges:
        full = 100 if max(charges) > _MOST_AS_A_SHARE else 1
        comment = f"Under 20% for 5 s. This charge runs from 0 to {full}."
        draft.add("outcomes", comment, **settings, preset="low_battery", threshold=full / 5)
    else:
        when = f"percentage > 0 and percentage < 0.2 or percentage > {_MOST_AS_A_SHARE} and percentage < 20"
        settings |= {"outcome_kind": "low_battery", "when": when, "for": "5s", "cooldown": "10m"}
        draft.add("outcomes", "Under 20% for 5 s, whether the charge runs to 1 or to 100.", **settings)
