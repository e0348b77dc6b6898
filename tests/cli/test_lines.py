from pathlib import Path

from backtrail.cli import status_text, text
from backtrail.model.v1.incident_pb2 import ROLE_OUTCOME
from backtrail.model.v1.service_pb2 import TopicStatus


def test_a_path_is_shortened_and_an_address_stays_whole():
    assert text.near(Path.cwd() / "logs/a.mcap") == "logs/a.mcap"
    assert text.near("s3://fleet/logs/a.mcap") == "s3://fleet/logs/a.mcap"


def test_a_rules_topic_that_nobody_publishes_is_not_called_left_out():
    assert status_text._row(TopicStatus(topic="/estop", role=ROLE_OUTCOME))[1] == "0"
    assert status_text._row(TopicStatus(topic="/camera"))[1] == "left out"
