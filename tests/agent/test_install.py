"""packaging/install, as far as it goes without changing this computer. packaging/check does the rest."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from agent.rig import AGENT, ROOT

pytestmark = pytest.mark.skipif(not shutil.which("apt-get"), reason="needs Debian's tools")


def script(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    Path(path).chmod(0o755)


def package(version):
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    script("root/usr/bin/backtrail-agent", f'exec "{AGENT}" "$@"')
    Path("root/DEBIAN").mkdir(0o755, exist_ok=True)
    fields = f"Package: backtrail-agent\nVersion: {version}\nArchitecture: {architecture}\n"
    Path("root/DEBIAN/control").write_text(fields + "Maintainer: none\nDescription: none\n")
    name = f"backtrail-agent_{version}_{architecture}.deb"
    subprocess.run(["dpkg-deb", "--build", "root", name], check=True, capture_output=True)


def install(*flags, within=()):
    shutil.copy(ROOT / "packaging/install", "install")
    environment = os.environ | {"PATH": f"{Path.cwd()}/bin:{os.environ['PATH']}"}
    command = [*within, "sh", "install", *flags]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def test_it_takes_the_newest_package_beside_it():
    for version in ("0.9.0", "0.10.0", "0.10.0~rc.1"):
        package(version)
    assert "Would install backtrail-agent 0.10.0.\n" in install("--dry-run").stdout


def test_a_missing_folder_is_named_where_the_service_would_look():
    package("0.9.0")
    Path("beside").mkdir()
    Path("robot.toml").write_text('message_definitions = ["beside"]')
    done = install("--dry-run", "--config", "robot.toml")
    assert (done.returncode, done.stdout) == (2, "") and " /etc/backtrail/beside does not exist" in done.stderr


@pytest.mark.parametrize("code", [0, 2])
def test_it_fails_unless_the_service_runs(code):
    own_run = ["unshare", *(["--map-root-user"] if os.getuid() else []), "--mount", "sh", "-c"]
    own_run += ['mount -t tmpfs none /run && mkdir -p /run/systemd/system && exec "$@"', "sh"]
    if subprocess.run([*own_run, "true"]).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the right to make a mount namespace")
    package("0.9.0")
    script("bin/apt-get", "true")
    script("bin/systemctl", '[ "$1" = restart ]')
    script("bin/journalctl", "echo its port is taken")
    script("bin/backtrail-agent", f"exit {code}")
    done = install(within=own_run)
    assert (done.returncode, "its port is taken" in done.stderr) == (code, bool(code))
