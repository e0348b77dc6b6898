"""Against the real OpenTelemetry Collector. Any build with the OTLP receiver and the debug exporter will do."""

import json
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

import backtrail
from served import eventually


@pytest.mark.peer
@pytest.mark.skipif(not shutil.which("otelcol"), reason="needs the OpenTelemetry Collector, as otelcol on the PATH")
def test_the_collector_takes_an_incident_that_waited_for_it_and_the_figures(rig):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    rig.configure(f"[[alerts]]\nto = 'opentelemetry'\nurl = 'http://{address}'")
    rig.put(rig.failure(7))
    assert "Connection refused" in backtrail.alerts(send=True)[0].problem

    pipeline = {"receivers": ["otlp"], "exporters": ["debug"]}
    config = {
        "receivers": {"otlp": {"protocols": {"http": {"endpoint": address}}}},
        "exporters": {"debug": {"verbosity": "detailed"}},
        "service": {"pipelines": {"logs": pipeline, "metrics": pipeline}, "telemetry": {"metrics": {"level": "none"}}},
    }
    Path("otelcol.yaml").write_text(json.dumps(config))
    log = Path("otelcol.log")
    with log.open("w") as out, subprocess.Popen(["otelcol", "--config", "otelcol.yaml"], stderr=out) as collector:
        try:
            eventually(lambda: "Everything is ready" in log.read_text())
            (state,) = backtrail.alerts(retry=True)
            assert (state.sent, state.problem, backtrail.alerts(test=True)[0].problem) == (1, "", "")
        finally:
            collector.terminate()
    heard = log.read_text()
    for part in ("service.name: Str(backtrail)", "EventName: backtrail.incident", "backtrail.robot_id: Str(amr-7)"):
        assert part in heard
    assert re.search(r"Name: backtrail\.failures\n[^V]*Value: 1\n", heard)
