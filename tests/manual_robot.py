"""The robot of docs/adapters.md, made from that page's own blocks."""

import json
import re
import runpy
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from mcap.reader import make_reader

import backtrail
from backtrail.jobs.job import Job

PAGE = Path(__file__).parents[1] / "docs" / "adapters.md"
FAULT_NS = 3 * 10**9


def write_files():
    blocks = re.findall(r"(?m)^`([\w./]+\.\w+)`[^\n]*:\n\n```\w+\n(.*?)^```", PAGE.read_text(), re.DOTALL)
    for name, text in blocks:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def recorded(*edits):
    """The fall, after these edits of the page's files."""
    write_files()
    for each in edits:
        edit(*each)
    # The tests have a `cart` of their own.
    hidden = {name: sys.modules.pop(name) for name in ("cart", "policy") if name in sys.modules}
    with mock.patch.object(sys, "path", [str(Path.cwd()), *sys.path]):
        try:
            runpy.run_path("record.py")
        finally:
            del sys.modules["cart"], sys.modules["policy"]
            sys.modules.update(hidden)
    return backtrail.attribute("run.mcap").incidents[0]


def column(path, topic, field):
    with Path(path).open("rb") as file:
        return [json.loads(message.data)[field] for _, _, message in make_reader(file).iter_messages([topic])]


@contextmanager
def in_this_process():
    """For sweeps, and where a test changes what is installed."""
    with mock.patch.object(Job, "map", lambda _job, _stage, function, items: [*map(function, items)]):
        yield
