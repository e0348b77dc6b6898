import type { FailureClass, Resolution, ResolutionState } from "../contract/generated";
import type { Request } from "../sidecar/services";

export const STATES = new Map<ResolutionState, string>([
  ["RESOLUTION_STATE_OPEN", "Open"],
  ["RESOLUTION_STATE_INVESTIGATING", "Investigating"],
  ["RESOLUTION_STATE_RESOLVED", "Resolved"],
  ["RESOLUTION_STATE_DUPLICATE", "Duplicate"],
  ["RESOLUTION_STATE_WONT_FIX", "Won’t fix"],
]);
const YEAR_MS = 366 * 86_400_000;

export function stateOf(resolution?: Resolution): ResolutionState {
  return resolution && STATES.has(resolution.state) ? resolution.state : "RESOLUTION_STATE_OPEN";
}

export const stateWord = (resolution?: Resolution): string => STATES.get(stateOf(resolution)) ?? "";

/** Empty for none. */
export const classWord = (name: string): string => name.replace(/^FAILURE_CLASS_(UNSPECIFIED)?/, "").toLowerCase();

/** Where a ticket leads. A clip or a bundle may hold any text here, so only a plain web address is a link. */
export function ticketUrl(ticket: string): string | undefined {
  if (!/^https?:\/\/[^\s\p{C}]+$/iu.test(ticket)) return undefined;
  try {
    const url = new URL(ticket);
    // https://tracker.example@elsewhere.example reads as one site and leads to another.
    return url.username || url.password ? undefined : url.href;
  } catch {
    return undefined;
  }
}

/** The fields that a person has touched. The rest stay as they are, whoever changes them meanwhile. */
export interface Edits {
  state?: ResolutionState;
  failure_class?: FailureClass;
  cause?: string;
  fix?: string;
  ticket?: string;
  duplicate_of?: string;
  fixed_in?: string;
  /** In UTC, as a datetime-local input gives it. */
  fixed_at?: string;
}

/** Writing a fix resolves what was still open, unless a state was chosen. */
export function stateAfter(now: Resolution | undefined, edits: Edits): ResolutionState {
  const state = stateOf(now);
  const isOpen = state === "RESOLUTION_STATE_OPEN" || state === "RESOLUTION_STATE_INVESTIGATING";
  return edits.state ?? (isOpen && edits.fix?.trim() ? "RESOLUTION_STATE_RESOLVED" : state);
}

/** Throws what the sidecar would refuse, since a viewer may not pass a refusal on. */
export function requestOf(id: string, now: Resolution | undefined, edits: Edits, author: string): Request<"resolve"> {
  const state = stateAfter(now, edits);
  const { cause, fix, failure_class } = edits;
  const ticket = edits.ticket?.trim();
  if (/^((?!https?:\/\/)[a-z][\w+.-]*:\/\/|javascript:|data:|vbscript:)|\p{C}/iu.test(ticket ?? "")) {
    throw new Error("A ticket is an http or https link, or a name such as NAV-142.");
  }
  const request = { id, state, cause, fix, ticket, failure_class, author };
  if (state === "RESOLUTION_STATE_DUPLICATE") {
    const duplicate_of = (edits.duplicate_of ?? now?.duplicate_of ?? "").trim();
    if (id.startsWith(duplicate_of)) throw new Error("Give the id of the other incident, which this one repeats.");
    return { ...request, duplicate_of };
  }
  if (state !== "RESOLUTION_STATE_RESOLVED") return request;
  const ms = edits.fixed_at ? Date.parse(`${edits.fixed_at}Z`) : 0;
  if (edits.fixed_at && !(ms >= Date.UTC(2000, 0) && ms <= Date.now() + YEAR_MS)) {
    throw new Error("The time of the fix is before 2000, or over a year ahead.");
  }
  return { ...request, fixed_in: edits.fixed_in, fixed_ns: BigInt(ms) * 1_000_000n };
}
