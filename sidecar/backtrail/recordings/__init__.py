"""Private. Finds recordings and reads them, whatever their format."""

from backtrail.recordings.formats import open_recording
from backtrail.recordings.search import find, passed_over

__all__ = ["find", "open_recording", "passed_over"]
