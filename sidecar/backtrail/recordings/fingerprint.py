"""Tells recordings apart by their content, without reading all of it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

BLOCK_BYTES = 1 << 16
BLOCKS = 32


def of_files(paths: Sequence[Path]) -> str:
    """32 hex digits from each file's size and at most 2 MiB of it. The order of `paths` counts."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            digest.update(size.to_bytes(8, "little"))
            if size <= BLOCKS * BLOCK_BYTES:
                digest.update(file.read(size))
                continue
            for block in range(BLOCKS):
                file.seek((size - BLOCK_BYTES) * block // (BLOCKS - 1))
                digest.update(file.read(BLOCK_BYTES))
    return digest.hexdigest()[:32]
