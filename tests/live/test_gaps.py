"""Losing the bridge is one event, and no dropout."""

import struct
import time

import pytest

import backtrail
from live.bridges import Kind, MockBridge, SdkBridge, Sent, free_port, sent
from live.rig import BUMPS, assert_whole, driving, held, missing, on, settings, summary, window
from scenes import ns, rule, seconds, stream, table
from served import eventually


def dropouts(silence):
    return "".join(table("outcomes", preset="dropout", topic=topic, silence=silence) for topic in ("/cmd", "/bumper"))


def gaps(sidecar):
    return [(seconds(gap.start_ns), gap.end_ns and seconds(gap.end_ns)) for gap in sidecar.status().bridge.gaps]


def test_a_bridge_that_is_not_up_yet_is_waited_for(serve, open_bridge):
    port = free_port()
    sidecar = serve(f'{BUMPS}{settings(after="60s")}[bridge]\nurl = "ws://127.0.0.1:{port}"')
    eventually(lambda: "refused" in sidecar.problems())
    # It is timed by the wall, which the robot's clock turns out not to be.
    saved = sidecar.client.save("before the robot")

    sidecar.hear(open_bridge(SdkBridge, port), sent(driving(0, 65, [3])))
    assert {incident.id for incident in sidecar.finished(2)} > {saved.id}
    assert (sidecar.problems(), gaps(sidecar), sidecar.counters.bridge_losses) == ("", [], 0)


def test_a_bridge_that_dies_and_returns_is_one_gap_and_a_topic_that_stops_is_a_dropout(serve, open_bridge, sdk):
    sidecar = serve(BUMPS + dropouts("10s") + settings("30s"), sdk)
    before, after = sent(driving(0, 10)), sent(driving(30, 35, [32]) + stream("/bumper", {"hit": False}, 35, 47))
    sidecar.hear(sdk, before)
    sdk.stop()
    eventually(lambda: "refused" in sidecar.problems())
    assert gaps(sidecar) == [(9.9, 0)]

    sidecar.hear(open_bridge(SdkBridge, sdk.port), after)
    collision, dropout = sidecar.finished(2)
    assert summary([collision, dropout]) == [("collision", 32), ("dropout", 44.9)]
    assert dropout.outcome.topic == "/cmd"
    assert (gaps(sidecar), sidecar.counters.bridge_losses) == ([(9.9, 30)], 1)
    assert "The bridge was lost for 20.1 s" in missing(collision)
    assert "The bridge was lost for 3 s" in " ".join(collision.caveats)
    assert_whole(collision, before + after)


def test_a_frozen_bridge_is_no_dropout_while_a_sender_goes_on_and_the_clip_says_so(serve, mock):
    sidecar, messages = serve(BUMPS + dropouts("2s") + settings(), mock), sent(driving(0, 5, [4.5]))
    sidecar.hear(mock, messages)
    mock.freeze()
    eventually(lambda: sidecar.client.push(steps=[backtrail.Step(id="s")]).accepted and sidecar.counters.bridge_losses)
    assert "stopped answering" in sidecar.status().bridge.gaps[0].cause

    (incident,) = sidecar.finished(1)
    assert "The bridge was lost for 0.6 s" in missing(incident)
    sidecar.hear(mock, sent(driving(20, 22)))
    assert gaps(sidecar) == [(4.9, 20)]
    assert summary(sidecar.terminate()) == [("collision", 4.5)]


@pytest.mark.parametrize("sends_its_clock", [False, True])
def test_silence_behind_a_bridge_that_answers_is_a_dropout(serve, mock, sends_its_clock):
    sidecar = serve(table("outcomes", preset="dropout", topic="/cmd") + settings(after="0.2s"), mock)
    sidecar.hear(mock, sent(driving(0, 2)))

    def is_clipped():
        mock.raw(*[struct.pack("<BQ", 2, ns(2))] * sends_its_clock)
        return sidecar.counters.clips_written

    eventually(is_clipped)
    assert (summary(sidecar.finished(1)), gaps(sidecar)) == ([("dropout", 2.9)], [])


@pytest.mark.parametrize("has_new_types", [False, True])
def test_a_bridge_that_returns_with_an_earlier_clock_starts_afresh(serve, open_bridge, mock, has_new_types):
    sidecar = serve(BUMPS + dropouts("10s") + settings(after="20s"), mock)
    before, after = sent(driving(100, 110, [108])), sent(driving(50, 140, [52, 112]))
    if has_new_types:
        after = [message._replace(kind=message.kind._replace(schema_name="New")) for message in after]
    sidecar.hear(mock, before)
    mock.stop()
    eventually(lambda: "refused" in sidecar.problems())
    sidecar.hear(open_bridge(MockBridge, mock.port), after)

    early, old, late = sidecar.finished(3)
    assert summary([early, old, late]) == [("collision", 52), ("collision", 108), ("collision", 112)]
    assert (gaps(sidecar), sidecar.counters.clock_jumps) == ([(109.9, 50)], 1)
    assert "the clock jumped" in missing(old)
    assert held(old) == before
    assert "the clock jumped" in missing(early)
    assert min(binding.time_ns for binding in early.bindings) >= ns(50)
    assert (missing(late), late.caveats) == ("", [])
    assert_whole(late, after)


