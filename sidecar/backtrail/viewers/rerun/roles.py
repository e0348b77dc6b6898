"""The topics that a robot.toml names. The core has checked the file already."""

import sys
from typing import NamedTuple

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


class Named(NamedTuple):
    decisions: list[str]
    signals: list[str]


def named_in(config_text: str) -> Named:
    try:
        config = tomllib.loads(config_text)
    except tomllib.TOMLDecodeError:
        # The core reads a later version of TOML. The leads' own topics get their lanes all the same.
        config = {}
    return Named(*([entry["topic"] for entry in config.get(role, ()) if "topic" in entry] for role in Named._fields))
