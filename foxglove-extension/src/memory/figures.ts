// The wording follows sidecar/backtrail/memory/figures.py, so that every surface says the same.
import type {
  SetupChange,
  Changes,
  Count,
  Estimate,
  GetStatsResponse,
  Pattern,
  Place,
  Recurrence,
  Tally,
} from "../contract/generated";
import { clock, count, duration, fileName, isDate, seconds } from "../incidents/words";

const MOST_NAMED = 5;
// Of the most hours in a chart.
const SLIGHT_SHARE = 0.02;

/** Three digits, and no exponent. */
export function figure(value: number): string {
  return value.toLocaleString("en", value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

export function bounds({ low, high }: Estimate = {}, say = figure): string {
  if (low == undefined) return "";
  return high == undefined ? `${say(low)} or more` : `${say(low)} to ${say(high)}`;
}

export function wait(hours: number): string {
  return hours >= 48 ? `${figure(hours / 24)} days` : hours >= 1 ? `${figure(hours)} h` : `${figure(hours * 60)} min`;
}

/** Empty for a time from a clock that was never set. */
export const minute = (ns: bigint): string => (isDate(ns) ? `${clock(ns, "short").slice(0, 16)} UTC` : "");

export function listed(counts: Count[], most = MOST_NAMED): string {
  const named = counts.slice(0, most).map(({ name, incidents }) => `${name} (${figure(incidents)})`);
  return named.join(", ") + (counts.length > most ? " and others" : "");
}

export function headlines(stats: GetStatsResponse): [label: string, figure: string, beside: string][] {
  const { failures = 0, hours = 0, per_hour: rate } = stats.total ?? {};
  const median = stats.hours_to_resolve;
  const inState = (state: string) => stats.states.find(({ name }) => name === state)?.incidents ?? 0;
  const left = inState("open") + inState("investigating");
  const back = stats.returned_patterns ? `; ${figure(stats.returned_patterns)} came back after a fix` : "";
  const spread = bounds(median, wait) && `, 95% interval ${bounds(median, wait)}`;
  const resolved = `median of ${figure(inState("resolved"))} resolved${spread}${left ? `; ${figure(left)} still open` : ""}`;
  return [
    ["Failures", figure(failures), `in ${figure(hours)} robot-hours`],
    rate?.value == undefined
      ? ["Per robot-hour", "–", "no running time"]
      : ["Per robot-hour", figure(rate.value), `95% interval ${bounds(rate)}`],
    failures
      ? [
          "Seen before",
          `${Math.round((100 * stats.recurrences) / failures)}%`,
          `in ${count(stats.pattern_count, "pattern")}${back}`,
        ]
      : ["Seen before", "–", ""],
    median?.value == undefined
      ? ["Time to resolve", "–", "none is resolved"]
      : ["Time to resolve", wait(median.value), resolved],
  ];
}

export function roundedUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * ([1, 2, 3, 4, 6, 8, 10].find((step) => step * unit >= value) ?? 20);
}

/** The end of an axis of rates. A figure from a few minutes of running must not flatten the rest. */
export function ceiling(all: Tally[]): number {
  const enough = Math.max(...all.map(({ hours }) => hours)) * SLIGHT_SHARE;
  const tallies = all.filter(({ hours }) => hours >= enough);
  const highs = tallies.flatMap(({ per_hour }) => per_hour?.high ?? []).sort((a, b) => a - b);
  const usual = Math.min(highs.at(-1) ?? 1, 2.5 * (highs[(highs.length - 1) >> 1] ?? 1));
  return roundedUp(Math.max(usual, ...tallies.map(({ per_hour }) => per_hour?.value ?? 0)));
}

export function tallied({ failures, hours, per_hour }: Tally): string {
  const rate = per_hour?.value == undefined ? "no rate" : `${figure(per_hour.value)} an hour (${bounds(per_hour)})`;
  return `${count(failures, "failure")} in ${figure(hours)} h, ${rate}`;
}

export function standing({ returns, fix, unresolved }: Pattern): [text: string, tone: string] {
  if (returns) return ["back after its fix", "error"];
  if (fix) return ["fix recorded", "STATUS_TRUSTED"];
  return unresolved ? ["open", "STATUS_NEEDS_REVIEW"] : ["closed", ""];
}

export function seen({ earlier }: Recurrence): string {
  return ["The first of its pattern", "Seen once before"][earlier] ?? `Seen ${figure(earlier)} times before`;
}

export function place({ incidents, position, site, spread_m }: Place): string {
  const where = [position?.frame && `in ${position.frame}`, site && `at ${site}`].filter(Boolean).join(" ");
  const near = `${figure(incidents)} near (${position?.x.toFixed(1) ?? "?"}, ${position?.y.toFixed(1) ?? "?"}) ${where}`;
  return `${near.trim()}, spread ${spread_m.toFixed(1)} m`;
}

export function goodRun({ recording, duration_ns, end_ns, by_reading_order }: Changes): string {
  const when = by_reading_order ? "read before it" : minute(end_ns);
  return [fileName(recording), duration(seconds(duration_ns)), when].filter(Boolean).join(", ");
}

export function change({ kind, name, before, after }: SetupChange): [name: string, before: string, after: string] {
  const unset = kind === "parameter" ? "not logged" : "not set";
  return [`${kind.replaceAll("_", " ")} ${name}`.trim(), before || unset, after || unset];
}
