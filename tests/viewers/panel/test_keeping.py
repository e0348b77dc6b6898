"""Pins, bundles and disk use in the panel, and what it says of the sidecar's health."""

import os
import re

from playwright.sync_api import expect

import backtrail
from outbox_rig import settings, target
from served import attributed, drive, robot, serving
from stand_ins import Webhook


def test_a_pin_keeps_a_clip_a_bundle_imports_and_a_swept_clip_is_no_error(viewer, tmp_path):
    (found,) = attributed(8)
    with serving(allowed_folders=[tmp_path]) as (server, client):
        page = viewer(server)
        page.get_by_role("button", name="Pin", exact=True).click()
        expect(page.get_by_role("button", name="Pinned")).to_be_visible()
        assert client.get(found.id).pinned
        with page.expect_download() as download:
            page.get_by_role("button", name="Bundle").click()
        download.value.save_as(tmp_path / "sent.zip")
        imported = backtrail.import_bundle("sent.zip", workspace=tmp_path / "colleague")
        assert (imported.incident_ids, imported.clips) == ([found.id], 1)

        page.get_by_role("status").click()
        expect(page.get_by_label("Disk")).to_contain_text(re.compile("in 1 clip, of at most 2 GBPinned.* in 1 clip"))
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Pinned").click()
        expect(page.get_by_role("button", name="Pin", exact=True)).to_be_visible()
        (clip,) = (tmp_path / ".backtrail/clips").iterdir()
        clip.rename("moved.mcap")
        client.note(found.id, "Where is it?")
        expect(page.get_by_label("Summary")).to_contain_text("The file is no longer there")
        (tmp_path / "moved.mcap").rename(clip)
        os.utime(clip, (0, 0))
        settings("[retention]\ncold_after = '1d'")
        backtrail.sweep()
        expect(page.get_by_label("Summary")).to_contain_text("The clip was removed")
        (tmp_path / "runs/run.mcap").unlink()
        page.get_by_role("button", name="Play").click()
        expect(page.locator(".toast")).to_contain_text("There is no clip to play any more")
        expect(page.locator("[data-tone=error], [role=alert]")).to_have_count(0)


def test_a_blind_detector_and_a_failing_alert_target_do_not_look_healthy(viewer):
    with Webhook() as hook:
        hook.script = [(503, "down")] * 1000
        settings(target(hook))
        with serving(config=robot()) as (server, client):
            page = viewer(server)
            page.get_by_text("1 blind").click()
            expect(page.get_by_label("Detectors")).to_contain_text(re.compile("Blind to .*Push its topics"))
            client.push(messages=drive(0, 8, bumps=[5]))
            expect(page.get_by_text("alerts failing")).to_be_visible()
            expect(page.get_by_label("Alerts")).to_contain_text(re.compile("0 sent, 1 waiting.*503"))
            expect(page.get_by_label("Detectors")).not_to_contain_text("Blind")
