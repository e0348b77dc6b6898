"""Turns pairs into episodes, one source at a time, and hands them to each split's writer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from backtrail.curation.features import Choice, Offer, Part
from backtrail.curation.frames import EPISODES, STALE_S, Frames, frames_of
from backtrail.curation.layout import Layout, MisfitError, settle
from backtrail.curation.lerobot import LeRobotWriter
from backtrail.curation.pairs import left_out
from backtrail.curation.readings import Opened, Reading, Said, Stretch, Want
from backtrail.curation.writers import ParquetWriter, Writer
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.recordings.indexes import UnindexedError
from backtrail.recordings.lerobot_cameras import Catalog
from backtrail.recordings.narrowing import Index

if TYPE_CHECKING:
    from backtrail.curation.films import Film, Picture

WRITERS: Mapping[int, tuple[Callable[[Path, int, str], Writer], str]] = {
    pb.EXPORT_FORMAT_LEROBOT: (LeRobotWriter, "float32"),
    pb.EXPORT_FORMAT_PARQUET: (ParquetWriter, "float64"),
}
"""Each with the width of its numbers."""
_READING_SHARE = 0.3
# A later message shows that the recording covers a pair to its end.
_AFTERMATH_NS = 10 * 10**9


@dataclass(frozen=True)
class Supply:
    """One recording or clip, and the pairs that it holds, each with its span on that source's clock."""

    opened: Opened
    offers: Mapping[str, Offer]
    catalog: Catalog | None
    pairs: list[tuple[pb.Pair, Stretch]]
    has_one_clock: bool = False
    """Its log times alone say where a message is, so an index can find it."""


def split_name(split: pb.Split) -> str:
    return pb.Split.Name(split).removeprefix("SPLIT_").lower()


