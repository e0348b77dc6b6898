// The wording follows sidecar/backtrail/memory/account.py, so that every surface says the same.
import type { BaselineSummary, Binding, Evidence, Incident, RefusalKind, Review } from "../contract/generated";
import { outcomeNs } from "./feed";

// Earlier times count from a boot or a simulation's start, and are no dates.
const YEAR_2000_NS = 946_684_800_000_000_000n;
// eslint-disable-next-line no-control-regex
const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
const KINDS = new Map([
  ["e_stop", "e-stop"],
  ["teleop_takeover", "teleop takeover"],
  ["downstream_failure", "downstream failure"],
  ["path_deviation", "path deviation"],
  ["low_battery", "low battery"],
  ["group_save", "group save"],
]);

export const REFUSALS: Record<RefusalKind, string> = {
  REFUSAL_KIND_UNSPECIFIED: "No lead is trusted",
  REFUSAL_KIND_NO_CANDIDATE_IN_WINDOW: "No decision came in the window",
  REFUSAL_KIND_NEARNESS_ONLY: "Nearness is the only evidence",
  REFUSAL_KIND_FUTURE_OR_UNKNOWN_DECISION: "The outcome names an unknown decision",
  REFUSAL_KIND_AMBIGUOUS_DECISION: "Several decisions carry the outcome’s id",
  REFUSAL_KIND_DIFFERENT_CLOCKS: "The clocks cannot be compared",
  REFUSAL_KIND_OTHER_TENANT: "The outcome is another tenant’s",
  REFUSAL_KIND_NO_DECISION_TOPICS: "The config names no decision topic",
  REFUSAL_KIND_OUTSIDE_SOFTWARE: "The cause appears to lie outside the software",
  REFUSAL_KIND_LEADS_TIED: "The first two leads cannot be told apart",
  REFUSAL_KIND_BELOW_THRESHOLD: "The evidence is too weak to trust",
  REFUSAL_KIND_THIN_BASELINE: "The baseline is too thin to trust",
  REFUSAL_KIND_SUGGESTED: "The moment is only suggested, so no lead is trusted",
  REFUSAL_KIND_REPAIR_CHANGES_NOTHING: "Repairing the first lead changed nothing",
  REFUSAL_KIND_REPLAY_NOT_VALIDATED: "The rerun is not validated, so no lead is trusted",
};

export const EVIDENCE: Record<Evidence, string> = {
  EVIDENCE_UNSPECIFIED: "",
  EVIDENCE_UNEXPECTED_VALUE: "unexpected value",
  EVIDENCE_LATE: "late or missing",
  EVIDENCE_FROZEN: "frozen",
  EVIDENCE_RARE_MODE: "rare mode",
  EVIDENCE_PRECEDES_FAILURES: "common before this failure",
};

/** With what could reorder or hide the text around it written out. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** `STATUS_NEEDS_REVIEW` is "needs review". */
export function word(value: string): string {
  return value.endsWith("_UNSPECIFIED") ? "unknown" : value.toLowerCase().split("_").slice(1).join(" ");
}

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
export const count = (n: number, noun: string): string => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const seconds = (ns: bigint): number => Number(ns) / 1e9;
export const nanoseconds = (s: number): bigint => BigInt(Math.round(s * 1e9));
const rounded = (value: number, digits: number): string => String(Number(value.toPrecision(digits)));

/** A kind of the user's own stays as they spelled it. */
export function kindWord(kind = ""): string {
  const text = KINDS.get(kind) ?? (printable(kind) || "failure");
  return /^[\p{L} -]+$/u.test(text) ? capital(text) : text;
}

export function duration(s: number): string {
  if (s > 0 && s < 0.1) return `${rounded(s * 1000, 3)} ms`;
  if (s < 120) return `${rounded(s, 3)} s`;
  if (Math.round(s) < 3600) return `${Math.floor(Math.round(s) / 60)} min ${Math.round(s) % 60} s`;
  return `${Math.floor(Math.round(s / 60) / 60)} h ${Math.round(s / 60) % 60} min`;
}

