"""What binds a result to the files that gave it. Nothing here runs them."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from backtrail.model.errors import ReplayError
from backtrail.replay.adapter import Adapter, Policy

# A recording may carry the start of a hash, as long as that is this many digits.
_FEWEST_DIGITS = 8
_MOST_INCLUDES = 1000


def policy_hash(policy: Policy) -> str:
    """For an ONNX file alone, what sha256sum prints."""
    if not policy.source.function and not policy.files:
        return f"sha256:{_digest(policy.source.path)}"
    return _joined([policy.source.function, *map(_digest, (policy.source.path, *policy.files))])


def is_same_hash(recorded: str, ours: str) -> bool:
    digits = recorded.strip().lower().removeprefix("sha256:")
    return len(digits) >= _FEWEST_DIGITS and ours.removeprefix("sha256:").startswith(digits)


def adapter_hash(adapter: Adapter, policy: Policy) -> str:
    """Of all that a rerun depends on, but for meshes and what the code imports."""
    settled = (
        adapter.period,
        adapter.tolerance,
        adapter.state,
        adapter.places,
        [p.default for p in adapter.parameters],
    )
    files = [*([adapter.code] if adapter.code and adapter.code.is_file() else []), *model_files(adapter)]
    return _joined([repr(settled), policy_hash(policy), *map(_digest, files)])


def every_hash(adapter: Adapter) -> str:
    """With each policy that is at hand."""
    at_hand = (each for each in adapter.policies if all(map(Path.is_file, (each.source.path, *each.files))))
    return _joined(adapter_hash(adapter, each) for each in at_hand)


def model_files(adapter: Adapter) -> list[Path]:
    """The model, and the files that it includes."""
    files = [adapter.model] if adapter.model and adapter.model.is_file() else []
    for file in files:
        named = [folder / name for name in _includes(file, stamp(file)) for folder in (files[0].parent, file.parent)]
        files += [each for each in dict.fromkeys(map(Path.resolve, named)) if each not in files and each.is_file()]
        if len(files) > _MOST_INCLUDES:
            break
    return files


def stamp(path: Path) -> tuple[int, int, int]:
    try:
        status = path.stat()
    except OSError:
        return 0, 0, 0
    return status.st_ino, status.st_size, status.st_mtime_ns


@lru_cache(256)
def _includes(path: Path, _stamp: object) -> list[str]:
    return re.findall(r"""<(?:include|model)\s[^>]*?file\s*=\s*["']([^"'\0]+)""", _read(path).decode(errors="replace"))


def _digest(path: Path) -> str:
    return _stamped_digest(path, stamp(path))


@lru_cache(256)
def _stamped_digest(path: Path, _stamp: object) -> str:
    content = _read(path)
    # A checkout on Windows changes the line ends, and not the policy.
    return hashlib.sha256(content.replace(b"\r\n", b"\n") if path.suffix == ".py" else content).hexdigest()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ReplayError(f"{path} cannot be read: {error.strerror}. Check its path in the adapter.") from None


def _joined(parts: Iterable[str]) -> str:
    return "sha256:" + hashlib.sha256("\0".join(parts).encode()).hexdigest()
