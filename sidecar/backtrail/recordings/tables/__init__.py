"""Private. CSV and JSON Lines files, as programs write them and as people and spreadsheets save them."""

from backtrail.recordings.tables.csv_recording import open_csv
from backtrail.recordings.tables.jsonl_recording import open_jsonl

__all__ = ["open_csv", "open_jsonl"]
