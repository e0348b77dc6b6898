import os
import pty
import re
import select
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from mcap.reader import make_reader

import backtrail
from served import SERVE, UNWOKEN, eventually, process
from steady_bridge import CDR, ROBOT, bridge


@pytest.fixture
def robot():
    with bridge(*ROBOT) as running:
        yield running


class Terminal:
    def __init__(self, master, child):
        self.master, self.child, self.unread = master, child, b""

    def expect(self, words):
        """What was shown up to these words."""
        while words.encode() not in self.unread:
            assert select.select([self.master], [], [], 60)[0], self.unread
            self.unread += os.read(self.master, 4096)
        shown, _, self.unread = self.unread.partition(words.encode())
        return shown.decode(errors="replace")

    def answer(self, question, keys):
        shown = self.expect(question) + self.expect("]: ")
        os.write(self.master, keys)
        return shown


@contextmanager
def wizard(robot, start=("-m", "backtrail")):
    master, slave = pty.openpty()
    arguments = (*start, "init", "--bridge", robot.url, "--listen", "2s")
    try:
        with process(*arguments, stdin=slave, stdout=slave, stderr=slave) as child:
            yield Terminal(master, child)
    finally:
        os.close(master)
        os.close(slave)


def run(*arguments):
    with process("-m", "backtrail", *arguments, stdin=subprocess.DEVNULL) as child:
        out, err = child.communicate(timeout=60)
    return child.returncode, out, err


def test_serve_runs_on_what_yes_writes_and_leaves_heavy_topics_unsubscribed(robot):
    code, out, _ = run("init", "--bridge", robot.url, "--yes", "--listen", "3s")
    assert code == 0
    rows = {line.split()[0]: line.split()[1:] for line in out.splitlines() if line.startswith("/")}
    assert float(rows["/odom"][0]) == pytest.approx(50, rel=0.3)
    assert (rows["/map"][:4], rows["/estop"][0]) == (["once", "8", "MB", "yes"], "silent")
    held_s = int(re.search(r"will hold ([\d,]+) s", out)[1].replace(",", ""))
    assert held_s == pytest.approx(248e6 / (760 * 50 + 92 * 20 + 5040 * 10), rel=0.3)

    robot.subscribed.clear()
    with process(*SERVE) as serve:
        with backtrail.Client(serve.stdout.readline().split()[1]) as client:
            # At 80 messages a second, this is past the 2 s in which a latched stop counts as set from the start.
            eventually(lambda: len(robot.subscribed) >= 7 and client.status().counters.messages > 300)
            robot.send("/estop", CDR + b"\1")
            (incident,) = eventually(lambda: client.list_incidents(kind="e_stop"))
        serve.terminate()
        assert serve.wait(60) == 0
    assert {offer.topic for offer in ROBOT} - set(robot.subscribed) == {
        "/camera/image_raw",
        "/rear/image_raw",
        "/points",
    }
    with Path(backtrail.show(incident.id).clip.path).open("rb") as file:
        assert {"/map", "/odom", "/estop"} <= {channel.topic for _, channel, _ in make_reader(file).iter_messages()}


def test_answers_on_a_terminal_become_the_config_and_bad_ones_are_asked_again(robot):
    with wizard(robot) as terminal:
        terminal.answer("robot's id", b"\xff\x1b[A\n")
        assert "printable" in terminal.answer("robot's id", 'Kärcher "7"\n'.encode())
        terminal.answer("Keep /camera/image_raw", b"-1\n")
        assert "Answer no, yes" in terminal.answer("Keep /camera/image_raw", b"YES\n")
        terminal.answer("Keep /points", b"0.5 Hz\n")
        terminal.answer("Keep /rear/image_raw", b"\n")
        assert "a clip needs 65 s" in terminal.answer("Memory for", b"lots\n")
        assert "such as 512 MB" in terminal.answer("Memory for", b"1.5GB\n")
        assert "too few" not in terminal.expect("Wrote robot.toml")
        assert terminal.child.wait(60) == 0
    text = Path("robot.toml").read_text(encoding="utf-8")
    assert "\nrobot_id = 'Kärcher \"7\"'\n" in text
    assert '\nmax_memory = "1500MB"\nexclude = ["/rear/image_raw"]\n' in text
    assert '\n[[clip.limits]]\ntopic = "/points"\nmax_rate = 0.5\n' in text


@pytest.mark.parametrize(("moment", "code"), [("Listening to", 130), ("amr-07 [none]: ", 130), ("amr-07 [none]: ", 2)])
def test_ctrl_c_or_the_end_of_input_writes_nothing(robot, moment, code):
    with wizard(robot) as terminal:
        terminal.expect(moment)
        if code == 130:
            terminal.child.send_signal(signal.SIGINT)
        else:
            os.write(terminal.master, b"\x04")
        assert "Traceback" not in terminal.expect("nothing was written")
        assert terminal.child.wait(60) == code
    assert not list(Path().iterdir())


def test_a_ctrl_c_that_does_not_wake_the_read_still_ends_the_questions(robot):
    with wizard(robot, UNWOKEN) as terminal:
        terminal.expect("amr-07 [none]: ")
        eventually(lambda: psutil.Process(terminal.child.pid).status() == psutil.STATUS_SLEEPING)
        terminal.child.send_signal(signal.SIGINT)
        assert "Traceback" not in terminal.expect("nothing was written")
        assert terminal.child.wait(60) == 130


def test_answers_typed_ahead_are_taken_in_order(robot):
    with wizard(robot) as terminal:
        terminal.answer("robot's id", b"amr-09\nno\nno\nno\n300\n")
        assert terminal.expect("Wrote robot.toml").count("]: ") == 4
        assert terminal.child.wait(60) == 0
    text = Path("robot.toml").read_text(encoding="utf-8")
    assert '\nrobot_id = "amr-09"\n' in text
    assert '\nmax_memory = "300MB"\n' in text


def test_without_a_terminal_it_says_to_add_yes_and_does_not_connect(robot):
    code, _, err = run("init", "--bridge", robot.url)
    assert (code, robot.subscribed, list(Path().iterdir())) == (2, [], [])
    assert "Add --yes" in err


def test_printing_the_config_keeps_the_table_out_of_it(robot):
    code, out, err = run("init", "--bridge", robot.url, "--yes", "--listen", "1s", "--out", "-")
    assert (code, list(Path().iterdir())) == (0, [])
    assert backtrail._core.Config(out, "printed").bridge_url == robot.url
    assert "TOPIC" in err
