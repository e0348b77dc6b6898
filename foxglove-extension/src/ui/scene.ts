import type { Cell } from "../cell";
import type { Binding, Incident, Series } from "../contract/generated";
import type { Axis } from "../incidents/axis";

/** What every part of an incident's page draws from. */
export interface Scene {
  incident: Incident;
  axis: Axis;
  series: Series[];
  playhead: Cell<bigint | undefined>;
  seek: (ns: bigint) => void;
}

export interface Span {
  topic: string;
  time_ns: bigint;
  end_ns: bigint;
}

/** A verdict or note that has not been sent yet. */
export type Draft =
  | { kind: "lead"; rank: number; span: Span }
  | { kind: "other"; span: Span }
  | { kind: "outside" }
  | { kind: "exclude" }
  | { kind: "note"; ns: bigint };

/** The span that the latest review confirmed. */
export function confirmedSpan(incident: Incident): Span | undefined {
  const review = incident.reviews.at(-1);
  return review?.topic ? review : undefined;
}

/** The rank of the lead that the latest review confirmed, or zero. */
export function confirmedRank(incident: Incident): number {
  const span = confirmedSpan(incident);
  return incident.bindings.findIndex(({ topic, time_ns }) => topic === span?.topic && time_ns === span.time_ns) + 1;
}

/** What colours a lead. Beside leads with evidence, one that is only near must not look like an origin. */
export function partOf({ bindings }: Incident, lead: Binding): string {
  const isOnlyNear = lead.part === "PART_UNSPECIFIED" && lead.method !== "METHOD_EXPLICIT";
  return isOnlyNear && bindings.some(({ part }) => part !== "PART_UNSPECIFIED") ? "near" : lead.part;
}

export function decisionTopics({ incident, series }: Scene): string[] {
  const roled = [...incident.chain, ...series].filter(({ role }) => role === "ROLE_DECISION");
  const all = [...incident.bindings, ...roled, ...incident.reviews].map(({ topic }) => topic);
  return [...new Set(all)].filter(Boolean);
}
