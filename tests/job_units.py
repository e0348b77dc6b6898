"""Units for the tests of jobs, in a module that workers can import, and a way to run a job of them."""

import ctypes
import os
import signal
import sys
import time
from pathlib import Path

from backtrail.jobs.unit import pulse
from backtrail.model.errors import ConfigError


def square(number):
    return number * number


def surroundings(_):
    print("chatter")
    return os.getpid(), str(Path.cwd()), os.environ.get("OPENBLAS_NUM_THREADS"), "distributed" in sys.modules


def noted(item):
    """Leaves a line for each time that it ran, and waits while a file named for its number exists."""
    folder, number = item
    with Path(folder, "ran").open("a") as file:
        file.write(f"{number} {os.getpid()}\n")
    while Path(folder, f"hold-{number}").exists():
        pulse()
        time.sleep(0.02)
    return -number


def misbehave(how):
    if how == "raises":
        raise ZeroDivisionError("no gain")
    if how == "refuses":
        raise ConfigError("The gain is missing.")
    if how == "segfaults":
        ctypes.string_at(0)
    if how == "exits":
        os._exit(7)
    if how == "quits":
        sys.exit("enough")
    if how == "is killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if how == "hangs in C":
        Path("hanging").write_text(str(os.getpid()))
        # PyDLL keeps the GIL, so no Python thread can run.
        ctypes.PyDLL(None).sleep(600)
    while how == "hangs":
        time.sleep(0.01)
    return how


def runs(folder):
    """Each number that `noted` began, with its process."""
    file = Path(folder, "ran")
    return [tuple(map(int, line.split())) for line in file.read_text().splitlines()] if file.exists() else []


def drive(workspace, doing, *, job_id=None, **settings):
    """Runs `doing(job)` as a job, or resumes one with it. Gives the row, and what `doing` gave."""
    from backtrail.jobs import driving
    from backtrail.model.job_settings import Jobs
    from backtrail.model.v1.job_pb2 import JobRequest, JobResult
    from backtrail.store import Store
    from backtrail.workbench.background import jobs

    given = []

    def work(job):
        given.append(doing(job))
        return JobResult()

    chosen = Jobs(**(settings if "scheduler" in settings else {"workers": 2, **settings}))
    with Store.open(workspace, create=True) as store:
        if job_id:
            row = jobs.go_on(store, workspace, jobs.get(job_id, workspace=workspace), work, chosen)
        else:
            row = jobs.begin(store, workspace, driving.new_row(JobRequest(), "default"), work, chosen)
    return row, given[0] if given else None


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def is_gone(pid):
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