def test_latched_messages_replayed_with_their_old_stamps_fire_nothing(serve, mock):
    sidecar = serve(BUMPS + rule("on", "/alarm") + dropouts("10s") + settings(), mock)
    latched = sent(
        [(0, "/tf_static", {"a": 1}), (1, "/alarm", {"on": True}), (3, "/alarm", {"on": 0}), (4, "/tf_static", {})]
    )
    sidecar.hear(mock, sorted(latched + sent(driving(0, 10)), key=lambda message: message.time_ns))
    mock.cut()
    sidecar.hear(mock, latched + sent(driving(40, 42)))

    assert (gaps(sidecar), sidecar.counters.clock_jumps, sidecar.counters.repeats) == ([(9.9, 40)], 0, 0)
    assert summary(sidecar.terminate()) == [("fault", 1)]


def test_an_old_latched_message_does_not_pass_for_a_whole_window(serve, mock):
    sidecar = serve(BUMPS + settings("60s"), mock)
    messages = sent([(-3600, "/tf_static", {}), *driving(-4, 0, [-2])], start_ns=0)
    mock.offer(messages)
    now_ns = time.time_ns()
    sidecar.hear(mock, [message._replace(time_ns=message.time_ns + now_ns) for message in messages])
    (incident,) = sidecar.finished(1)
    assert "the sidecar started later" in missing(incident)
    assert len(on("/tf_static", held(incident))) == 1


def test_a_condition_is_not_taken_to_have_held_through_a_gap(serve, mock):
    sidecar = serve(rule("hot", "/heat", for_="10s") + settings(), mock)
    sidecar.hear(mock, sent(stream("/heat", lambda time: {"hot": time > 1}, 0, 2)))
    mock.cut()
    sidecar.hear(mock, sent(stream("/heat", lambda time: {"hot": not 31 <= time < 32}, 30, 44)))
    assert summary(sidecar.terminate()) == [("fault", 32)]


def test_a_restarted_bridge_is_given_time_to_find_its_topics(serve, mock):
    sidecar = serve(table("outcomes", preset="dropout", topic="/cmd", silence="4s") + settings(), mock)
    sidecar.hear(mock, sent(driving(0, 2)))
    mock.withdraw("/cmd")
    mock.cut()
    sidecar.hear(mock, sent(stream("/bumper", {}, 10, 14.5)))
    sidecar.hear(mock, sent(driving(14.5, 16.5)))
    assert sidecar.terminate() == []


def test_a_sender_does_not_run_the_clock_of_a_slow_simulation_ahead(serve, mock):
    sidecar = serve(BUMPS + settings(), mock)
    for message in sent(stream("/cmd", {}, 0, 0.03, hz=1000)):
        sidecar.hear(mock, [message])
        sidecar.client.push(steps=[backtrail.Step(id="s")])
        time.sleep(0.01)
    mock.cut()
    assert eventually(lambda: gaps(sidecar)) == [(0.029, 0)]


def test_a_clip_that_ends_while_the_simulation_is_paused_says_so(serve, mock):
    sidecar = serve(BUMPS + settings(), mock)
    sidecar.hear(mock, sent(driving(0, 5, [4.5])))
    (incident,) = sidecar.finished(1)
    assert "No topic had sent anything for its last 0.6 s" in missing(incident)


def test_one_stamp_from_the_future_does_not_stay_the_clock(serve, mock):
    sidecar, times = serve(BUMPS + settings(), mock), iter(range(2, 10_000))
    sidecar.hear(mock, [*sent(driving(0, 2)), Sent(Kind("/gps"), ns(10**6), b"{}")])

    def has_recovered():
        sidecar.hear(mock, sent([(next(times), "/cmd", {})]))
        return sidecar.counters.clock_jumps

    eventually(has_recovered)
    start = next(times)
    messages = sent(driving(start, start + 15, [start + 12]))
    sidecar.hear(mock, messages)
    (incident,) = sidecar.finished(1)
    assert missing(incident) == ""
    assert on("/cmd", held(incident)) == on("/cmd", window(messages, incident))


def test_a_frame_that_is_slow_to_arrive_is_no_loss_of_the_bridge(serve, mock):
    sidecar = serve(BUMPS + settings(), mock)
    sidecar.hear(mock, sent(driving(0, 1)))
    mock.trickle(struct.pack("<BQ", 2, ns(1)), seconds=4)
    sidecar.hear(mock, sent(driving(1, 2)))
    assert gaps(sidecar) == []
