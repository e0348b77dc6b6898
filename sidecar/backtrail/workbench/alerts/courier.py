"""Carries one target's alerts out of the outbox, a step at a time. Any number of processes may do so at once."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import replace

from backtrail.alerting import news, pacing, posting, wording
from backtrail.alerting.posting import Reply
from backtrail.alerting.targets import way_of
from backtrail.model.alert_settings import Target
from backtrail.model.kinds import near_misses
from backtrail.model.v1 import alert_pb2 as contract
from backtrail.model.v1.alert_pb2 import Alert, AlertTarget
from backtrail.model.v1.memory_pb2 import GetStatsRequest
from backtrail.model.v1.service_pb2 import ListIncidentsRequest
from backtrail.store import Store
from backtrail.store.outbox import CLOSED, FAILED, HELD, OVER, SENT, UNCLOSED, WAITING, Line, Owed
from backtrail.workbench.history import counting, recurring

_SHOWN_OF_A_STORM = 5
_TEST = "A test alert from Backtrail. Nothing is wrong."


class Courier:
    def __init__(self, store: Store, target: Target, clock: Callable[[], int] = time.time_ns) -> None:
        self.target, self._store, self._outbox, self._clock = target, store, store.outbox, clock
        self._way, self._name = way_of(target), target.name

    def step(self) -> float | None:
        """Does the next thing. Returns the seconds until there is more to do, or None when nothing is owed."""
        if self.collect():
            return 0.0
        with self._outbox.reading(self._name) as box:
            line = box.line
        if not line.is_enrolled:
            return None
        if not line.message:
            return self._write_next()
        return self._wait_s(line) or self._send(line)

    def collect(self) -> bool:
        """Takes in a few of the incidents that changed. False when there were none."""
        with self._outbox.reading(self._name) as box:
            if not (box.line.is_enrolled and box.is_behind()):
                return False
        with self._outbox.writing(self._name) as box:
            box.collect(lambda seen: news.entry_after(seen, self.target, self._clock()))
        return True

    def check(self) -> None:
        """Raises if a secret or an extra is missing."""
        self._way.post(self.target, self._test_alert(), self._clock())

    def test(self) -> str:
        """Goes past the outbox, and returns the problem if there is one."""
        return posting.send(self._way.post(self.target, self._test_alert(), self._clock()), self._clock()).problem

    def send_figures(self) -> tuple[str, float]:
        """Returns the problem, and the pause that was asked for. Figures are not queued: the next replace them."""
        if self._way.figures is None:
            return "", 0.0
        stats = counting.get_stats(self._store, GetStatsRequest(top=1))
        reply = posting.send(self._way.figures(self.target, stats), self._clock())
        return reply.problem and f"the figures were not taken: {reply.problem}.", reply.wait_s

    def retry(self) -> None:
        with self._outbox.writing(self._name) as box:
            box.move(FAILED, WAITING)
            box.move(UNCLOSED, OVER)
            box.line.problem = box.line.problem if box.line.message else ""
            box.line.due_ns = box.line.spent_until_ns = box.line.tries = 0

    def state(self, fault: str = "") -> AlertTarget:
        """`fault` is this process's own, such as a missing secret."""
        with self._outbox.reading(self._name) as box:
            line, waiting, failed = box.line, box.count(WAITING), box.count(FAILED)
        problem = line.problem
        if line.message and problem:
            problem = f"{problem}. It is tried again until it is taken."
        elif problem or failed:
            count = f"{failed:,} {'incident was' if failed == 1 else 'incidents were'} not alerted. " if failed else ""
            cause = f"{problem}, so a message was given up. " if problem else ""
            problem = f"{cause}{count}Check its URL and key, then run: backtrail alerts --retry"
        return AlertTarget(
            name=self._name,
            to=self.target.to,
            waiting=waiting + Alert.FromString(line.message).count,
            sent=line.sent,
            failed=failed,
            last_sent_ns=line.last_sent_ns,
            next_try_ns=line.due_ns if line.message and line.problem else 0,
            problem=fault or problem or " ".join(near_misses(self.target.kinds, self._is_used)),
        )

    def _is_used(self, kind: str) -> bool:
        return bool(self._store.page(ListIncidentsRequest(kind=kind, with_linked=True, page_size=1)).incidents)

    def _test_alert(self) -> Alert:
        name = os.urandom(12).hex()
        return Alert(id=name, type=contract.ALERT_TYPE_TEST, key=f"test-{name}", time_ns=self._clock(), title=_TEST)

    def _wait_s(self, line: Line) -> float:
        now_ns = self._clock()
        # The clock was set back, as on a robot that boots without one.
        if now_ns < line.tried_ns - pacing.LEASE_NS:
            return 0.0
        return max(0, line.due_ns - now_ns, line.leased_until_ns - now_ns) / 1e9

    def _write_next(self) -> float | None:
        """Fixes the next message. The history is read outside the store's write lock, which live incidents need."""
        alert, way = Alert(id=os.urandom(12).hex(), time_ns=self._clock()), self._way
        with self._outbox.reading(self._name) as box:
            line, now_ns = box.line, alert.time_ns
            spent_ns = pacing.believed(line.spent_until_ns, now_ns)
            allowance = 1 if way.batch else pacing.allowance(spent_ns, now_ns)
            owed = box.waiting(way.batch or (None if allowance > 0 else 1))
            finished = box.finished_key() if way.tells_resolved else None
            if not (owed or finished):
                return None
            if wait_s := self._wait_s(line):
                return wait_s
            if allowance <= 0 and not finished:
                return (spent_ns - now_ns) % pacing.EARNED_EVERY_NS / 1e9
            is_storm = not way.batch and len(owed) > allowance > 0
            owed = [] if allowance <= 0 else owed if is_storm or way.batch else owed[:1]
            shown = [box.incident(each) for each in owed[: way.batch or _SHOWN_OF_A_STORM]]
        link = self.target.link or (line.origin and f"{line.origin}/v1/incidents/{{id}}/report")
        alert.incidents.extend(wording.described(each, recurring.recurrence(self._store, each), link) for each in shown)
        _name(alert, owed, finished or "", is_storm, line)
        with self._outbox.writing(self._name) as box:
            # Otherwise another process came between.
            if box.line == line and not line.message:
                box.mark_sent(owed, alert.key, alert.id)
                if not owed:
                    box.move(OVER, CLOSED, key=alert.key)
                elif not way.batch:
                    box.line.spent_until_ns = pacing.spent(spent_ns, now_ns, is_storm=is_storm)
                if is_storm:
                    box.line.storm_key, box.line.storm_ns = alert.key, now_ns
                box.line.message = alert.SerializeToString()
        return 0.0

    def _send(self, line: Line) -> float:
        alert = Alert.FromString(line.message)
        # Before the lease, so that a process without the secret does not hold up one that has it.
        post = self._way.post(self.target, alert, self._clock())
        with self._outbox.writing(self._name) as box:
            if box.line != line:
                return 0.0
            now_ns = self._clock()
            box.line = replace(line, tried_ns=now_ns, due_ns=now_ns, leased_until_ns=now_ns + pacing.LEASE_NS)
        reply = posting.send(post, now_ns)
        with self._outbox.writing(self._name) as box:
            if box.line.message == line.message:
                self._settle(box.line, alert, reply)
                if reply.is_final and alert.type == contract.ALERT_TYPE_RESOLVED:
                    box.move(CLOSED, UNCLOSED, key=alert.key)
                elif reply.is_final:
                    box.move(SENT, FAILED, message_id=alert.id)
                    box.move(OVER, HELD, message_id=alert.id)
        return 0.0

    def _settle(self, line: Line, alert: Alert, reply: Reply) -> None:
        now_ns = self._clock()
        line.leased_until_ns, line.problem = 0, reply.problem
        if reply.problem and not reply.is_final:
            line.tries += 1
            line.due_ns = now_ns + pacing.pause_ns(line.tries, reply.wait_s)
            return
        line.message, line.tries, line.due_ns = b"", 0, now_ns + round(self._way.gap_s * 1e9)
        if not reply.problem:
            line.sent, line.last_sent_ns = line.sent + alert.count, now_ns


def _name(alert: Alert, owed: list[Owed], finished: str, is_storm: bool, line: Line) -> None:
    alert.count = len(owed)
    if not owed:
        alert.type, alert.key, alert.title = contract.ALERT_TYPE_RESOLVED, finished, f"{finished} is no longer open."
    elif is_storm:
        goes_on = line.storm_key and abs(alert.time_ns - line.storm_ns) < pacing.STORM_OVER_NS
        alert.type, alert.key = contract.ALERT_TYPE_STORM, line.storm_key if goes_on else f"storm-{alert.id}"
        alert.title = wording.storm_title([each.kind for each in owed], [each.robot_id for each in owed])
    else:
        alert.type, alert.key = contract.ALERT_TYPE_INCIDENT, owed[0].id
        alert.title = wording.headline(alert.incidents[0])
