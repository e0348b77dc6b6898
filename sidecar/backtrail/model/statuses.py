"""An incident's status, from the word that a user typed."""

from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import Status


def status_number(word: str) -> int:
    known = {name.removeprefix("STATUS_").lower(): number for name, number in Status.items() if number}
    wanted = word.strip().lower().replace("-", "_").replace(" ", "_").removeprefix("status_")
    if wanted not in known:
        raise UsageError(f"{word!r} is no status. Give one of {', '.join(known)}.")
    return known[wanted]