class Export:
    """Fills `folder` and `result`. Whatever happens, call `close`."""

    def __init__(
        self, folder: Path, result: pb.ExportSliceResponse, choice: Choice, config_name: str, *, by_episode: bool
    ) -> None:
        self._folder, self._result, self._choice, self._config_name = folder, result, choice, config_name
        self._by_episode, self._spool = by_episode, folder / ".payloads"
        self._layout: Layout | None = None
        self._cameras = list(choice.cameras)
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._writers: dict[pb.Split, Writer] = {}
        self._counts, self._oddities = Counter[pb.Split](), Counter[str]()
        result.warnings.extend(choice.notes)

    def add(self, supply: Supply, progress: Callable[[float], None]) -> None:
        reading = self._read(supply, lambda share: progress(share * _READING_SHARE))
        self._result.warnings.extend(
            f"{supply.opened.source.path} is damaged: {loss}" for loss in dict.fromkeys(reading.losses)
        )
        self._result.damaged |= bool(reading.losses)
        for done, (pair, stretch) in enumerate(supply.pairs):
            progress(_READING_SHARE + (1 - _READING_SHARE) * done / len(supply.pairs))
            try:
                dtype = WRITERS[self._result.format][1]
                self._layout = self._layout or settle(self._choice, reading, supply.catalog, self._config_name, dtype)
                self._add_pair(self._layout, supply, reading, pair, stretch)
            except MisfitError as misfit:
                self._result.left_out.append(left_out(pair, pb.OMISSION_NO_FRAMES, str(misfit)))

    def finish(self) -> None:
        assert self._layout
        result = self._result
        result.fps = self._layout.fps
        result.features.extend(feature.described() for feature in self._layout.features)
        for camera in self._cameras:
            result.features.add(name=camera.name, topics=[camera.want.topic], shape=self._shapes[camera.name])
        total = len(result.episodes)
        result.warnings.extend(f"In {count:,} of {total:,} episodes, {what}" for what, count in self._oddities.items())
        for split in self._counts:
            self._writers[split].finish(result.features)

    def close(self) -> None:
        self._spool.unlink(missing_ok=True)
        for writer in self._writers.values():
            writer.close()

    def _read(self, supply: Supply, progress: Callable[[float], None]) -> Reading:
        parts = [*(each for parts in self._choice.actions for each in parts), *self._choice.numbers, *self._cameras]
        reach_ns = 0
        if self._cameras and any("Compressed" in offer.schema for offer in supply.offers.values()):
            from backtrail.curation.films import KEYFRAME_REACH_NS as reach_ns
        stretches = [stretch._replace(start_ns=stretch.start_ns - reach_ns) for _, stretch in supply.pairs]
        wants = list(dict.fromkeys([EPISODES, *(each.want for each in parts)]))
        if supply.has_one_clock:
            with suppress(UnindexedError):
                start_ns, end_ns = min(each.start_ns for each in stretches), max(each.end_ns for each in stretches)
                part = Index(supply.opened.source).narrowed(start_ns, end_ns + _AFTERMATH_NS, is_exhaustive=True)
                return Reading(replace(supply.opened, source=part), stretches, wants, self._spool, progress)
        return Reading(supply.opened, stretches, wants, self._spool, progress)

    def _add_pair(self, layout: Layout, supply: Supply, reading: Reading, pair: pb.Pair, stretch: Stretch) -> None:
        found = reading.over(stretch)
        if found[0] < stretch.start_ns:
            raise MisfitError("Its source ends before it begins.")
        # Without cameras first, so that a pair with no numbers cannot cost the export a camera.
        frames = frames_of(pair, layout, found, [], is_one_episode=self._by_episode)
        films = dict(self._films(supply, reading, found[1], frames, layout))
        if films:
            times_ns = [(camera, films[camera.name].times_ns) for camera in self._cameras]
            frames = frames_of(pair, layout, found, times_ns, is_one_episode=self._by_episode)
        pictures: dict[str, Iterator[Picture]] = {
            camera.name: films[camera.name].pictures(camera.want.topic, frames.times_ns, self._shapes[camera.name][:2])
            for camera in self._cameras
        }
        if pair.split not in self._writers:
            make, _ = WRITERS[self._result.format]
            self._writers[pair.split] = make(
                self._folder / split_name(pair.split), layout.fps, pair.identity.embodiment
            )
        self._writers[pair.split].add(frames, pictures)
        episode = self._result.episodes.add(pair_id=pair.id, split=pair.split, frames=len(frames.times_ns))
        episode.episode_index = self._counts[pair.split]
        episode.source = str(supply.opened.source.path).encode(errors="backslashreplace").decode()
        self._counts[pair.split] += 1
        self._oddities.update(_oddities(frames, layout))

    def _films(
        self, supply: Supply, reading: Reading, said: Mapping[Want, Said], frames: Frames, layout: Layout
    ) -> Iterator[tuple[str, Film]]:
        """The first picture of a camera settles its size. One that was only inferred and has none is dropped."""
        pair, action = frames.pair, layout.features[0].columns[0]
        for camera in list(self._cameras):
            from backtrail.curation import films

            topic = camera.want.topic
            if supply.catalog:
                rows_ns = said[action.part.want].series[action.series].times_ns
                film = films.of_data_set(supply.catalog, topic, pair.origin.episode, rows_ns)
            else:
                film = films.of_messages(topic, reading, said[camera.want].payloads, pair.start_ns, pair.end_ns)
            if camera.name not in self._shapes and not self._settle_shape(camera, film, frames):
                continue
            yield camera.name, film

    def _settle_shape(self, camera: Part, film: Film, frames: Frames) -> bool:
        from backtrail.curation.films import NotColourError

        try:
            self._shapes[camera.name] = next(film.pictures(camera.want.topic, frames.times_ns[-1:], ())).shape
        except NotColourError as misfit:
            if camera.is_declared:
                raise
            self._cameras.remove(camera)
            self._result.warnings.append(f"{misfit} They are left out.")
        return camera.name in self._shapes


def _oddities(frames: Frames, layout: Layout) -> Iterator[str]:
    for feature in layout.features:
        if not feature.columns[0].part.is_optional and not np.isfinite(frames.features[feature.name]).all():
            yield f"`{feature.name}` has NaN or infinite values, as the source does."
        if feature.name in frames.outside_bounds:
            yield f"`{feature.name}` leaves its `low` and `high`. It is not clipped."
    for topic in sorted(frames.stale):
        yield f"{topic} is silent for over {STALE_S} s. Its value is held: see `source.age_s`, or set `max_age`."
