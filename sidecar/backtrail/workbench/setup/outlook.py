"""What a sidecar looks for: its config, inferred from the bridge when there is none, and its detectors."""

from __future__ import annotations

from pathlib import Path

from backtrail.model.errors import InputError
from backtrail.model.v1.recording_pb2 import Detector
from backtrail.model.v1.service_pb2 import GetStatusResponse
from backtrail.workbench.inputs import configs
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.setup import detectors

_LISTEN_NS = 2 * 10**9


class Outlook:
    """A config holds for as long as the sidecar runs, so topics that the bridge offers later get no rule."""

    def __init__(self, config: Path | None, bridge: str | None, ros2: bool = False) -> None:
        self.robot, self.note = configs.load(config), ""
        self._blind: list[Detector] = []
        if config is None and (bridge or ros2):
            self._infer(bridge)

    def _infer(self, bridge: str | None) -> None:
        from backtrail.workbench.setup.sampling import sample

        source, flag = ("the bridge", "--bridge") if bridge else ("ROS 2", "--ros2")
        try:
            heard = sample(bridge, _LISTEN_NS, None)
        except InputError:
            obstacle = f"there is no robot.toml, and {source} had no topics to infer one from"
            remedy = f"Start again once the robot is up, or keep a config from `backtrail init {flag}`."
            self._blind = [Detector(name="every failure", obstacle=obstacle, remedy=remedy)]
            return
        draft = heard.inferred()
        self.robot, self._blind = Robot(draft.text(), "the inferred config", Path.cwd()), draft.blind
        opening = f"There is no robot.toml, so a config was inferred; `backtrail init {flag}` writes it out."
        self.note = f"{opening} {draft.note(has_reported=True)}"

    def describe(self, status: GetStatusResponse) -> None:
        status.detectors.extend([*detectors.of_status(self.robot, status), *self._blind])
