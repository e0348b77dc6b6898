import base64
import io
import zipfile

from served import attributed


def test_a_viewer_pins_an_incident_and_gets_its_account_and_its_bundle(rig):
    viewer = rig().viewer()
    (stop,) = attributed(10)
    assert viewer.call("pin", id=stop.id[:6])["incident"]["pinned"]
    assert viewer.call("disk")["use"]["pinned_clips"] == 1
    shown = viewer.call("get_incident", id=stop.id)
    assert shown["incident"]["summary"].startswith("08:53:30 UTC, e-stop;")
    assert shown["account"].startswith("E-stop on /estop at 2025-10-09")
    data = base64.b64decode(viewer.call("bundle", ids=[stop.id])["data"])
    assert f"clips/{stop.id}.mcap" in zipfile.ZipFile(io.BytesIO(data)).namelist()
