"""Takes out what a colleague has no use for: this machine's folders, a bridge's address, comments and secrets."""

from __future__ import annotations

import re
from collections.abc import MutableSequence
from pathlib import PurePosixPath

import tomli_w

from backtrail.model.toml_lines import tomllib
from backtrail.model.v1.incident_pb2 import Incident, Success
from backtrail.model.v1.recording_pb2 import Config, Recording

_LIVE = "live"
_LOCAL_KEYS = ("bridge", "message_definitions")
_SECRET_NAME = re.compile(r"secret|token|passw|credential|auth|(?<![a-z])key|apikey", re.IGNORECASE)
_URL = re.compile(r"\bwss?://\S*[^\s.,:;)]")
# A topic looks like a path, so only what ends in a file's extension is taken for one.
_FILE = re.compile(
    r"(?<![\w.])(?:/[^/\s]{1,255})+?/([^/\s]+\.(?:mcap|db3|bag|ulg|csv|jsonl|parquet|toml|yaml|partial))\b"
)


def name_of(recording: str) -> str:
    return _LIVE if "://" in recording else PurePosixPath(recording.replace("\\", "/")).name


def scrub_incident(incident: Incident) -> None:
    for texts in (incident.caveats, incident.clip.missing):
        _scrub_all(texts, incident.recording)
    incident.recording = name_of(incident.recording)
    incident.clip.path = incident.sender = ""
    incident.ClearField("upload")


def scrub_success(success: Success) -> None:
    success.recording = name_of(success.recording)


def scrub_recording(recording: Recording) -> None:
    for finding in recording.findings:
        finding.text = _scrubbed(finding.text, recording.path)
    for detector in recording.detectors:
        detector.obstacle, detector.remedy = (
            _scrubbed(t, recording.path) for t in (detector.obstacle, detector.remedy)
        )
    for name, value in list(recording.parameters.items()):
        if _SECRET_NAME.search(name) or "://" in value:
            del recording.parameters[name]
    recording.path = name_of(recording.path)


def scrub_config(config: Config) -> None:
    """It keeps its id, by which incidents name it."""
    config.text, config.folder = config_text(config.text), ""


def config_text(text: str) -> str:
    """It means the same to a clip, which carries its own definitions."""
    try:
        settings = tomllib.loads(text)
    except (ValueError, RecursionError):
        return ""
    return tomli_w.dumps({key: value for key, value in settings.items() if key not in _LOCAL_KEYS})


def _scrub_all(texts: MutableSequence[str], recording: str) -> None:
    texts[:] = [_scrubbed(text, recording) for text in texts]


def _scrubbed(text: str, recording: str) -> str:
    if recording.startswith("/"):
        text = text.replace(recording, name_of(recording))
    return _FILE.sub(r"\1", _URL.sub("the bridge", text))
