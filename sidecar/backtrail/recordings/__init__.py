"""Private. Finds recordings and reads them, whatever their format."""

from backtrail.recordings.formats import open_recording
from backtrail.recordings.search import find

__all__ = ["find", "open_recording"]
