import React from "react";
import type { Gate, JobResult, Replay, ReplayRun, Scan, Tier } from "../contract/generated";
import { TIERS } from "../contract/tiers";
import { count, duration, fileName, offset, printable, seconds, span } from "../incidents/words";
import { ofRepair, ofResult } from "../replay/badges";
import { byTier, described, regressions, scanned, short, tallies } from "../replay/jobs";
import { FactList } from "./FactList";
import { Icon } from "./Icon";
import { IncidentLink } from "./IncidentLink";
import { Sentences } from "./Sentences";
import { Table } from "./Table";
import { TierBadge } from "./TierBadge";
import { distribution } from "./Value";

export function Result({ result: { replay, scan, gate, distill, backfill } }: { result: JobResult }) {
  if (replay) return <Replayed replay={replay} />;
  if (scan) return <Scanned scan={scan} />;
  if (gate) return <Gated gate={gate} />;
  if (distill) {
    const state = `q_proxy_return is switched ${distill.verdict?.passed ? "on" : "off"} by this check.`;
    return <Lines lines={[state, distill.verdict?.text, distribution(distill)]} />;
  }
  if (!backfill) return <p className="muted">This panel is too old to show that kind of result.</p>;
  const found = `It found ${count(backfill.incidents, "incident")} in ${count(backfill.recordings, "recording")}.`;
  return (
    <>
      <Lines lines={[found, !backfill.complete && "Part of the input was lost."]} />
      <Table name="Unread" head={["Not read"]} rows={backfill.unread.map((why) => [why])} />
      <Table name="Notes" head={["Note"]} rows={backfill.notes.map((note) => [note])} />
    </>
  );
}

function Lines({ lines }: { lines: (string | false | undefined)[] }) {
  return [...new Set(lines)].map(
    (text) =>
      text && (
        <p key={text}>
          <Sentences text={text} />
        </p>
      ),
  );
}

function TierLine({ label = "Tier", tier, why }: { label?: string; tier: Tier; why: (string | undefined)[] }) {
  const { name, explained } = TIERS[tier];
  return (
    <p className="muted">
      {label}: <TierBadge badge={ofResult(tier)} />
      {explained.slice(name.length)}. <Sentences text={[...new Set(why)].filter(Boolean).join(" ")} />
    </p>
  );
}

function Replayed({ replay }: { replay: Replay }) {
  const { finding, tier, validation, why_not_higher, changes, incident, differences, time_ns } = replay;
  const after = (ns: bigint) => offset(seconds(ns - time_ns));
  const run = (name: string, { failed, failed_ns, margin }: Partial<ReplayRun> = {}) => {
    const ending = !failed ? "does not fail" : failed_ns == undefined ? "fails" : `fails at ${after(failed_ns)}`;
    return failed == undefined ? [] : [[name, ending, margin?.toFixed(2)]];
  };
  // An incident keeps a proof with physics, and that is not what a later job without any found.
  const isOwn = incident?.proof?.tier === tier;
  return (
    <>
      <Lines lines={[finding]} />
      <TierLine tier={tier} why={[validation?.text, why_not_higher]} />
      {incident?.proof && !isOwn && (
        <p>The incident keeps its earlier proof, which is {TIERS[incident.proof.tier].name}.</p>
      )}
      {incident ? (
        <Table
          name="Repairs"
          head={["Finding", "Repaired", "What came of it"]}
          rows={(isOwn ? (incident.proof?.repairs ?? []) : []).map((repair) => [
            <TierBadge badge={ofRepair(repair)} />,
            `${repair.topic}, ${span(incident, repair)}`,
            repair.text,
          ])}
        />
      ) : (
        <>
          <Lines
            lines={[changes.length > 0 && `Changed: ${changes.map(described).join("; ")}. Times are from then.`]}
          />
          <Table
            name="Runs"
            head={["Run", "Outcome", "Least margin"]}
            rows={[...run("Unchanged", replay.unchanged), ...run("Changed", replay.changed)]}
          />
          <Table
            name="Differences"
            head={["Differs most", "From", "At", "Unchanged", "Changed"]}
            rows={differences.map((it) => [
              `${it.topic} ${it.field}`,
              ...[it.first_ns, it.time_ns].map(after),
              ...[it.unchanged, it.changed].map((value) => short(value, 4)),
            ])}
          />
        </>
      )}
    </>
  );
}

