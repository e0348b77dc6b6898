"""The built panel in Chromium, inside the small viewer of foxglove-extension/test/host.js."""

import base64
import os
import shutil
import subprocess
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from mcap.reader import make_reader
from playwright.sync_api import expect, sync_playwright

from backtrail.viewers.extension.installing import FOXE

# Deadlines only keep a broken test from hanging.
expect.set_options(timeout=60_000)


def _missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the panel's tests need {what}")


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The host's address."""
    built = subprocess.run([Path(__file__).parents[3] / "scripts/panel", "host"], capture_output=True, text=True)
    if "Skipped" in built.stderr:
        _missing("Node.js 20.19 or later")
    assert built.returncode == 0, built.stderr
    folder = tmp_path_factory.mktemp("host")
    (folder / "host.js").write_text(built.stdout)
    (folder / "index.html").write_text('<!doctype html><meta charset="utf-8"><script src="host.js"></script><body>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def chromium():
    """Playwright holds this thread's event loop, so it must stop before other modules' tests."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        _missing("Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def _clip(path):
    with Path(path).open("rb") as file:
        messages = list(make_reader(file).iter_messages())
    own = [
        {
            "topic": channel.topic,
            "schemaName": schema.name,
            "schema": base64.b64encode(schema.data).decode(),
            "data": base64.b64encode(message.data).decode(),
            "time": str(message.log_time),
        }
        for schema, channel, message in messages
        if channel.topic.startswith("/backtrail/")
    ]
    return {"start": str(messages[0][2].log_time), "end": str(messages[-1][2].log_time), "messages": own}


@pytest.fixture
def viewer(site, chromium):
    """Opens the panel on a server's viewer port, on a clip, or on nothing. An error in any page fails the test."""
    source = zipfile.ZipFile(FOXE).read("dist/extension.js").decode()
    contexts, errors = [], []

    def start(server=None, *, clip=None, sidecar=None, link="", width=1200, token=""):
        size = {"width": width, "height": 900}
        contexts.append(chromium.new_context(viewport=size, permissions=["clipboard-read", "clipboard-write"]))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(link or site)
        page.add_style_tag(content="body { margin: 0 }")
        state = sidecar and {"sidecar": f"ws://{sidecar.foxglove_address}/"}
        page.evaluate("([source, state]) => void (window.host = new Host(source, state))", [source, state])
        if server:
            page.evaluate(
                "url => host.connect(url)", f"ws://{server.foxglove_address}" + (token and f"/?token={token}")
            )
        elif clip:
            page.evaluate("clip => host.open(clip)", _clip(clip))
        else:
            page.evaluate("host.mount({})")
        return page

    yield start
    for context in contexts:
        context.close()
    assert not errors
