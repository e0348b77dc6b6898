"""`alerts`: the outbox's state, a test alert, and sending what is due when no sidecar does."""

from __future__ import annotations

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from backtrail.model.errors import BacktrailError, UsageError
from backtrail.model.settings import FILE_NAME, load_settings
from backtrail.model.toml_file import nearest
from backtrail.model.v1.alert_pb2 import AlertTarget, SendAlertsRequest
from backtrail.store import Store
from backtrail.workbench.alerts.courier import Courier
from backtrail.workbench.paths import StrPath, storable, workspace_folder

# A pass starts no message after this, and sits out only a rate limit's short gaps.
PASS_S, _LONGEST_GAP_S = 8.0, 1.1
NO_TARGET = f"No alert target is set. Add an [[alerts]] table to {FILE_NAME} in the workspace."


def alerts(
    *,
    workspace: StrPath | None = None,
    send: bool = False,
    test: bool = False,
    retry: bool = False,
    target: str = "",
) -> list[AlertTarget]:
    """The state of each alert target. The arguments are the flags of `backtrail alerts`."""
    folder = workspace_folder(workspace)
    if not (targets := load_settings(folder).alerts):
        raise UsageError(NO_TARGET.replace(f"{FILE_NAME} in the workspace", str(folder / FILE_NAME)))
    with Store.open(folder, create=True) as store:
        store.outbox.enrol([each.name for each in targets])
        couriers = [Courier(store, each) for each in targets]
        if send or test or retry:
            return send_alerts(couriers, SendAlertsRequest(target=storable(target), test=test, retry=retry))
        return [_looked_at(courier) for courier in chosen(couriers, target)]


def send_alerts(couriers: Sequence[Courier], request: SendAlertsRequest) -> list[AlertTarget]:
    """Each target has a thread, so that none waits for another."""
    if request.test and request.retry:
        raise UsageError("A test sends nothing else. Ask for the test first, and then for the retry.")
    couriers = chosen(couriers, request.target)
    with ThreadPoolExecutor(len(couriers), "alerts") as threads:
        return list(threads.map(lambda courier: _one_pass(courier, request), couriers))


def chosen(couriers: Sequence[Courier], name: str) -> Sequence[Courier]:
    names = [courier.target.name for courier in couriers]
    if not names:
        raise UsageError(NO_TARGET)
    if name and name not in names:
        raise UsageError(f"No alert target is called {name[:80]!r}; {nearest(name, names)}")
    return [couriers[names.index(name)]] if name else couriers


def _looked_at(courier: Courier) -> AlertTarget:
    while courier.collect():
        pass
    try:
        courier.check()
    except BacktrailError as error:
        return courier.state(storable(error))
    return courier.state()


def _one_pass(courier: Courier, request: SendAlertsRequest) -> AlertTarget:
    try:
        if request.test:
            state = courier.state()
            state.problem = courier.test()
            return state
        while courier.collect():
            pass
        courier.check()
        if request.retry:
            courier.retry()
        deadline = time.monotonic() + PASS_S
        while time.monotonic() < deadline and (wait_s := courier.step()) is not None and wait_s <= _LONGEST_GAP_S:
            time.sleep(wait_s)
        state = courier.state()
        state.problem = state.problem or courier.send_figures()[0]
        return state
    except BacktrailError as error:
        return courier.state(storable(error))
