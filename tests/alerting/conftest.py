import pytest

import stand_ins
from outbox_rig import Rig


@pytest.fixture
def rig():
    made = Rig()
    yield made
    made.store.close()


def _fixture(kind):
    @pytest.fixture
    def service(rig):
        with kind(rig.clock) as started:
            yield started

    return service


slack, pagerduty, hook, otlp = map(_fixture, (stand_ins.Slack, stand_ins.PagerDuty, stand_ins.Webhook, stand_ins.Otlp))
