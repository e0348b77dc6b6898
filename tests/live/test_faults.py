"""Stops, kills, a lost store, a full disk and a storm."""

import os
import random
import resource
import shutil
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from backtrail.model.errors import UnavailableError
from live.bridges import sent
from live.rig import BUMPS, assert_whole, driving, missing, settings, summary
from scenes import Raw, ns, rule, stream, table
from served import WORKSPACE, eventually


def noise(start, end, size):
    return stream("/noise", lambda time: Raw(random.Random(time).randbytes(size), encoding="raw"), start, end)


def clip_folder():
    return sorted(path.name for path in (WORKSPACE / "clips").glob("*"))


def test_sigterm_finishes_a_pending_clip_with_what_it_has_and_is_no_incident(serve, sdk):
    dropout = table("outcomes", preset="dropout", topic="/cmd", silence="30s")
    sidecar, messages = serve(BUMPS + dropout + settings(after="600s"), sdk), sent(driving(0, 15, [12]))
    with sidecar.client.watch() as watch:
        sidecar.hear(sdk, messages)
        announced = next(watch).incident
    assert (announced.clip.pending, announced.clip.path, sidecar.status().clips_pending) == (True, "", 1)

    (incident,) = sidecar.terminate()
    assert (incident.id, incident.clip.pending) == (announced.id, False)
    assert "the sidecar stopped" in missing(incident)
    assert ns(14.9) <= incident.clip.end_ns < ns(612)
    assert_whole(incident, messages)


@pytest.mark.parametrize("seed", range(4))
def test_after_a_kill_every_announced_incident_is_there_and_no_partial_clip_is_whole(serve, sdk, seed):
    text, chance = BUMPS + settings(), random.Random(seed)
    sidecar, messages = serve(text, sdk), sent(driving(0, 30, range(2, 30, 2)) + noise(0, 30, 60_000))
    sdk.offer(messages)
    announced = {}
    with sidecar.client.watch() as watch:
        playing = threading.Thread(target=sdk.send, args=[messages])
        playing.start()
        # There are at least 14 updates. With an odd seed, it also waits for a clip to be half written.
        for _ in range(chance.randint(1, 14)):
            incident = next(watch).incident
            announced[incident.id] = incident
        if seed % 2:
            eventually(lambda: ".partial" in "".join(clip_folder()) or len(clip_folder()) == 14)
        sidecar.child.kill()
    sidecar.child.wait()
    playing.join()

    found = {incident.id: incident for incident in serve(text).incidents()}
    assert set(found) >= set(announced)
    for incident in found.values():
        assert not incident.clip.pending
        if incident.clip.path:
            assert_whole(incident, messages)
        else:
            assert "stopped before it could write this clip" in missing(incident)
    assert all(found[id].clip.path for id, incident in announced.items() if incident.clip.path)
    assert clip_folder() == sorted(Path(incident.clip.path).name for incident in found.values() if incident.clip.path)


def test_a_lost_store_is_rebuilt_from_whole_clips_and_one_copied_in_is_picked_up(serve):
    text = BUMPS + settings()
    sidecar = serve(text)
    sidecar.push(driving(0, 12, [3, 6, 9]))
    first, second, third = sidecar.finished(3)
    sidecar.terminate()
    for path in WORKSPACE.glob("backtrail.db*"):
        path.unlink()
    shutil.move(second.clip.path, "elsewhere.mcap")
    os.truncate(third.clip.path, Path(third.clip.path).stat().st_size - 100)

    sidecar = serve(text)
    assert sidecar.incidents() == [first]
    assert Path(third.clip.path).name in sidecar.problems()
    shutil.copy("elsewhere.mcap", second.clip.path)
    assert sidecar.finished(2) == [first, second]


