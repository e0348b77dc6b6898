"""Which incidents are one event. It is plain logic, so a run with no store links as the store does."""

from backtrail.model.events.firings import TWIN_NS, Sighting, sighting
from backtrail.model.events.grouping import LONGEST_NS, grouped
from backtrail.model.events.linking import detach, firsts, link, linked
from backtrail.model.events.namespaces import Namespaces

__all__ = [
    "LONGEST_NS",
    "TWIN_NS",
    "Namespaces",
    "Sighting",
    "detach",
    "firsts",
    "grouped",
    "link",
    "linked",
    "sighting",
]
