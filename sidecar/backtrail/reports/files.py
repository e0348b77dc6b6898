"""Where a report goes, and putting it there whole."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import Excerpt, Incident
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.reports import markdown, page, plot
from backtrail.reports.content import Report

_EXTENSIONS = (".md", ".html", ".htm")
_PLOT_NAME = re.compile(r"incident-\d+-[0-9a-f]*\.svg")


def check_report_path(path: Path) -> None:
    """Raises UsageError if a report could not be written to `path`. It writes nothing."""
    refusal = f"Cannot write the report {path}"
    if path.suffix.lower() not in _EXTENSIONS:
        raise UsageError(f"{refusal}: its extension chooses the format. End the name in .html or .md.")
    try:
        if not path.parent.is_dir():
            raise UsageError(f"{refusal}: there is no folder {path.parent}. Create it, or choose another path.")
        if path.is_dir():
            raise UsageError(f"{refusal}: it is a folder. Choose another name.")
        if not os.access(path.parent, os.W_OK):
            raise UsageError(f"{refusal}: you may not write to {path.parent}. Choose another folder.")
        plots = _plot_folder(path)
        if path.suffix.lower() == ".md" and plots.exists() and not plots.is_dir():
            raise UsageError(f"{refusal}: its plots go in {plots}, which is a file. Move it, or choose another name.")
    except OSError as error:
        raise UsageError(f"{refusal}: {error.strerror}. Choose another path.") from error


def write_report(
    path: Path,
    entries: Sequence[tuple[Incident, Excerpt]],
    recordings: Sequence[Recording],
    unread: Sequence[str],
    notes: Sequence[str] = (),
) -> None:
    """Writes the format that the extension names. `unread` has the errors of inputs that could not be read."""
    check_report_path(path)
    report = Report(entries, recordings, unread, notes)
    try:
        if path.suffix.lower() == ".md":
            _write_markdown(path, report)
        else:
            _replace(path, page.render(report))
    except OSError as error:
        raise UsageError(
            f"Cannot write the report {path}: {error.strerror}. Fix that, or choose another path."
        ) from error


def _write_markdown(path: Path, report: Report) -> None:
    folder = _plot_folder(path)
    plots: dict[int, Path] = {}
    for number, incident, excerpt in report.sections():
        if image := plot.standalone(incident, excerpt):
            folder.mkdir(exist_ok=True)
            plots[number] = folder / f"incident-{number}-{re.sub('[^0-9a-f]', '', incident.id)}.svg"
            _replace(plots[number], [image])
    _replace(path, markdown.render(report, {number: f"{folder.name}/{file.name}" for number, file in plots.items()}))
    # Last, so that the earlier report keeps its plots until it is replaced.
    if folder.is_dir():
        for file in set(folder.iterdir()) - set(plots.values()):
            if _is_our_plot(file):
                file.unlink(missing_ok=True)
        if not any(folder.iterdir()):
            # It may be a link, or a mount point.
            with suppress(OSError):
                folder.rmdir()


def _plot_folder(path: Path) -> Path:
    return path.with_name(f"{path.stem}-plots")


def _is_our_plot(file: Path) -> bool:
    if not _PLOT_NAME.fullmatch(file.name) or not file.is_file():
        return False
    with file.open("rb") as image:
        return image.read(len(plot.FILE_START)) == plot.FILE_START.encode()


def _replace(path: Path, parts: Iterable[str]) -> None:
    # Not tempfile, whose files only their owner may read.
    partial = path.with_name(f".backtrail-{os.urandom(6).hex()}.partial")
    try:
        with partial.open("x", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{part}\n" for part in parts)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