class Disk:
    """A small tmpfs as the workspace where mounting is allowed, else a limit on the size of the sidecar's files."""

    def __init__(self):
        WORKSPACE.mkdir()
        self.folder, self.is_mounted = WORKSPACE.absolute(), False
        with suppress(OSError):
            mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", self.folder]
            self.is_mounted = subprocess.run(mount, capture_output=True, check=False).returncode == 0

    def leave(self, sidecar, free):
        """None for all of it."""
        if not self.is_mounted:
            _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
            resource.prlimit(sidecar.child.pid, resource.RLIMIT_FSIZE, (most if free is None else free, most))
            return
        filler = self.folder / "filler"
        filler.unlink(missing_ok=True)
        if free is not None:
            filler.write_bytes(bytes(shutil.disk_usage(self.folder).free - free))


@pytest.fixture
def disk(started):
    disk = Disk()
    if disk.is_mounted:
        started.callback(subprocess.run, ["umount", "--lazy", disk.folder], check=True)
    return disk


def test_a_clip_that_does_not_fit_on_the_disk_is_counted_and_the_next_is_written(disk, serve, sdk):
    sidecar = serve(BUMPS + settings(), sdk)
    messages = sent(driving(0, 24, [10, 22]) + noise(0, 24, 40_000))
    disk.leave(sidecar, 2_000_000)
    sidecar.hear(sdk, [message for message in messages if message.time_ns < ns(12)])
    (lost,) = sidecar.finished(1)
    assert (lost.clip.path, clip_folder()) == ("", [])
    assert "could not be written" in missing(lost)
    assert "Free some space" in sidecar.problems()

    disk.leave(sidecar, None)
    sidecar.hear(sdk, [message for message in messages if message.time_ns >= ns(12)])
    assert_whole(sidecar.finished(2)[1], messages)
    assert (sidecar.counters.clips_failed, sidecar.counters.clips_written) == (1, 1)
    assert len(sidecar.terminate()) == 2


def test_incidents_wait_for_a_full_store_and_are_announced_once_it_has_room(disk, serve):
    sidecar = serve(BUMPS + settings())
    disk.leave(sidecar, 0)
    sidecar.push(driving(0, 6, [3]))
    eventually(lambda: sidecar.counters.store_failures and sidecar.counters.clips_failed)
    assert "wait in memory" in sidecar.problems()
    assert sidecar.incidents() == []
    with pytest.raises(UnavailableError, match="not stored yet"):
        sidecar.client.report("jam", time_ns=ns(5))

    disk.leave(sidecar, None)
    sidecar.push(driving(6, 12, [9]))
    found = sidecar.finished(3)
    assert summary(found) == [("collision", 3), ("jam", 5), ("collision", 9)]
    assert_whole(found[2], sent(driving(0, 12, [3, 9])))
    assert "wait in memory" not in sidecar.problems()
    assert len(sidecar.terminate()) == 3


def test_a_storm_of_triggers_is_stored_and_each_has_a_clip_or_says_why_not(serve):
    sidecar = serve(rule("x", "/a", fire="each") + rule("x", "/a", "calm", fire="each", cooldown="60s") + settings())
    scene = stream("/a", {"x": 1}, 0, 1, hz=1000) + stream("/b", {}, 1, 4)
    sidecar.push(scene)
    eventually(lambda: sidecar.counters.incidents == 1001 and not sidecar.status().clips_pending)
    found, counters = sidecar.finished(1001), sidecar.counters

    written = [incident for incident in found if incident.clip.path]
    assert (counters.clips_written, counters.clips_failed) == (len(written), 1001 - len(written))
    assert 64 <= len(written) == len(clip_folder()) < 1001
    assert all("faster than clips" in missing(incident) for incident in found if not incident.clip.path)
    assert "Raise their `cooldown`" in sidecar.problems()
    assert counters.repeats == sum(incident.repeats for incident in found) == 999
    assert_whole(written[-1], sent(scene))

    saved = sidecar.client.save("after the storm")
    sidecar.push(stream("/b", {}, 4, 6))
    eventually(lambda: sidecar.client.get(saved.id).clip.path)
