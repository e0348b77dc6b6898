"""The words by which an incident is found, and those that a question asks for."""

from __future__ import annotations

import re
from functools import lru_cache

from backtrail.memory import account, evidence, patterns, resolutions
from backtrail.model.v1.incident_pb2 import Incident

MAX_TERMS = 16
_MOST_CHARACTERS = 4_000
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ing|ed|es|e|s)$")
_FILLERS = re.compile(
    "a|about|after|again|all|an|and|any|are|as|at|be|been|before|by|can|did|do|does|ever|for|from|had|happen.*|has|"
    "have|how|i|in|incidents?|is|it|its|keeps?|last|like|me|my|of|often|on|or|our|show|so|that|the|there|these|this|"
    "times?|to|was|we|were|what|when|where|which|who|why|with"
)
# What people say, and what Backtrail calls it.
_SAME = {
    **dict.fromkeys(("crash", "hit", "bump", "collid", "impact"), "collis"),
    **dict.fromkeys(("estop", "emergency"), "stop"),
    **dict.fromkeys(("froz", "freez", "frozen"), "froz"),
    "stuck": "stall",
    "localiz": "localis",
}


def of_incident(incident: Incident, cause: patterns.Cause) -> str:
    """Lower case, with a space before each word."""
    outcome, identity, resolution = incident.outcome, incident.identity, incident.resolution
    names = (outcome.kind, outcome.topic, outcome.key, identity.robot_id, identity.site, identity.policy_version)
    text = _recurring((*names, identity.embodiment, cause.topic, cause.field), cause.evidence, cause.is_outside)
    own = [outcome.detail, *[link.gist for link in incident.chain]]
    if incident.notes or incident.reviews or incident.linked:
        own += (note.text for note in incident.notes)
        own += (review.note for review in incident.reviews)
        own += (f"{other.outcome.kind} {other.outcome.key} {other.outcome.detail}" for other in incident.linked)
    if resolution.state:
        own[:0] = [resolutions.heading(resolution), resolution.cause, resolution.fix, resolution.ticket]
        own.append("fixed" if resolution.fixed_ns else "")
    return (text + _spaced(" ".join(own)))[:_MOST_CHARACTERS]


@lru_cache(maxsize=1024)
def _recurring(names: tuple[str, ...], kind: int, is_outside: bool) -> str:
    grounds = evidence.evidence_words(kind) + (" silent" if kind == patterns.LATE else "")  # type: ignore[arg-type]
    return _spaced(" ".join([*names, account.kind_word(names[0]), grounds, "outside" if is_outside else ""]))


def _spaced(text: str) -> str:
    return " ".join(["", *dict.fromkeys(_WORD.findall(text.lower().replace("localiz", "localis")))])


def terms(text: str) -> dict[str, str]:
    """The starts of words to look for, each with the word as it was written."""
    found: dict[str, str] = {}
    for word in _WORD.findall(text.lower()):
        if not _FILLERS.fullmatch(word):
            stem = _ENDING.sub("", word)
            found.setdefault(stem.replace("localiz", "localis"), word)
            found.setdefault(_SAME.get(stem, stem), word)
    return dict(list(found.items())[:MAX_TERMS])
