"""Each tenant's own folder in the workspace: its slices, or all of a guest's files."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from backtrail.model.callers import GUEST_PREFIX

FOLDER = "tenants"


def home(workspace: Path, tenant: str) -> Path:
    return workspace / FOLDER / file_name(tenant)


def file_name(tenant: str) -> str:
    """Distinct for each tenant, also on a disk that ignores case."""
    is_plain = re.fullmatch("[a-z0-9][a-z0-9_-]{0,63}", tenant)
    return tenant if is_plain else f"_{hashlib.sha256(tenant.encode()).hexdigest()[:32]}"


def guest_of(clip: Path) -> str | None:
    """The guest in whose folder a clip lies."""
    folder = clip.parent.parent
    return folder.name if folder.parent.name == FOLDER and folder.name.startswith(GUEST_PREFIX) else None
