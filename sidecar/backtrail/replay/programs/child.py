"""One program in a process of its own. Each line that it is sent gets one line back, within its timeout."""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

from backtrail.model.errors import ReplayError
from backtrail.model.program_settings import Program
from backtrail.model.wording import one_line, size
from backtrail.replay.programs.values import python_line, read_line, strict_line

MAX_LINE_BYTES = 64 << 20
_KEPT_ERROR_BYTES = 2000
# On top of the timeout, for Python to start and import what the program needs.
_IMPORT_S = 60.0
_HOST = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from backtrail.replay.programs.host import main; main(*sys.argv[2:])"
)
_FORM = 'Answer each line with one line, such as [] or [{"topic": "/a", "message": {}}], and log to standard error.'


class Child:
    """Use it in `with`. `seed` orders Python's sets of text, so that two runs can differ in that."""

    def __init__(self, program: Program, seed: int) -> None:
        self._program, entry = program, program.entry
        self._line_of = python_line if entry.file else strict_line
        paths = json.dumps([os.path.abspath(path) for path in sys.path])  # noqa: PTH100 (some are not folders)
        words = [sys.executable, "-u", "-c", _HOST, paths]
        self._doing, self._heard, self._errors = "at its start", bytearray(), b""
        self.answered_bytes = 0
        try:
            self._process = subprocess.Popen(
                [*words, str(entry.file), entry.name] if entry.file else entry.words,
                cwd=entry.folder,
                env=os.environ | {"PYTHONHASHSEED": str(seed)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise ReplayError(
                f"The program {program.name} cannot be started: {error.filename}: {error.strerror}. "
                f"Check its `command`, which runs in {entry.folder}."
            ) from None
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._stdin = self._process.stdin
        self._out, self._err = self._process.stdout.fileno(), self._process.stderr.fileno()
        self._open = {self._out, self._err}
        os.set_blocking(self._stdin.fileno(), False)

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *_error: object) -> None:
        # Its whole group, so that nothing that it started outlives it.
        with self._process, suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def ask(self, event: dict[str, Any], doing: str) -> list[tuple[str, Any]]:
        """The outputs, as topics and messages. `doing` says in errors what the event was."""
        self._doing, is_start = doing, event["type"] == "start"
        timeout_s = self._program.timeout / 1e9 + (_IMPORT_S if is_start and self._program.source else 0)
        unsent, deadline, searched = memoryview(self._line_of(event)), time.monotonic() + timeout_s, 0
        while (end := self._heard.find(b"\n", searched)) < 0 or unsent:
            searched = len(self._heard) if end < 0 else end
            if self._out not in self._open:
                raise self._ended()
            if time.monotonic() > deadline:
                flush = "" if self._program.source else "Flush its output after each line, mend"
                raise self._fault(f"gave no answer in {timeout_s:g} s", f"{flush or 'Mend'} it, or raise `timeout`.")
            unsent = self._exchange(unsent, deadline)
        line = bytes(self._heard[:end])
        del self._heard[: end + 1]
        self.answered_bytes += len(line)
        return self._outputs(line)

    def finish(self) -> None:
        """A line too many would have paired every later answer with the wrong event."""
        self._doing, deadline = "at the end of its input", time.monotonic() + self._program.timeout / 1e9
        self._stdin.close()
        while self._open and self._process.poll() is None and time.monotonic() < deadline:
            self._exchange(memoryview(b""), min(deadline, time.monotonic() + 0.05))
        self._exchange(memoryview(b""), 0)
        if self._heard.strip():
            raise self._fault(f"had printed more lines than it was sent, such as `{_shown(self._heard)}`,", _FORM)
        try:
            if self._process.wait(max(deadline - time.monotonic(), 0.1)):
                raise self._ended()
        except subprocess.TimeoutExpired:
            raise self._fault("did not exit", "Have it exit when its standard input closes.") from None

    def _exchange(self, unsent: memoryview, deadline: float) -> memoryview:
        waiting = select.poll()
        for descriptor in self._open:
            waiting.register(descriptor, select.POLLIN)
        if unsent:
            try:
                unsent = unsent[os.write(self._stdin.fileno(), unsent) :]
            except BrokenPipeError:
                raise self._ended() from None
            except BlockingIOError:
                pass
            if unsent:
                waiting.register(self._stdin, select.POLLOUT)
        for descriptor, _ in waiting.poll(max(deadline - time.monotonic(), 0) * 1000):
            if descriptor in self._open:
                self._read(descriptor)
        return unsent

    def _read(self, descriptor: int) -> None:
        if not (data := os.read(descriptor, 1 << 16)):
            self._open.remove(descriptor)
        elif descriptor == self._err:
            self._errors = (self._errors + data)[-_KEPT_ERROR_BYTES:]
        elif len(self._heard) > MAX_LINE_BYTES:
            raise self._fault(f"printed over {size(MAX_LINE_BYTES)} for one answer", _FORM)
        else:
            self._heard += data

    def _outputs(self, line: bytes) -> list[tuple[str, Any]]:
        try:
            answer = read_line(line)
        except (ValueError, TypeError, RecursionError):
            answer = None
        if isinstance(answer, dict) and isinstance(answer.get("error"), str):
            cause = one_line(answer["error"], 600)
            mend = "" if cause.endswith(".") else ". Mend it, and try again."
            raise ReplayError(f"The program {self._program.name} failed {self._doing}: {cause}{mend}")
        if not isinstance(answer, list) or not all(map(_is_output, answer)):
            in_python = "Give each message as a dict or an object with its fields, under its topic."
            raise self._fault(f"answered `{_shown(line)}`", in_python if self._program.source else _FORM)
        return [("/" + output["topic"].lstrip("/"), output["message"]) for output in answer]

    def _ended(self) -> ReplayError:
        try:
            code = self._process.wait(2)
        except subprocess.TimeoutExpired:
            return self._fault("closed its standard input or output", _FORM)
        for _ in range(4):
            self._exchange(memoryview(b""), 0)
        how = f"was ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
        return self._fault(how, "Mend it, and try again.")

    def _fault(self, what: str, remedy: str) -> ReplayError:
        lines = self._errors.decode(errors="replace").strip().splitlines()
        last = f" Its last line on standard error was `{one_line(lines[-1], 300)}`." if lines else ""
        return ReplayError(f"The program {self._program.name} {what} {self._doing}.{last} {remedy}")


def _is_output(output: object) -> bool:
    return isinstance(output, dict) and isinstance(output.get("topic"), str) and isinstance(output.get("message"), dict)


def _shown(line: bytes | bytearray) -> str:
    return one_line(line[:400].decode(errors="replace"), 80)
