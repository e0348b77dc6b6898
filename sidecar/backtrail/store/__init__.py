"""Private. The workspace's store: recordings, configs, incidents, successes and reviews."""

from backtrail.store.runs import Saved
from backtrail.store.store import Store

__all__ = ["Saved", "Store"]
