"""backtrail.toml, which says where a workspace's things go. Without the file, pydantic is never loaded."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from backtrail.model.alert_settings import Target, check_targets
from backtrail.model.ask_settings import Ask
from backtrail.model.group_settings import Group
from backtrail.model.hub_settings import Hub
from backtrail.model.job_settings import Jobs
from backtrail.model.program_settings import Program, check_programs
from backtrail.model.replay_settings import Replay
from backtrail.model.retention_settings import Retention
from backtrail.model.s3_settings import S3
from backtrail.model.toml_values import Section, Several
from backtrail.model.upload_settings import Uploads

FILE_NAME = "backtrail.toml"


@dataclass(frozen=True)
class Settings(Section):
    """One line a section, as in `name: Name = Name()`. `Name` is a frozen dataclass built on `Section`."""

    retention: Retention = Retention()
    alerts: Several[Target] = ()
    ask: Ask | None = None
    hub: Hub = Hub()
    uploads: Uploads = Uploads()
    group: Group | None = None
    replay: Replay = Replay()
    jobs: Jobs = Jobs()
    s3: S3 = S3()
    programs: Several[Program] = ()

    def __post_init__(self) -> None:
        check_targets(self.alerts)
        check_programs(self.programs)


def load_settings(workspace: Path) -> Settings:
    path = workspace / FILE_NAME
    if not os.path.lexists(path):
        return Settings()
    from backtrail.model.toml_file import read_toml

    return read_toml(path, Settings)
