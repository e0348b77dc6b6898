"""Fits a blueprint from rerun_blueprints/ to what a recording holds."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import resources
from typing import Any

import rerun as rr
import rerun.blueprint as rrb
from ruamel.yaml import YAML

from backtrail.memory.account import printable
from backtrail.viewers.rerun import colors
from backtrail.viewers.rerun.canvas import RECORDING_TIME, SINCE_OUTCOME, WORLD
from backtrail.viewers.rerun.contents import Chart, Contents

ACCOUNT, DETAILS = "/account", "/details"
Part = rrb.Container | rrb.View
_CHARTS_A_PAGE, _LIVE_SECONDS = 9, 30
# In points, on a screen 900 high: the lanes get the height that they need, and the charts share the rest.
_COLUMN, _LANES_HEAD, _LANE, _LEAST_CHART = 800, 58, 41, 145


def fitted(contents: Contents, focus_ns: tuple[int, int] | None, blueprint: str = "") -> rrb.Blueprint:
    """`focus_ns` counts from the outcome. Without it the views follow a live robot."""
    file = resources.files(__package__) / "blueprints" / f"{blueprint or contents.robot}.yaml"
    text = file.read_text(encoding="utf-8")
    fitter = _Fitter(contents, focus_ns)
    pages = [fitter.fit(page, name) for name, page in YAML(typ="safe").load(text).items()]
    time = rrb.TimePanel(state="collapsed", timeline=RECORDING_TIME)
    if focus_ns:
        selection = rrb.components.AbsoluteTimeRange(*focus_ns)
        time = rrb.TimePanel(state="collapsed", timeline=SINCE_OUTCOME, loop_mode="selection", time_selection=selection)
    return rrb.Blueprint(rrb.Tabs(*filter(None, pages), active_tab=0), time, collapse_panels=True)


def _tabs(parts: Sequence[Part]) -> Part | None:
    return None if not parts else parts[0] if len(parts) == 1 else rrb.Tabs(*parts, active_tab=0)


class _Fitter:
    """A view with nothing to show gives None, and its neighbours take its room."""

    def __init__(self, contents: Contents, focus_ns: tuple[int, int] | None) -> None:
        self._contents, self._is_live, edge = contents, focus_ns is None, rr.TimeRangeBoundary
        recent = edge.cursor_relative(seconds=-_LIVE_SECONDS), edge.cursor_relative(seconds=1)
        self._range = rr.TimeRange(*((edge.absolute(nanos=time_ns) for time_ns in focus_ns) if focus_ns else recent))

    def fit(self, node: dict[str, Any], name: str | None = None) -> Part | None:
        if "view" in node:
            options = {key: value for key, value in node.items() if key not in ("view", "share")}
            part: Part | None = getattr(self, f"_{node['view']}")(**options)
            return rrb.Vertical(part, name=name) if part and name else part
        children = node.get("rows") or node["columns"]
        kept = [(part, child.get("share", 1)) for child in children if (part := self.fit(child))]
        if not kept:
            return None
        parts, shares = zip(*kept, strict=True)
        if "rows" in node:
            return rrb.Vertical(*parts, row_shares=shares, name=name)
        return rrb.Horizontal(*parts, column_shares=shares, name=name)

    def _account(self) -> Part:
        return rrb.TextDocumentView(origin=ACCOUNT, name="What happened")

    def _details(self) -> Part:
        return rrb.TextDocumentView(origin=DETAILS, name="Details")

    def _scene(self, grid_m: float, every: bool = False) -> Part | None:
        views = []
        for root, frame in sorted(self._contents.spaces.items(), key=lambda space: space[0] != WORLD):
            eye = self._contents.eye if root == WORLD else None
            views.append(
                rrb.Spatial3DView(
                    origin=root,
                    name=printable(f"3D: {frame}" if frame else "3D"),
                    background=colors.BACKGROUND,
                    line_grid=rrb.LineGrid3D(spacing=grid_m, color=(130, 145, 170, 28), stroke_width=0.8),
                    eye_controls=eye and rrb.EyeControls3D(position=eye[0], look_target=eye[1], eye_up=(0, 0, 1)),
                )
            )
        return rrb.Grid(*views) if every and 1 < len(views) <= _CHARTS_A_PAGE else _tabs(views)

    def _cameras(self, every: bool = False) -> Part | None:
        def views(entities: dict[str, str], title: str) -> list[Part]:
            return [rrb.Spatial2DView(origin=key, name=printable(title.format(name))) for key, name in entities.items()]

        moving, still = views(self._contents.cameras, "{}"), views(self._contents.stills, "{} at the outcome")
        return rrb.Grid(*moving, *still) if every and moving else _tabs(moving)

    def _log(self, wide: bool = False) -> Part | None:
        if not self._contents.has_log:
            return None
        kinds: list[Any] = ["EntityPath", "LogLevel", "Body"] if wide else ["Body"]
        columns = rrb.archetypes.TextLogColumns(
            timeline_columns=[
                rrb.encodings.TimelineColumn(RECORDING_TIME if self._is_live else SINCE_OUTCOME, visible=True)
            ],
            text_log_columns=[rrb.encodings.TextLogColumn(kind, visible=True) for kind in kinds],
        )
        return rrb.TextLogView(origin="/logs", name="Log", columns=columns)

    def _lane_view(self, entities: Sequence[str], name: str) -> Part | None:
        axis = rrb.archetypes.TimeAxis(view_range=self._range)
        return rrb.StateTimelineView(contents=list(entities), name=name, time_view=axis) if entities else None

    def _lanes(self) -> Part | None:
        """A flag that never changes is no mode."""
        lanes = self._contents.lanes.items()
        return self._lane_view([key for key, lane in lanes if len(lane.changes_ns) != 1 or lane.is_text], "All lanes")

    def _timeline(self, charts: int) -> Part | None:
        """The lanes over the charts, so that they share a time axis."""
        contents = self._contents
        lanes = self._lane_view(contents.key_lanes, "Decisions, modes and the outcome")
        lanes_height = _LANES_HEAD + _LANE * len(contents.key_lanes) if lanes else 0
        room = min(charts, (_COLUMN - lanes_height) // _LEAST_CHART)
        shown = [self._chart(chart, legend=self._is_live) for chart in contents.key_charts()[:room]]
        shares = [*([lanes_height] if lanes else []), *((_COLUMN - lanes_height) / len(shown) for _ in shown)]
        return rrb.Vertical(*filter(None, [lanes, *shown]), row_shares=shares) if shares else None

    def _chart(self, chart: Chart, legend: bool = True) -> rrb.View:
        entities = [line.entity for line in chart.shown()]
        if self._is_live:
            # A field that begins to move then shows with no new layout.
            entities = list({f"{line.entity.rpartition('/')[0]}/**" for line in chart.lines.values()})
        return rrb.TimeSeriesView(
            name=printable(chart.title),
            contents=[*chart.marks, *entities],
            axis_x=rrb.archetypes.TimeAxis(view_range=self._range),
            axis_y=None if self._is_live else rrb.ScalarAxis(range=chart.limits()),
            plot_legend=rrb.PlotLegend("LeftTop", visible=legend),
            background=rrb.archetypes.PlotBackground(color=colors.BACKGROUND),
        )

    def _pages(self, charts: Sequence[Chart], name: str = "", legend: bool = True) -> list[Part]:
        pages = [charts[start : start + _CHARTS_A_PAGE] for start in range(0, len(charts), _CHARTS_A_PAGE)]
        return [
            rrb.Grid(
                *(self._chart(chart, legend or (chart is page[0] and len(chart.lines) > 1)) for chart in page),
                grid_columns=1 if len(page) < 3 else 2 if len(page) < 5 else 3,
                name=printable(name if name and len(pages) == 1 else f"{name} {page[0].title[:24]} …".strip()),
            )
            for page in pages
        ]

    def _evidence(self) -> Part | None:
        return _tabs(self._pages(self._contents.evidence))

    def _topics(self) -> Part | None:
        return _tabs(self._pages([chart for _, chart in sorted(self._contents.topics.items())]))

    def _motion(self) -> Part | None:
        views = [self._chart(chart, legend=False) for chart in self._contents.motion]
        return rrb.Horizontal(*views) if views else None

    def _joints(self, legend: bool = True) -> Part | None:
        quantities = self._contents.joints.items()
        pages = (self._pages(list(charts.values()), quantity, legend) for quantity, charts in quantities)
        return _tabs([page for each in pages for page in each])
