"""Loads the Python files that the owner's config names."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from backtrail.model.errors import ReplayError

_MOST_SAID = 300


def load_module(path: Path) -> ModuleType:
    """A fresh module each time, which can import the files beside it. Two robots may both have a `policy.py`."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise ReplayError(f"{path} cannot be read: {error.strerror}. Check the path in the config.") from None
    module = ModuleType(f"_backtrail_loaded_{abs(hash(path)):x}")
    module.__file__ = str(path)
    folder, before = str(path.parent), set(sys.modules)
    sys.modules[module.__name__] = module
    sys.path.insert(0, folder)
    try:
        exec(compile(source, str(path), "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise ReplayError(f"{path} could not be loaded: {described(error, path)}. Mend it, and try again.") from None
    finally:
        sys.path.remove(folder)
        for name in set(sys.modules) - before - {module.__name__}:
            if Path(getattr(sys.modules[name], "__file__", None) or "/").parent == path.parent:
                del sys.modules[name]
    return module


def load_callable(path: Path, name: str) -> Callable[..., Any]:
    found = getattr(load_module(path), name, None)
    if not callable(found):
        raise ReplayError(f"{path} has no function or class `{name}`. Check the name after the colon in the config.")
    return found  # type: ignore[no-any-return]


def described(error: BaseException, path: Path) -> str:
    """The error and the last line of the owner's code that it passed, in place of a traceback."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).parent == path.parent
    ]
    place = f" at line {frames[-1].lineno} of {Path(frames[-1].filename).name}" if frames else ""
    said = " ".join(str(error).split())[:_MOST_SAID].rstrip(".")
    return f"{type(error).__name__}{place}{f': {said}' if said else ''}"
