"""Slices, exports and plans for uploads, for a terminal."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from backtrail.cli import text
from backtrail.cli.status_text import size
from backtrail.memory.account import printable, span
from backtrail.model.v1 import curation_pb2 as pb

_MOST_PAIRS, _MOST_EXAMPLES, _MOST_PAYLOADS = 10, 3, 20
_SPLITS = {pb.SPLIT_TRAIN: "train", pb.SPLIT_EVAL: "eval"}
_BASES = {
    pb.BASIS_REVIEW: "a review",
    pb.BASIS_DECISION_ID: "its id",
    pb.BASIS_EVIDENCE: "evidence",
    pb.BASIS_SUCCESS_RULE: "the success rule",
    pb.BASIS_HEARTBEATS: "heartbeats",
}


def _word(name: str) -> str:
    return name.partition("_")[2].lower().replace("_", " ")


def curated(made: pb.Slice, is_full: bool) -> Iterator[str]:
    groups = text.count(len({pair.group for pair in made.pairs}), "group")
    yield f"Slice {made.id}: {text.count(len(made.pairs), 'pair')} in {groups}"
    counts = Counter((pair.split, pair.label) for pair in made.pairs)
    for split, name in _SPLITS.items():
        failures, successes = counts[split, pb.LABEL_FAILURE], counts[split, pb.LABEL_SUCCESS]
        yield f"  {name + ':':6} {text.count(failures, 'failure')}, {text.count(successes, 'success')}"
    failures_first = sorted(made.pairs, key=lambda pair: pair.label)
    if shown := made.pairs if is_full else failures_first[:_MOST_PAIRS]:
        yield ""
        yield from text.columns([("ID", "SPLIT", "OUTCOME", "DECISION", "TRUSTED BY"), *map(_row, shown)], "  ")
        yield from _more(len(made.pairs) - len(shown), "  ")
    yield from _left_out(made.left_out, is_full)
    yield ""
    if len({pair.split for pair in made.pairs}) == 1:
        only = _SPLITS[made.pairs[0].split]
        yield f"Every pair is in {only}, since a group is never divided. `[split]` in a spec sets the share."
    if any(each.omission == pb.OMISSION_NEEDS_REVIEW for each in made.left_out):
        yield "To let more in: backtrail review"
    if not (made.pairs or made.left_out):
        yield "There is no failure or success to choose from."
        yield "`attribute` and `serve` find them by [[outcomes]] and [robot_type.success] in robot.toml."
    if made.pairs:
        yield f"To export it:   backtrail export {made.id[: text.SHORT_ID]} --out dataset"


def _row(pair: pb.Pair) -> tuple[str, ...]:
    decision = f"{pair.topic or 'all'}, {span(pair.decision_ns, pair.decision_end_ns, pair.outcome.time_ns)}"
    return pair.id[: text.SHORT_ID], _SPLITS[pair.split], pair.outcome.kind, decision, _BASES.get(pair.basis, "")


def _more(count: int, indent: str, where: str = "--all") -> Iterator[str]:
    yield from [f"{indent}and {count:,} more ({where})"] if count else []


def _left_out(entries: Sequence[pb.LeftOut], is_full: bool, where: str = "--all") -> Iterator[str]:
    grouped: defaultdict[int, list[pb.LeftOut]] = defaultdict(list)
    for each in entries:
        grouped[each.omission].append(each)
    yield from ["", f"Left out: {len(entries):,}"] if entries else []
    for omission, members in sorted(grouped.items()):
        yield f"  {_word(pb.Omission.Name(omission))}: {len(members):,}"
        shown = members if is_full else members[:_MOST_EXAMPLES]
        for each in shown:
            yield printable(f"    {each.id[: text.SHORT_ID]}  {each.kind}: {each.reason}")
        yield from _more(len(members) - len(shown), "    ", where)


def checked(result: pb.CheckSliceResponse) -> Iterator[str]:
    yield f"Slice {result.id} is {'outdated:' if result.changes else 'up to date.'}"
    yield from (f"  {printable(change)}" for change in result.changes)
    if result.new_pairs:
        yield f"Outcomes found since then would add {text.count(result.new_pairs, 'pair')}."
    if result.changes or result.new_pairs:
        yield f"To curate it again: backtrail curate --like {result.id[: text.SHORT_ID]}"


def exported(result: pb.ExportSliceResponse) -> Iterator[str]:
    is_parquet = result.format == pb.EXPORT_FORMAT_PARQUET
    yield f"Slice {result.slice_id} as {'Parquet' if is_parquet else 'LeRobot v3'}, at {result.fps} fps:"
    for split, name in _SPLITS.items():
        if frames := [episode.frames for episode in result.episodes if episode.split == split]:
            path = text.near(Path(result.out) / (f"{name}.parquet" if is_parquet else name))
            yield printable(f"  {path}: {text.count(len(frames), 'episode')}, {text.count(sum(frames), 'frame')}")
    yield ""
    rows = [
        (each.name, "x".join(map(str, each.shape)), " ".join(each.topics), _names(each)) for each in result.features
    ]
    yield from text.columns([("FEATURE", "SHAPE", "FROM", "NUMBERS"), *rows], "  ")
    yield from _left_out(result.left_out, False, "in export.json")


def _names(feature: pb.ExportedFeature) -> str:
    names = list(feature.names)
    return ", ".join(names if len(", ".join(names)) <= 64 else [names[0], "...", names[-1]])


def planned(plan: pb.PlanUploadsResponse, is_full: bool) -> Iterator[str]:
    yield f"Chosen: {text.count(len(plan.chosen), 'payload')}, {_size(plan.chosen_bytes, plan.chosen)}"
    yield from _payloads(plan.chosen, len(plan.chosen), len(plan.chosen) if is_full else _MOST_PAYLOADS)
    if plan.left_out_count:
        yield ""
        total = _size(plan.left_out_bytes, plan.left_out)
        yield f"Over the budget: {text.count(plan.left_out_count, 'payload')}, {total}"
        yield from _payloads(plan.left_out, plan.left_out_count, len(plan.left_out) if is_full else _MOST_EXAMPLES)
    if any(payload.location.startswith("clip:") for payload in plan.chosen):
        yield ""
        yield "To pull clip:ID: backtrail clip ID --out F.mcap"


def _payloads(payloads: Sequence[pb.Payload], total: int, most: int) -> Iterator[str]:
    rows = [
        (_word(pb.Priority.Name(each.priority)), _size(each.size_bytes, [each]), each.location, each.reason)
        for each in payloads[:most]
    ]
    yield from text.columns(rows, "  ")
    yield from _more(total - len(rows), "  ", "--all" if len(payloads) > most else "not listed")


def _size(size_bytes: int, payloads: Sequence[pb.Payload]) -> str:
    return "about " * any(each.estimated for each in payloads) + size(size_bytes)
