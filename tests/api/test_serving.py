"""From pushed messages to a downloaded clip, through a whole sidecar."""

import grpc
import pytest

import backtrail
from backtrail.api.serving import Server
from backtrail.model.v1 import service_pb2 as api
from scenes import messages_of, ns
from served import WORKSPACE, drive, eventually, robot, serving


def finished(watch):
    return next(update.incident for update in watch if not update.incident.clip.pending)


def test_a_pushed_failure_is_announced_and_then_clipped_byte_for_byte():
    with serving(config=robot(after="3s")) as (_, client), client.watch() as watch:
        sent = drive(0, 16, bumps=[15])
        assert client.push(sent).accepted == 320
        announced = next(watch).incident
        assert (announced.outcome.time_ns, announced.bindings[0].topic) == (ns(15), "/cmd")
        assert announced.clip.pending
        sent += drive(16, 20)
        client.push(sent[320:])
        assert finished(watch).id == announced.id
        client.download_clip(announced.id, "out.mcap")
        assert {topic.topic: topic.messages for topic in client.status().topics} == {"/cmd": 200, "/bumper": 200}
    clipped = [(m.log_time, m.data) for _, c, m in messages_of("out.mcap") if c.topic == "/cmd" and m.log_time >= ns(5)]
    window = [m for m in sent if m.topic == "/cmd" and ns(5) <= m.log_time_ns <= ns(18)]
    assert clipped == [(m.log_time_ns, m.json.encode()) for m in window]


def test_batches_on_one_stream_are_acknowledged_in_order_and_a_resent_one_is_not_taken_again():
    batches = [api.PushRequest(sender_id="a", sequence=n, messages=drive(n, n + 1)) for n in (1, 2, 2, 3)]
    with serving(config=robot()) as (server, client):
        with grpc.insecure_channel(str(server.grpc_address), [("grpc.enable_http_proxy", 0)]) as channel:
            push = channel.stream_stream(
                "/backtrail.v1.BacktrailService/Push", api.PushRequest.SerializeToString, api.PushResponse.FromString
            )
            answers = [(answer.sequence, answer.accepted, answer.duplicate) for answer in push(iter(batches))]
        assert answers == [(1, 20, False), (2, 20, False), (2, 0, True), (3, 20, False)]
        assert client.status().counters.duplicate_batches == 1


def test_a_late_outcome_that_names_a_step_is_trusted_and_is_one_incident_however_often_it_is_reported():
    with serving(config=robot()) as (_, client):
        client.push(drive(0, 3))
        client.push(steps=[backtrail.Step(id="grasp-1", time_ns=ns(3), policy_version="v7")])
        client.push(drive(4, 9))
        first, again = (client.report("dropped_part", time_ns=ns(5), decision_id="grasp-1") for _ in range(2))
        assert (first.status, first.identity.policy_version) == (backtrail.Status.STATUS_TRUSTED, "v7")
        assert [each.id for each in client.list_incidents()] == [first.id] == [again.id]
        assert client.report("task_success") is None
        with pytest.raises(backtrail.UsageError, match="kind"):
            client.report("")


def test_a_save_needs_no_config_and_stopping_gives_its_watchers_the_finished_clip():
    with serving() as (server, client), client.watch() as watch:
        client.push([backtrail.Message(topic="/note", json='{"n": 1}')])
        saved = client.save("odd wobble")
        assert (saved.outcome.kind, saved.outcome.detail, saved.clip.pending) == ("manual", "odd wobble", True)
        server.stop()
        assert b'{"n": 1}' in [message.data for _, _, message in messages_of(finished(watch).clip.path)]


def test_a_download_can_wait_for_a_pending_clip():
    with serving(config=robot(after="1s")) as (_, client):
        client.push([backtrail.Message(topic="/cmd", json='{"speed": 1}')])
        assert not client.download_clip(client.save().id, "out.mcap", wait_s=60).clip.pending
    assert "/cmd" in {channel.topic for _, channel, _ in messages_of("out.mcap")}


def test_a_watch_and_a_sender_outlive_a_restart():
    with serving(config=robot()) as (server, client), client.watch() as watch:
        client.push(drive(0, 8, bumps=[5]))
        assert finished(watch).outcome.time_ns == ns(5)
        server.stop()
        with Server(WORKSPACE, config=robot(), grpc=server.grpc_address):

            def is_back():
                try:
                    return client.push(drive(20, 28, bumps=[25]))
                except backtrail.UnavailableError:
                    return None

            eventually(is_back)
            assert finished(watch).outcome.time_ns == ns(25)


def test_a_reported_kind_that_is_nearly_a_success_is_pointed_out_once_in_the_status():
    with serving() as (_, client):
        for kind in ("task_success", "spill", "success", "success"):
            client.report(kind)
        assert [problem for problem in client.status().problems if "Did you mean" in problem] == [
            "The kind success is not built in, so it counts as a failure. Did you mean task_success?"
        ]
