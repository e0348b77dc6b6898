"""Writes into tests/releases/ what this version promises: its public surface, and workspaces that it stored.

Run it once for each release, after `packaging/build`. What an earlier release left there is never changed.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "clients/python"))


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return None if "__pycache__" in entry.name else entry


def main() -> None:
    from backtrail._core import VERSION
    from promises import stored, surface

    out = ROOT / "tests/releases" / VERSION
    out.mkdir(parents=True, exist_ok=True)
    (out / "surface.txt").write_text("".join(f"{line}\n" for line in surface.surface()), encoding="utf-8")
    # A store holds the paths of its recordings, so this one says nothing of whose computer it was.
    made, asked = Path("/tmp/backtrail-release"), Path("/tmp/backtrail-release-copy")
    made.mkdir()
    try:
        os.chdir(made)
        stored.make()
        # Asking picks up the agent's files, which must be kept as the agent left them.
        os.chdir(shutil.move(made, asked))
        shutil.copytree(asked, made)
        answers = json.dumps(stored.answers(), indent=1).replace(str(asked), "{here}")
        (made / "answers.json").write_text(answers, encoding="utf-8")
        shutil.move(made, asked / "kept")
        with tarfile.open(out / "stored.tar.xz", "w:xz") as archive:
            archive.add(asked / "kept", ".", filter=anonymous)
    finally:
        for folder in (made, asked):
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
