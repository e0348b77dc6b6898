"""Workspaces with real clips of a chosen size, and the hub's view of them."""

import hashlib
import random
import time
from pathlib import Path

import backtrail
from backtrail.api.hub_client import HubLine
from backtrail.model.settings import load_settings
from backtrail.model.v1.incident_pb2 import ReportedOutcome
from backtrail.model.v1.service_pb2 import Channel, PushRequest, ReportOutcomeRequest
from backtrail.store import Store
from backtrail.workbench.fleet import shipping, syncing
from backtrail.workbench.sidecar import Sidecar
from scenes import config, ns

ROBOT = Path("robot")
CONFIG = 'robot_id = "{}"\n[[decisions]]\ntopic = "/cmd"\n[clip]\nbefore = "4s"\nafter = "1s"\nmax_memory = "64MB"\n'


def record(*failures, folder=ROBOT, robot_id="amr-1", first=0):
    """Each failure is a kind and its camera's kilobytes, which do not compress. They lie ten minutes apart."""
    times_ns, noise = [], random.Random(first)
    with Sidecar(folder, config=Path(config(CONFIG.format(robot_id), f"{robot_id}.toml"))) as sidecar:
        sidecar.push(PushRequest(channels=[Channel(topic="/camera", message_encoding="raw")]))
        for number, (kind, kilobytes) in enumerate(failures, first + 1):
            for tenth in range(-20, 20):
                time_ns = ns(600 * number + tenth / 10)
                picture = backtrail.Message(topic="/camera", log_time_ns=time_ns, data=noise.randbytes(40 * kilobytes))
                command = backtrail.Message(topic="/cmd", log_time_ns=time_ns, json='{"speed": 1}')
                sidecar.push(PushRequest(messages=[command, picture] if -15 <= tenth < 10 else [command]))
            outcome = ReportedOutcome(kind=kind, time_ns=ns(600 * number))
            sidecar.report_outcome(ReportOutcomeRequest(outcome=outcome))
            times_ns.append(outcome.time_ns)
            until(lambda: not sidecar.status().clips_pending)
    by_time = {each.outcome.time_ns: each for each in backtrail.list_incidents(workspace=folder)}
    return [by_time[time_ns] for time_ns in times_ns]


def opt_in(to, budget='max_bytes_per_day = "1GB"', more=""):
    return f'[uploads]\nto = "{to}"\n{budget}\n{more}'


def ship(folder=ROBOT, dial=HubLine, go_on=lambda: None):
    if (settings := load_settings(folder)).hub.address:
        syncing.sync(HubLine, workspace=folder)
    with Store.open(folder.absolute(), create=False) as store:
        return shipping.Shipment(store, folder.absolute(), dial, go_on).drain(settings)


def uploaded(folder=ROBOT):
    return [each.outcome.kind for each in backtrail.list_incidents(workspace=folder) if each.upload.location]


def bytes_of(incident):
    return Path(incident.clip.path).read_bytes()


def sha256(incident):
    return hashlib.sha256(bytes_of(incident)).hexdigest()


def until(found, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline, "It did not come to be."
        time.sleep(0.02)
    return result