/** Seconds from the outcome: `−1.85 s`. */
export function offset(s: number): string {
  return `${s < 0 ? "−" : s > 0 ? "+" : ""}${Math.abs(s).toFixed(Math.abs(s) < 100 ? 2 : 0)} s`;
}

export function span(incident: Incident, { time_ns, end_ns }: { time_ns: bigint; end_ns: bigint }): string {
  const before = (ns: bigint) => duration(seconds(outcomeNs(incident) - ns));
  if (time_ns >= outcomeNs(incident)) return "at the time of the outcome";
  if (end_ns >= outcomeNs(incident)) return `from ${before(time_ns)} before the outcome up to it`;
  const [start, end] = [before(time_ns), before(end_ns > time_ns ? end_ns : time_ns)];
  return start === end ? `${start} before the outcome` : `from ${start} to ${end} before the outcome`;
}

export const isDate = (ns: bigint): boolean => ns >= YEAR_2000_NS;

/** The short style names its zone only when that is not UTC. */
export function clock(ns: bigint, style: "full" | "short" = "full", utcOffsetS = 0): string {
  if (!isDate(ns))
    return style === "full" ? `${seconds(ns).toFixed(3)} s on the recording’s clock` : `${seconds(ns).toFixed(1)} s`;
  const text = new Date(Number(ns / 1_000_000n) + utcOffsetS * 1000).toISOString().replace("T", " ");
  const zone = `${utcOffsetS < 0 ? "-" : "+"}${new Date(Math.abs(utcOffsetS) * 1000).toISOString().slice(11, 16)}`;
  if (style === "full") return `${text.slice(0, 23)} ${utcOffsetS ? zone : "UTC"}`;
  return text.slice(0, 19) + (utcOffsetS ? ` ${zone}` : "");
}

/** In the zone that its summary uses. */
export const when = (incident: Incident, style?: "short"): string =>
  clock(outcomeNs(incident), style, incident.utc_offset_s);

export const shortId = (id: string): string => printable(id.slice(0, 10));
export const fileName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? "";

export function size(bytes: bigint): string {
  const power = Math.min(Math.floor((String(bytes).length - 1) / 3), 4);
  return `${rounded(Number(bytes) / 1000 ** power, 3)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** A score is never shown as a probability, nor a probability without what it rests on. */
export function confidence(lead: Binding): { name: string; value: string; basis: string } {
  if (!lead.calibration_reviews) return { name: "score", value: lead.score.toFixed(2), basis: "" };
  // No number of reviews earns a certainty.
  const value = lead.confidence < 0.005 ? "under 0.01" : Math.min(lead.confidence, 0.99).toFixed(2);
  return { name: "probability", value, basis: `(from ${count(lead.calibration_reviews, "review")})` };
}

export function baseline({ recordings, seconds, thin }: BaselineSummary): string {
  const size = `${duration(seconds)} of normal running in ${count(recordings, "recording")}`;
  return thin ? `Thin baseline: only ${size}` : `Baseline: ${size}`;
}

export const isReported = ({ outcome }: Incident): boolean => !!outcome?.rule.startsWith("reported:");

/** Whether no decision is blamed. A person's confirmation overrules the engine, either way. */
export function isOutside({ reviews, refusal }: Incident): boolean {
  const review = reviews.at(-1);
  if (review?.verdict === "STATUS_CONFIRMED") return review.outside_software;
  return refusal?.kind === "REFUSAL_KIND_OUTSIDE_SOFTWARE";
}

export function verdict(incident: Incident, review: Review): string {
  if (review.verdict === "STATUS_EXCLUDED") return "excluded this incident";
  if (review.outside_software) return "put the cause outside the software";
  return `confirmed ${printable(review.topic)}, ${span(incident, review)}`;
}

/** With enough digits to tell values apart that lie within `range` of each other. */
export function quantity(value: number, range: number): string {
  if (!Number.isFinite(value)) return "unknown";
  if (Number.isSafeInteger(value)) return String(value).replace("-", "−");
  const digits = range > 0 ? Math.ceil(Math.log10(Math.abs(value) / range)) + 3 : 4;
  return rounded(value, Math.min(Math.max(digits, 2), 15)).replace(/^-/, "−");
}