function Scanned({ scan }: { scan: Scan }) {
  const { request, findings, failed_anyway } = scan;
  const whys = new Set(findings.map((it) => it.why_not_higher).filter((why) => why && why !== scan.why_not_higher));
  const dropped = failed_anyway ? `; ${failed_anyway} dropped, as they fail unperturbed too` : "";
  const facts = {
    History: `${duration(scan.healthy_s)} of healthy running in ${count(scan.recordings, "recording")}`,
    Size: request && `${short(request.size)} standard deviations of one field in that running`,
    Search: `${count(scan.candidates, "candidate")} ranked, ${count(scan.rerolls, "run")} of physics${dropped}`,
  };
  return (
    <>
      <b>{scanned(scan)}</b>
      <TierLine label="Highest tier" tier={scan.tier} why={[scan.why_not_higher]} />
      <Table
        name="Findings"
        head={["Tier", "Perturbation", "Recording", "At", "Fails after"]}
        rows={byTier(findings).map(({ tier, change, recording, incident_id, offset_s, failed_after_s }) => [
          <TierBadge badge={ofResult(tier)} />,
          change && described(change),
          incident_id ? (
            <IncidentLink id={incident_id} />
          ) : (
            <span title={recording}>{printable(fileName(recording))}</span>
          ),
          `${offset_s.toFixed(2)} s`,
          failed_after_s == undefined ? "not tried" : `${failed_after_s.toFixed(2)} s`,
        ])}
      />
      <Table
        name="Lower tiers"
        head={["Why some are no higher"]}
        rows={[...whys].map((why) => [<Sentences text={why} />])}
      />
      <Table name="Left out" head={["Left out"]} rows={scan.left_out.map((why) => [why])} />
      <FactList facts={facts} />
    </>
  );
}

function Gated({ gate }: { gate: Gate }) {
  const { request, passed, reasons, suite, earlier_tries } = gate;
  const leftOut = <Table name="Left out" head={["Left out"]} rows={suite?.left_out.map((why) => [why]) ?? []} />;
  if (!request?.candidate) {
    const cases = tallies(gate).map((it) => it.cases);
    return (
      <>
        <p>No candidate was tested. The suite has {cases.join(", ")}.</p>
        {leftOut}
      </>
    );
  }
  const isKnown = suite?.cases.some(({ kind }) => kind !== "CASE_KIND_FRESH");
  const known = isKnown ? " Findings and incidents count only against a candidate, since a failure chose them." : "";
  const tries = `${count(earlier_tries, "earlier gate")} tried the same; each try is another chance of a false pass`;
  const facts = {
    Test: `One-sided exact sign test over episodes, fixed before any reroll.${known}`,
    Cases: request.suite_id && `The held-out part of the suite ${request.suite_id}`,
    Tries: earlier_tries ? tries : "",
    Candidate: request.candidate_hash,
  };
  return (
    <>
      <section className="finding" data-tone={passed ? "STATUS_TRUSTED" : "error"} aria-label="Verdict">
        <Icon name={passed ? "trusted" : "excluded"} />
        <div>
          <b>{printable(`${passed ? "Passed" : "Blocked"}: ${request.candidate} against ${request.baseline}`)}</b>
          <Lines lines={reasons} />
        </div>
      </section>
      <TierLine tier={gate.tier} why={[]} />
      <Table
        name="Cases"
        head={["Cases", "Baseline fails", "Candidate fails", "Regressions"]}
        rows={tallies(gate).map((it) => [it.cases, it.baseline, it.candidate, it.regressions])}
      />
      <Table
        name="Regressions"
        head={["Regression", "Fails at", "After"]}
        rows={regressions(gate).map(({ name, incident_id, failedS, after }) => [
          incident_id ? <IncidentLink id={incident_id}>{printable(name)}</IncidentLink> : name,
          `${failedS.toFixed(2)} s`,
          after,
        ])}
      />
      {leftOut}
      <FactList facts={facts} />
    </>
  );
}
