"""A robot's health: what it says of itself, and what its hub makes of that."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from backtrail.memory.account import duration
from backtrail.model.v1.hub_pb2 import Health, Robot
from backtrail.model.v1.service_pb2 import GetStatusResponse
from backtrail.model.wording import count, one_line
from backtrail.store.senders import Sender

EVERY_S = 30.0
MAX_BYTES = 256 << 10
_ONLINE_NS = round(3 * EVERY_S * 1e9)
# After this, a robot that has fallen silent is taken to be gone.
_GONE_NS = 86_400 * 10**9
_CLOCK_NS = 10 * 10**9
_MOST_LINES, _MOST_TOPICS, _LONGEST_LINE = 20, 50, 500


def of_status(status: GetStatusResponse) -> Health:
    health = Health(version=status.version, uptime_s=status.uptime_s, topics=len(status.topics))
    problems = list(status.problems)
    if status.HasField("bridge"):
        health.bridge_connected = status.bridge.connected
        # Its address may hold a password.
        problems = [each.replace(status.bridge.url, "(its address)") for each in problems]
    quiet_s = min((topic.age_s for topic in status.topics if topic.HasField("age_s")), default=0)
    # A lost bridge is a problem already.
    if quiet_s > EVERY_S and (status.bridge.connected or not status.HasField("bridge")):
        quiet = duration(round(quiet_s) * 10**9)
        problems.insert(0, f"No topic has had a message for {quiet}. Check that the robot's software runs.")
    troubled = [topic for topic in status.topics if topic.problems]
    for topic in troubled[:_MOST_TOPICS]:
        health.topic_problems.add(topic=one_line(topic.topic, _LONGEST_LINE), problems=_lines(topic.problems[:2]))
    if (more := len(troubled) - _MOST_TOPICS) > 0:
        problems.insert(0, f"{more:,} more topics have problems.")
    health.problems.extend(_lines(problems[:_MOST_LINES]))
    health.blind.extend([each for each in status.detectors if not each.active][:_MOST_TOPICS])
    return health


def _lines(texts: Iterable[str]) -> list[str]:
    return [one_line(text, _LONGEST_LINE) for text in texts]


def robot(senders: Sequence[Sender], now_ns: int) -> Robot:
    """From the senders of one tenant and id. One that fell silent before another began was replaced by it."""
    last = max(senders, key=lambda each: each.last_ns)
    machines = sum(each.last_ns >= max(last.first_ns, now_ns - _GONE_NS) for each in senders if each is not last) + 1
    found = Robot(robot_id=last.name, tenant_id=last.tenant, last_seen_ns=last.last_ns, machines=machines)
    found.health.MergeFromString(last.health or b"")
    found.online = now_ns - last.last_ns <= _ONLINE_NS and not found.health.stopped
    found.clock_ahead_ns = last.ahead_ns
    if machines > 1:
        found.problems.append(
            f"{machines} robots use the id {last.name}, so their incidents and hours are mixed. "
            "Give each its own robot_id in robot.toml."
        )
    if abs(last.ahead_ns) > _CLOCK_NS:
        gap = f"{duration(abs(last.ahead_ns))} {'ahead of' if last.ahead_ns > 0 else 'behind'}"
        found.problems.append(f"The clock of {last.name} is {gap} the hub's. Set both by NTP.")
    return found


def of_fleet(robots: Sequence[Robot], now_ns: int) -> list[str]:
    """The problems for a hub's own status."""
    lost = sum(not (each.online or each.health.stopped) and now_ns - each.last_seen_ns < _GONE_NS for each in robots)
    troubled = sum(
        each.online and bool(each.problems or each.health.problems or each.health.topic_problems) for each in robots
    )
    counts = {"Gone offline in the last day": lost, "Online with a problem": troubled}
    fleet = count(len(robots), "robot")
    return [f"{what}: {n:,} of {fleet}. `backtrail robots` lists them." for what, n in counts.items() if n]
