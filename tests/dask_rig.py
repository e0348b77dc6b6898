"""A real Dask scheduler on loopback, with two worker processes, as a user would start them."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from job_units import until

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def cluster(folder, workers=2):
    """Its address, its scheduler's process, and its workers' once they have joined."""
    from distributed import Client

    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    card = folder / "scheduler.json"
    with ExitStack() as started, (folder / "dask.log").open("w") as log:

        def start(part, *flags):
            command = [sys.executable, "-m", f"distributed.cli.dask_{part}", *_LOOPBACK, *flags]
            process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
            started.enter_context(process)
            started.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", card)
        address = json.loads(until(lambda: card.exists() and (text := card.read_text()).endswith("}") and text))[
            "address"
        ]
        flags = address, "--no-nanny", "--nthreads", "1", "--local-directory", folder
        processes = [start("worker", *flags) for _ in range(workers)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=90)
        yield address, scheduler, processes
