"""Private. The workspace's store: recordings, configs, incidents, successes, reviews, notes and calibrations."""

from backtrail.store.clip_files import ClipFile
from backtrail.store.database import FILE_NAME
from backtrail.store.runs import Saved
from backtrail.store.store import Store

__all__ = ["FILE_NAME", "ClipFile", "Saved", "Store"]
