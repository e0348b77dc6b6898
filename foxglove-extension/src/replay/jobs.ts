// The wording follows sidecar/backtrail/cli/job_text.py and trial_text.py, so that every surface says the same.
import type { CaseKind, Change, Gate, Job, Scan, ScanFinding } from "../contract/generated";
import { capital, count, fileName, shortId } from "../incidents/words";
import { hasPhysics, height } from "./badges";

const CASES: [CaseKind, string][] = [
  ["CASE_KIND_FRESH", "fresh episode"],
  ["CASE_KIND_FINDING", "finding"],
  ["CASE_KIND_INCIDENT", "incident"],
];

export const short = (value: number, digits = 6): string => String(Number(value.toPrecision(digits)));
export const isUnended = ({ state }: Job): boolean => state === "JOB_STATE_QUEUED" || state === "JOB_STATE_RUNNING";
export const isStopped = ({ state }: Job): boolean =>
  state === "JOB_STATE_FAILED" || state === "JOB_STATE_CANCELLED" || state === "JOB_STATE_INTERRUPTED";

export function stateName({ state, cancelling }: Job): string {
  if (cancelling) return "cancelling";
  return state === "JOB_STATE_UNSPECIFIED" ? "unknown" : state.slice("JOB_STATE_".length).toLowerCase();
}

export function title({ kind, incident_id, request: { replay, scan, gate, distill, backfill } = {} }: Job): string {
  const of = (text?: string) => (text ? ` of ${text}` : "");
  if (replay) return `Replay${of(shortId(incident_id))}${replay.leads ? ", each lead repaired" : ""}`;
  if (scan) return `Scan${of(scan.embodiment)}`;
  if (gate && !gate.candidate) return `Suite${of(gate.embodiment)}`;
  if (gate) return `Gate${of(gate.embodiment)}: ${gate.candidate} against ${gate.baseline || "its baseline"}`;
  if (distill) return `Ensemble${of([distill.embodiment, distill.policy].filter(Boolean).join(" "))}`;
  return backfill ? `Backfill${of(backfill.recordings.map(fileName).join(", "))}` : capital(kind);
}

function changed({ target, set, add, scale, delay_s, policy }: Change): string {
  const amount = set ?? add ?? scale ?? delay_s;
  if (policy != undefined) return `the policy ${policy}`;
  if (amount == undefined) return `${target} held`;
  if (target === "delay") return `every action ${short(amount)} s late`;
  if (add != undefined) return `${target} ${add >= 0 ? "raised" : "lowered"} by ${short(Math.abs(add))}`;
  if (delay_s != undefined) return `${target} ${short(amount)} s late`;
  return `${target} ${set == undefined ? "times" : "set to"} ${short(amount)}`;
}

export const described = (change: Change): string =>
  changed(change) + (change.for_s ? ` for ${short(change.for_s)} s` : "");

/** Within a tier they keep the sidecar's order. */
export const byTier = (findings: ScanFinding[]): ScanFinding[] =>
  findings.toSorted((a, b) => height(b.tier) - height(a.tier));

export function scanned({ tier, findings }: Scan): string {
  if (!hasPhysics(tier))
    return "No physics ran. These perturbations move the policy most, and nothing shows that any of them fails.";
  const confirmed = findings.filter((it) => hasPhysics(it.tier));
  const fields = new Set(confirmed.map(({ change }) => change?.target)).size;
  const on = fields ? `, by ${count(fields, "field")}` : " among those tried";
  return `${count(confirmed.length, "decision")} ${confirmed.length === 1 ? "was" : "were"} one perturbation from failure${on}.`;
}

/** For each kind of case that the suite has. */
export function tallies({ suite, results }: Gate) {
  return CASES.flatMap(([kind, name]) => {
    const cases = suite?.cases.filter((it) => it.kind === kind) ?? [];
    const own = results.filter((_, index) => suite?.cases[index]?.kind === kind);
    if (!cases.length) return [];
    return {
      cases: count(cases.length, name),
      baseline: own.filter((it) => it.baseline_failed_s != undefined).length,
      candidate: own.filter((it) => it.candidate_failed_s != undefined).length,
      regressions: own.filter((it) => it.regression).length,
    };
  });
}

/** Incidents first, then findings, then fresh episodes. */
export function regressions({ suite, results }: Gate) {
  const place = (kind?: CaseKind) => CASES.findIndex(([each]) => each === kind);
  return results
    .flatMap(({ name, regression, candidate_failed_s: failedS = 0 }, index) => {
      const { kind, changes = [], recording = "", incident_id = "" } = suite?.cases[index] ?? {};
      const begun = changes.findLast(({ after_s }) => after_s <= failedS);
      const after = begun ? described(begun) : fileName(recording) || "no perturbation";
      return regression ? { name, kind, failedS, after, incident_id } : [];
    })
    .sort((a, b) => place(b.kind) - place(a.kind));
}
