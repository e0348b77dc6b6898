"""Private. A run's incidents as Markdown, or as one self-contained HTML page."""

from backtrail.reports.content import MAX_SECTIONS
from backtrail.reports.files import check_report_path, write_report

__all__ = ["MAX_SECTIONS", "check_report_path", "write_report"]
