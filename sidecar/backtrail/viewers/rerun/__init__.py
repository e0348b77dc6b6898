"""Private. Draws incidents in Rerun. Every module but this one needs the `rerun` extra."""

from backtrail.model import extras


def require() -> None:
    extras.require("Rerun", "rerun", {"rerun": "rerun-sdk>=0.47,<0.48", "mcap": "mcap>=1.3"})
