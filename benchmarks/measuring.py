"""Runs whole processes, and keeps the peers in an environment of their own."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
PEERS = ["fieldloop==0.2.0", "baglab-mcap-backend==1.1.0", "zstandard"]
# Installed packages come with compiled bytecode, so nobody is timed without it.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(command: Sequence[object]) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, env=ENVIRONMENT)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - started
    if status:
        raise SystemExit(f"{command} failed")
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def load(work: Path, name: str, *arguments: str) -> Path:
    """A generated recording with its config beside it, made once."""
    path = work / f"{name}.mcap"
    if not path.with_suffix(".toml").exists():
        print(f"Writing {path}, about 30 s for a million messages.", file=sys.stderr)
        subprocess.run([sys.executable, HERE / "make_recording.py", path, *arguments], check=True)
    return path


def peers(work: Path, python: str) -> Path:
    """The `bin` folder of an environment with the peers. FieldLoop needs Python 3.12."""
    folder = work / "peers"
    if not (folder / "bin" / "fieldloop").exists():
        if not shutil.which(python) or subprocess.run([python, "-m", "venv", folder], check=False).returncode:
            raise SystemExit(f"The peers need Python 3.12, and {python} does not run. Name one with --peer-python.")
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *PEERS], check=True)
    return folder / "bin"
