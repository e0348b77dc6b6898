"""A `backtrail serve` process, and what its clips should hold."""

import signal
from functools import partial

import backtrail
from live.bridges import recorded, sent
from scenes import decision, rule, seconds, stream
from served import eventually

# Well under the 1,024 messages that the SDK keeps for a client.
BATCH = 400
BUMPS = decision("/cmd") + rule("hit", "/bumper", "collision")


def settings(before="10s", after="1s", more=""):
    return f'[clip]\nbefore = "{before}"\nafter = "{after}"\n{more}\n'


def driving(start, end, bumps=()):
    commands = stream("/cmd", lambda time: {"speed": 0.2 if time % 10 < 3 else 0.9, "at": time}, start, end)
    return commands + stream("/bumper", lambda time: {"hit": time in bumps}, start, end)


class Running:
    def __init__(self, child):
        self.child = child
        first = child.stdout.readline()
        assert first.startswith("grpc: "), child.stderr.read()
        self.client = backtrail.Client(first.split()[1])
        self.status, self.incidents = self.client.status, partial(self.client.list_incidents, with_linked=True)

    @property
    def counters(self):
        return self.status().counters

    def topic(self, name):
        return next(topic for topic in self.status().topics if topic.topic == name)

    def problems(self):
        status = self.status()
        return "\n".join([*status.problems, *(problem for topic in status.topics for problem in topic.problems)])

    def hear(self, bridge, messages, unwanted=(), batch=BATCH):
        """Plays them in as fast as they are taken."""
        bridge.offer(messages, unwanted)
        count = self.counters.messages
        for start in range(0, len(messages), batch):
            part = messages[start : start + batch]
            bridge.send(part)
            count += sum(message.kind.topic not in unwanted for message in part)
            eventually(lambda count=count: self.counters.messages >= count)

    def push(self, scene):
        messages = [backtrail.Message(topic=k.topic, log_time_ns=at, json=data.decode()) for k, at, data in sent(scene)]
        assert self.client.push(messages).accepted == len(messages)

    def finished(self, count):
        """Exactly so many incidents, once none has a pending clip."""

        def probe():
            found = self.incidents()
            return len(found) >= count and not any(incident.clip.pending for incident in found) and found

        found = eventually(probe)
        assert len(found) == count, [(incident.outcome.kind, seconds(incident.outcome.time_ns)) for incident in found]
        return found

    def terminate(self):
        """Everything that it has stored by the end."""
        self.child.send_signal(signal.SIGTERM)
        _, errors = self.child.communicate(timeout=60)
        assert (self.child.returncode, errors) == (0, "")
        return backtrail.list_incidents(with_linked=True)


def held(incident):
    """The robot's messages in its clip, by Python's mcap with CRCs checked."""
    return [message for message in recorded(incident.clip.path) if not message.kind.topic.startswith("/backtrail/")]


def window(messages, incident):
    return [message for message in messages if incident.clip.start_ns <= message.time_ns <= incident.clip.end_ns]


def on(topic, messages):
    return [message for message in messages if message.kind.topic == topic]


def assert_whole(incident, messages):
    """Every message of the window in order, after any earlier ones that were carried to its start."""
    clip, wanted = held(incident), window(messages, incident)
    carried, rest = clip[: len(clip) - len(wanted)], clip[len(clip) - len(wanted) :]
    assert wanted
    assert rest == wanted
    earlier = {(kind, incident.clip.start_ns, data) for kind, at, data in messages if at < incident.clip.start_ns}
    assert set(carried) <= earlier
    return carried


def missing(incident):
    return " ".join(incident.clip.missing)


def summary(incidents):
    return [(incident.outcome.kind, seconds(incident.outcome.time_ns)) for incident in incidents]
