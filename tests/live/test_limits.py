"""What the ring keeps when it cannot, or should not, keep everything."""

import random

import pytest

from backtrail.api.serving import Server
from backtrail.model.errors import ConfigError
from live.bridges import sent
from live.rig import BUMPS, assert_whole, driving, held, missing, on, settings, window
from scenes import Raw, config, stream, table
from served import SERVE, process


def frame(size):
    return lambda time: Raw(random.Random(time).randbytes(size), encoding="jpeg")


def test_a_camera_shortens_its_own_window_and_the_incident_says_so(serve, sdk):
    sidecar = serve(BUMPS + settings("30s", more='max_memory = "2MB"'), sdk)
    messages = sent(driving(0, 42, [40]) + stream("/camera", frame(50_000), 0, 42, hz=5))
    sidecar.hear(sdk, messages, batch=100)

    (incident,) = sidecar.finished(1)
    clip, wanted = held(incident), window(messages, incident)
    for topic in ("/cmd", "/bumper"):
        assert on(topic, clip) == on(topic, wanted)
        assert sidecar.topic(topic).overwritten == 0
    frames = on("/camera", clip)
    assert 20 <= len(frames) <= 40
    assert frames == on("/camera", wanted)[-len(frames) :]
    assert "cut the window short: messages of /camera are missing" in missing(incident)
    assert "cannot hold the whole window of /camera" in sidecar.problems()
    ring = sidecar.status().ring
    assert ring.used_bytes <= ring.capacity_bytes == 2_000_000
    assert 4 <= ring.whole_s <= 8


def test_limits_thin_the_clip_and_not_what_rules_see(serve, sdk):
    limits = table("clip.limits", topic="/bumper", max_rate=1) + table("clip.limits", topic="cloud", max_size="1kB")
    sidecar = serve(BUMPS + settings(more=limits), sdk)
    clouds = stream("/cloud", lambda time: frame(1001 if time % 2 else 1000)(time), 0, 20, hz=1)
    messages = sent(driving(0, 20, [15.3]) + clouds)
    sidecar.hear(sdk, messages)

    (incident,) = sidecar.finished(1)
    clip, wanted = held(incident), window(messages, incident)
    assert len(on("/bumper", clip)) == 11
    assert on("/cloud", clip) == [message for message in on("/cloud", wanted) if len(message.data) == 1000]
    assert on("/cmd", clip) == on("/cmd", wanted)
    assert "limits left out messages of" in missing(incident)
    assert (sidecar.topic("/cloud").limited, sidecar.topic("/bumper").limited) == (10, 200 - 21)


@pytest.mark.parametrize("narrowing", ['exclude = ["/camera", "bumper"]', 'topics = ["/cmd"]'])
def test_a_topic_that_is_left_out_is_subscribed_only_for_its_rule(serve, sdk, narrowing):
    sidecar = serve(BUMPS + settings(more=narrowing), sdk)
    messages = sent([(0, "/tf_static", {}), *driving(0, 5, [3]), *stream("/camera", frame(10), 0, 5)])
    sidecar.hear(sdk, messages, unwanted=["/camera"])

    (incident,) = sidecar.finished(1)
    assert_whole(incident, [message for message in messages if message.kind.topic in ("/cmd", "/tf_static")])
    assert not sidecar.topic("/camera").subscribed
    assert sdk.subscribed == {"/cmd", "/bumper", "/tf_static"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (table("clip.limits", topic="/a"), "a limit needs `max_rate`"),
        (table("clip.limits", topic="/a", max_rate=0), "line 3: a limit needs `max_rate`"),
        (table("clip.limits", max_rate=1), "`topic`"),
        (table("clip.limits", topic="/a", max_size="big"), "line 3"),
        (table("clip.limits", topic="/a", max_rat=1), "max_rate"),
        (table("clip.limits", topic="/a", max_rate=1) * 2, "line 5: this topic has a limit already"),
        ("[clip]\nexclude = 5", "line 2"),
        ('[clip]\nmax_memory = "1kB"', "at least"),
        ('[bridge]\nuri = "ws://127.0.0.1:1"', "url"),
        ('[bridge]\nurl = "http://127.0.0.1:1"', "not a bridge's address"),
        ('[bridge]\nurl = "wss://127.0.0.1:1"', "TLS"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(text, words):
    path = config(text)
    with pytest.raises(ConfigError, match=r"robot\.toml") as refusal:
        Server(config=path)
    assert words in str(refusal.value)


def test_serve_exits_with_2_on_a_wrong_bridge_address():
    with process(*SERVE, "--bridge", "ws://127.0.0.1:port") as child:
        _, errors = child.communicate(timeout=60)
    assert child.returncode == 2
    assert "not a bridge's address" in errors
