import type { Incident } from "../contract/generated";
import { outcomeNs } from "./feed";
import { nanoseconds, seconds } from "./words";

// Past the outcome, as a share of what comes before it.
const MARGIN = 0.06;
// A goal or mode that was chosen more windows ago than this would squeeze the rest into a corner.
const REMOTE_WINDOWS = 3;

/** The time axis that an incident's timeline and plots share. Offsets are seconds from the outcome. */
export class Axis {
  readonly start: number;
  readonly end: number;
  private readonly zeroNs: bigint;

  constructor(incident: Incident) {
    this.zeroNs = outcomeNs(incident);
    const confirmed = incident.reviews.slice(-1).filter((review) => review.topic);
    const reachNs = this.zeroNs - BigInt(REMOTE_WINDOWS) * incident.window_ns;
    const remote = incident.bindings.filter((it) => it.method === "METHOD_UPSTREAM" && it.time_ns < reachNs);
    const starts = [...incident.bindings, ...incident.chain, ...confirmed]
      .filter((it) => !remote.some((lead) => lead.topic === it.topic && lead.time_ns === it.time_ns))
      .map((it) => this.offset(it.time_ns) * 1.03);
    this.start = Math.min(-seconds(incident.window_ns), ...starts) || -1;
    this.end = -this.start * MARGIN;
  }

  offset(ns: bigint): number {
    return seconds(ns - this.zeroNs);
  }

  time(offset: number): bigint {
    return this.zeroNs + nanoseconds(offset);
  }

  holds(offset: number): boolean {
    return offset >= this.start && offset <= this.end;
  }

  /** From 0 at the left edge to 100 at the right. */
  percent(offset: number): number {
    return Math.min(Math.max((offset - this.start) / (this.end - this.start), 0), 1) * 100;
  }

  at(share: number): number {
    return this.start + Math.min(Math.max(share, 0), 1) * (this.end - this.start);
  }

  ticks(most: number): number[] {
    const least = -this.start / most;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => power * factor >= least * 0.999) ?? 10);
    const steps = Math.floor(-this.start / step + 1e-6);
    return Array.from({ length: steps + 1 }, (_, index) => Number(((index - steps) * step).toPrecision(6)));
  }
}
