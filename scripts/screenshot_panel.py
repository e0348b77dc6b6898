"""Photographs the panel and its layout on the demo's clip, in a real viewer.

    python scripts/screenshot_panel.py URL [OUT.png]

URL is a Lichtblick web app on this machine, such as http://127.0.0.1:8080. Chromium must be on the PATH.
"""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

import backtrail
from backtrail.api.serving import Server
from backtrail.viewers.extension.installing import FOXE, LAYOUT
from backtrail.workbench.demo import demonstrating

OUT = Path(__file__).parents[1] / "docs/images/foxglove.png"
TIMEOUT_MS = 120_000
# The 3D and plot panels draw in software here, and give no sign when they are done.
SETTLE_MS = 8000


def drop(page: Page, file: Path) -> None:
    page.locator("[data-puppeteer-file-upload]").set_input_files(file)


def install(page: Page, url: str) -> None:
    """The extension, then its layout."""
    page.goto(url)
    page.get_by_test_id("DataSourceDialog").wait_for()
    page.keyboard.press("Escape")
    drop(page, FOXE)
    page.get_by_text("Successfully installed").wait_for()
    drop(page, LAYOUT)
    page.locator(".backtrail").wait_for()


def photograph(page: Page, url: str, workspace: Path) -> bytes:
    backtrail.demo(workspace=workspace)
    install(page, url)
    drop(page, workspace / "demo" / demonstrating.CLIP)
    panel = page.locator(".backtrail")
    expect(panel.get_by_role("article")).to_have_attribute("aria-busy", "false", timeout=TIMEOUT_MS)
    page.get_by_test_id("left-sidebar-button").click()
    with Server(workspace) as server:
        panel.get_by_label("Sidecar address").fill(str(server.foxglove_address))
        panel.get_by_role("button", name="Connect").click()
        panel.get_by_role("button", name="Exclude").wait_for()
        # Lichtblick keeps stale transforms after a jump forward, so it plays through the outcome and then goes back.
        panel.get_by_role("button", name="Lead 1", exact=True).click()
        page.get_by_test_id("play-button").click()
        panel.get_by_text("playhead +").wait_for()
        page.get_by_test_id("play-button").click()
        panel.get_by_title("Go to the outcome").click()
        page.mouse.move(0, 0)
        page.wait_for_timeout(SETTLE_MS)
        return page.screenshot()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("out", nargs="?", type=Path, default=OUT)
    options = parser.parse_args()
    chromium = shutil.which("chromium") or parser.error("chromium is not on the PATH.")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
        page = browser.new_page(viewport={"width": 1640, "height": 1200}, color_scheme="dark")
        page.set_default_timeout(TIMEOUT_MS)
        picture = photograph(page, options.url, Path(scratch))
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_bytes(picture)
    print(f"Wrote {options.out}.")


if __name__ == "__main__":
    main()
