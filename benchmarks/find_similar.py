"""Scores `similar` on simulated failures: how often the most similar incident has the same kind of cause."""

from __future__ import annotations

import argparse
import math
import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from causes.scoring import read_jsonl
from causes.worlds import WORLDS
from find_causes import RUNS, made, print_table
from measuring import HERE

import backtrail
from backtrail.model.v1.memory_pb2 import STRENGTH_STRONG

HEAD = ("world", "failures", "kinds", "Backtrail", "TF-IDF, summaries", "TF-IDF, accounts", "strong", "right if strong")


def nearest_by_tf_idf(texts: Sequence[str]) -> list[int]:
    """Each text's nearest other by cosine. Numbers are left out, which helps it: most are times."""
    bags = [Counter(re.findall(r"[a-z_]{2,}", text.lower())) for text in texts]
    having = Counter(word for bag in bags for word in bag)
    vectors = []
    for bag in bags:
        weights = {word: n * (1 + math.log((1 + len(bags)) / (1 + having[word]))) for word, n in bag.items()}
        vectors.append({word: weight / math.hypot(*weights.values()) for word, weight in weights.items()})

    def cosine(one: int, other: int) -> float:
        return -1 if one == other else sum(w * vectors[other].get(word, 0) for word, w in vectors[one].items())

    return [max((cosine(one, other), other) for other in range(len(texts)))[1] for one in range(len(texts))]


def score(folder: Path) -> list[object]:
    truth = {row["outcome_ns"]: row["kind"] for row in read_jsonl(folder / "truth.jsonl")}
    config = folder / "robot.toml"
    with tempfile.TemporaryDirectory() as workspace:
        found = backtrail.attribute(folder / "runs", config=config if config.exists() else None, workspace=workspace)
        kinds = {i.linked_to or i.id: truth[i.outcome.time_ns] for i in found.incidents if i.outcome.time_ns in truth}
        incidents = [incident for incident in found.incidents if incident.id in kinds]
        firsts = [
            (i, best) for i in incidents for best in backtrail.similar(i.id, limit=1, workspace=workspace).matches
        ]
    right = [(kinds.get(best.incident.id) == kinds[i.id], best.strength == STRENGTH_STRONG) for i, best in firsts]
    strong = [is_right for is_right, is_strong in right if is_strong]
    rivals = (nearest_by_tf_idf([text(i) for i in incidents]) for text in (lambda i: i.summary, backtrail.account))
    # A failure that was not found, or has no match, counts against each.
    hits = [
        sum(is_right for is_right, _ in right),
        *(sum(kinds[i.id] == kinds[incidents[n].id] for i, n in zip(incidents, each, strict=True)) for each in rivals),
        len(strong),
    ]
    shares = (count / len(truth) for count in hits)
    return [folder.name, len(truth), len(set(truth.values())), *shares, sum(strong) / max(len(strong), 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="worlds made elsewhere, with runs/ and truth.jsonl")
    parser.add_argument("--worlds", nargs="+", choices=list(WORLDS), default=list(WORLDS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, default=HERE / ".work" / "causes", help="where the worlds are kept")
    options = parser.parse_args()
    folders = options.folders or [made(options.work, WORLDS[name], RUNS, options.seed) for name in options.worlds]
    print_table(HEAD, [score(folder) for folder in folders])


if __name__ == "__main__":
    main()
