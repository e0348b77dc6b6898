"""A scan and a gate as text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from backtrail.cli import text
from backtrail.model import tiers
from backtrail.model.v1 import gate_pb2 as pb
from backtrail.model.v1.incident_pb2 import TIER_POLICY_ONLY
from backtrail.model.v1.scan_pb2 import Scan
from backtrail.model.wording import count, printable
from backtrail.replay.changes import described

_ROWS = 10
_KINDS = {pb.CASE_KIND_FRESH: "fresh episode", pb.CASE_KIND_FINDING: "finding", pb.CASE_KIND_INCIDENT: "incident"}


def facts(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, value in filter(lambda pair: pair[1], pairs):
        first, *rest = text.wrapped(value, 11)
        yield from (f"{name:<11}{first.lstrip()}", *rest)


def _table(head: Sequence[str], rows: Sequence[Sequence[str]], is_whole: bool) -> Iterator[str]:
    if rows:
        yield from ["", *map(printable, text.columns([head, *(rows if is_whole else rows[:_ROWS])]))]
    if len(rows) > _ROWS and not is_whole:
        yield f"and {len(rows) - _ROWS:,} more, which --all lists"


def scanned(scan: Scan, is_whole: bool = False) -> Iterator[str]:
    request, confirmed = scan.request, [each for each in scan.findings if each.tier > TIER_POLICY_ONLY]
    if scan.tier == TIER_POLICY_ONLY:
        yield "No physics ran. These perturbations move the policy most, and nothing shows that any of them fails."
    else:
        kinds = len({each.change.target for each in confirmed})
        verb = "was" if len(confirmed) == 1 else "were"
        on = f", by {count(kinds, 'field')}" if confirmed else " among those tried"
        yield f"{count(len(confirmed), 'decision')} {verb} one perturbation from failure{on}."
    rows = [
        (
            tiers.name(each.tier),
            text.near(each.recording),
            f"{each.offset_s:.2f} s",
            described(each.change),
            f"{each.failed_after_s:.2f} s" if each.HasField("failed_after_s") else "not tried",
        )
        for each in scan.findings
    ]
    yield from _table(("TIER", "RECORDING", "AT", "PERTURBATION", "FAILS AFTER"), rows, is_whole)
    anyway = f"; {scan.failed_anyway:,} dropped, as they fail unperturbed too" if scan.failed_anyway else ""
    yield ""
    yield from facts(
        [
            ("tier", tiers.explained(scan.tier)),
            ("", scan.why_not_higher if scan.findings else ""),
            ("history", f"{scan.healthy_s:,.0f} s of healthy running in {count(scan.recordings, 'recording')}"),
            ("size", f"{request.size:g} standard deviations of one field in that running, for {request.for_s:g} s"),
            (
                "search",
                f"{count(scan.candidates, 'candidate')} ranked, {count(scan.rerolls, 'run')} of physics{anyway}",
            ),
            ("robot type", request.embodiment),
            ("scan", scan.id),
        ]
    )


def gated(gate: pb.Gate, is_whole: bool = False) -> Iterator[str]:
    request, cases = gate.request, gate.suite.cases
    if not request.candidate:
        kinds = Counter(case.kind for case in cases)
        yield f"The suite has {', '.join(count(kinds[kind], word) for kind, word in _KINDS.items())}."
        held_out = sum(case.held_out for case in cases)
        yield f"{held_out:,} of them are held out. After training: backtrail gate CANDIDATE --suite {gate.id}"
        return
    yield printable(f"{'PASSED' if gate.passed else 'BLOCKED'}: {request.candidate} against {request.baseline}")
    for reason in gate.reasons:
        yield from text.wrapped(reason, 2)
    pairs = list(zip(cases, gate.results, strict=True))
    rows = []
    for kind, word in _KINDS.items():
        if results := [result for case, result in pairs if case.kind == kind]:
            failed = (sum(each.HasField(f"{side}_failed_s") for each in results) for side in ("baseline", "candidate"))
            rows.append((count(len(results), word), *map(str, failed), str(sum(each.regression for each in results))))
    yield from _table(("CASES", "BASELINE FAILS", "CANDIDATE FAILS", "REGRESSIONS"), rows, True)
    worse = sorted((pair for pair in pairs if pair[1].regression), key=lambda pair: -pair[0].kind)
    listed = [(case.name, f"{result.candidate_failed_s:.2f} s", _after(case, result)) for case, result in worse]
    yield from _table(("REGRESSION", "FAILS AT", "AFTER"), listed, is_whole)
    is_known = any(case.kind != pb.CASE_KIND_FRESH for case in cases)
    tries = f"{count(gate.earlier_tries, 'earlier gate')} tried the same; each try is another chance of a false pass"
    yield ""
    yield from facts(
        [
            ("tier", tiers.explained(gate.tier)),
            ("test", "one-sided exact sign test over episodes, fixed before any reroll"),
            ("", "Findings and incidents count only against a candidate, since a failure chose them." * is_known),
            ("cases", request.suite_id and f"the held-out part of the suite {request.suite_id}"),
            ("tries", tries if gate.earlier_tries else ""),
            ("robot type", request.embodiment),
            ("candidate", request.candidate_hash),
            ("gate", gate.id),
        ]
    )


def _after(case: pb.SuiteCase, result: pb.GateResult) -> str:
    begun = [change for change in case.changes if change.after_s <= result.candidate_failed_s]
    return described(begun[-1]) if begun else text.near(case.recording) if case.recording else "no perturbation"
