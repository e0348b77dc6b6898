"""What only a Python process or TLS shows. The sender's own logic is tested in Rust."""

import os
import shutil
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import backtrail
from backtrail.model.v1.service_pb2 import PushRequest, PushResponse


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        batch = PushRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.tokens.append(self.headers["Authorization"])
        self.server.ids += [step.id for step in batch.steps]
        answer = PushResponse(sequence=batch.sequence).SerializeToString()
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


class Mock(ThreadingHTTPServer):
    """Holds its port from the start, and refuses connections until it is started."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.url, self.ids, self.tokens, self.started = f"http://127.0.0.1:{self.server_port}", [], [], False

    def start(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        self.started = True
        return self.url


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.delenv("BACKTRAIL_TOKEN", raising=False)
    with Mock() as server:
        yield server
        if server.started:
            server.shutdown()


def step(log):
    return log.log_step("e", 0, log.register_context(), 1)


def error_of(log):
    deadline = time.monotonic() + 60
    while log.last_error() is None and time.monotonic() < deadline:
        time.sleep(0.01)
    return log.last_error()


def python(program, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(Path(backtrail.__file__).resolve().parents[1])}
    command = [sys.executable, "-c", f"import backtrail, os, sys\n{program}", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True, timeout=60)


def test_steps_wait_for_a_sidecar_that_is_not_up_yet(mock):
    with backtrail.DecisionLog(mock.url) as log:
        ids = [step(log), step(log)]
        assert f"Cannot reach the sidecar at {mock.url}" in error_of(log)
        assert not log.flush(0)
        mock.start()
        # The mock is a Python thread, so this also shows that waiting releases the GIL.
        assert log.flush(60)
        assert (mock.ids, log.last_error(), log.dropped()) == (ids, None, 0)


def test_closing_with_steps_undelivered_warns_once_and_counts_them(mock):
    log = backtrail.DecisionLog(mock.url)
    step(log)
    with pytest.warns(RuntimeWarning, match="1 of the decision log's steps") as warned:
        assert [log.close(0), log.close(0)] == [False, True]
    assert (len(warned), log.dropped()) == (1, 1)


def test_the_token_is_the_argument_or_else_the_environment_s(mock, monkeypatch):
    url = mock.start()
    monkeypatch.setenv("BACKTRAIL_TOKEN", "from-outside\n")
    for token in (None, "given", ""):
        with backtrail.DecisionLog(url, token=token) as log:
            step(log)
            assert log.flush(60)
    assert mock.tokens == ["Bearer from-outside", "Bearer given", None]


def test_a_proxy_in_the_environment_is_not_used(mock, monkeypatch):
    with Mock() as proxy:
        for name in ("ALL_PROXY", "HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        with backtrail.DecisionLog(mock.start()) as log:
            step(log)
            assert log.flush(60)


UNCLOSED = "log = backtrail.DecisionLog(sys.argv[1])\nprint(log.log_step('e', 0, log.register_context(), 1))"


def test_a_program_that_never_closes_its_log_delivers_at_exit_or_says_that_it_could_not(mock):
    assert "have not reached the sidecar" in python(UNCLOSED, mock.url).stderr
    done = python(UNCLOSED, mock.start())
    deadline = time.monotonic() + 60
    while not mock.ids and time.monotonic() < deadline:
        time.sleep(0.01)
    assert mock.ids == done.stdout.split()


def test_a_forked_child_is_told_to_make_its_own_log_and_resends_nothing(mock):
    program = """
with backtrail.DecisionLog(sys.argv[1]) as log:
    context = log.register_context()
    log.log_step("parent", 0, context, 1)
    if os.fork():
        assert os.wait()[1] == 0 and log.flush(60)
    else:
        try:
            log.log_step("child", 0, context, 1)
        except backtrail.UsageError as error:
            print(error)
        with backtrail.DecisionLog(sys.argv[1]) as own:
            own.log_step("child", 0, own.register_context(), 1)
            assert own.flush(60)
"""
    assert "Make a new log after the fork" in python(program, mock.start()).stdout
    assert len(mock.ids) == len(set(mock.ids)) == 2


def certificate(name, authority="FALSE"):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    command = f"""openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:{authority}
        -keyout {name}.key -out {name}.pem"""
    subprocess.run(command.split(), check=True, capture_output=True)
    return Path(f"{name}.pem")


def start_with_tls(mock, pem):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, pem.with_suffix(".key"))
    mock.socket = context.wrap_socket(mock.socket, server_side=True)
    return mock.start().replace("http:", "https:")


@pytest.mark.filterwarnings("ignore:.*have not reached")
def test_https_trusts_the_ca_file_and_no_other(mock):
    ours = certificate("robot")
    url = start_with_tls(mock, ours)
    for ca_file in (None, certificate("other")):
        log = backtrail.DecisionLog(url, ca_file=ca_file)
        step(log)
        assert "CA file" in error_of(log)
        log.close(0)
    with backtrail.DecisionLog(url, ca_file=ours) as log:
        sent = step(log)
        assert log.flush(60), log.last_error()
    assert mock.ids == [sent]


@pytest.mark.filterwarnings("ignore:.*have not reached")
def test_a_server_that_shows_an_authority_s_certificate_is_told_how_to_make_its_own(mock):
    pem = certificate("robot", authority="TRUE")
    log = backtrail.DecisionLog(start_with_tls(mock, pem), ca_file=pem)
    step(log)
    assert "CA:FALSE" in error_of(log)
    log.close(0)


def test_an_unusable_ca_file_is_refused_at_once(mock):
    Path("empty.pem").touch()
    for name, words in [("missing.pem", "missing.pem: No such file"), ("empty.pem", "no certificate")]:
        with pytest.raises(backtrail.UsageError, match=words):
            backtrail.DecisionLog(mock.url.replace("http:", "https:"), ca_file=name)
    with pytest.raises(backtrail.UsageError, match="has no TLS"):
        backtrail.DecisionLog(mock.url, ca_file="empty.pem")
