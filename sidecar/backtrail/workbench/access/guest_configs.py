"""A guest's robot.toml. It is data only: it names no file, no address and no tenant of the hub's."""

from __future__ import annotations

import sys

import tomli_w

from backtrail import _core
from backtrail.model.errors import ConfigError
from backtrail.model.toml_values import size_bytes
from backtrail.recordings.definitions import Definitions
from backtrail.workbench.inputs.configs import DEFAULT_NAME, Robot

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_BYTES = 64 << 10
MAX_RULES = MAX_TOPICS = 64
RING = "16MB"


def confined(text: str, tenant: str, robot_id: str) -> tuple[Robot, list[str]]:
    """The robot as the hub runs it, and what was changed that its owner would not expect."""
    if len(text.encode()) > MAX_BYTES:
        raise ConfigError(f"A guest's {DEFAULT_NAME} may take {MAX_BYTES >> 10} KiB. Leave out some of it.")
    # As it was written, so that an error names the guest's own line.
    given = _core.Config(text, DEFAULT_NAME)
    if len(given.rule_names) > MAX_RULES or len(given.stream_topics) > MAX_TOPICS:
        raise ConfigError(f"A guest's {DEFAULT_NAME} may have {MAX_RULES} rules and {MAX_TOPICS} topics. Drop some.")
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{DEFAULT_NAME}: {error}. Write a guest's config in TOML 1.0.") from None
    notes = []
    if document.pop("bridge", None):
        notes.append("[bridge] is ignored: the hub connects to nothing. Push the messages.")
    if document.pop("message_definitions", None):
        notes.append("message_definitions is ignored: the hub reads no files. Send each schema with its channel.")
    clip = document.setdefault("clip", {})
    if not _fits(asked := clip.get("max_memory")):
        clip["max_memory"] = RING
        notes += [f"max_memory is {RING} for a guest."] if asked else []
    document |= {"tenant_id": tenant, "robot_id": robot_id}
    robot = Robot(tomli_w.dumps(document), DEFAULT_NAME, None)
    # A type that a channel names is written into the clip, so none may come from the hub's own ROS packages.
    robot.definitions = Definitions([], with_ament=False)
    return robot, notes


def _fits(max_memory: object) -> bool:
    try:
        return size_bytes(max_memory) <= size_bytes(RING)
    except ValueError:
        return False
