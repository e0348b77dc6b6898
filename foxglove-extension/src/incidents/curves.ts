// A series as SVG paths in a box of 100 by 100.
import type { Binding, Series } from "../contract/generated";
import type { Axis } from "./axis";

export interface Sample {
  offset: number;
  /** These two are NaN where unknown. */
  value: number;
  expected: number;
}

export interface Curves {
  actual: string;
  /** From the last message on, where nothing says that the value still held. */
  held: string;
  dots: string;
  expected: string;
  band: string;
  low: number;
  high: number;
}

const PAD = 8;
// A series with no more samples than this shows each as a dot.
const SPARSE = 24;
const known = (value = NaN): number => (Number.isFinite(value) ? value : NaN);

/** The samples on the axis, after the last one before it, which gives the value then in force. */
export function samplesOn(axis: Axis, series: Series): Sample[] {
  const all = series.offsets_s
    .map((offset, index) => ({ offset, value: known(series.values[index]), expected: known(series.expected[index]) }))
    .filter(({ offset }) => offset <= axis.end);
  return all.slice(
    Math.max(
      0,
      all.findLastIndex(({ offset }) => offset < axis.start),
    ),
  );
}

export function curvesOf(axis: Axis, series: Series, samples: Sample[]): Curves | undefined {
  const tolerance = known(series.tolerance) || 0;
  const levels = samples.flatMap(({ value, expected }) => [value, expected - tolerance, expected + tolerance]);
  const finite = levels.filter(Number.isFinite);
  if (!finite.length) return undefined;
  const [low, high] = [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))];
  // Halved, so that the range of huge values does not overflow.
  const share = (value: number) => (high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5);
  const point = (offset: number, value: number) =>
    `${axis.percent(offset).toFixed(2)} ${(100 - PAD - share(value) * (100 - 2 * PAD)).toFixed(2)}`;
  // A decision, a flag or a code holds until the next: a slope would invent values.
  const isStepped = series.role !== "ROLE_SIGNAL" || samples.every(({ value }) => !(value % 1));

  /** The stretches between unknown values. */
  const runs = (level: (sample: Sample) => number): string[][] => {
    const found: string[][] = [];
    let before = NaN;
    for (const sample of samples) {
      const now = level(sample);
      if (isStepped && !Number.isNaN(before)) found.at(-1)?.push(point(sample.offset, before));
      if (!Number.isNaN(now)) {
        if (Number.isNaN(before)) found.push([]);
        found.at(-1)?.push(point(sample.offset, now));
      }
      before = now;
    }
    return found;
  };
  const path = (lines: string[][]) => lines.map((line) => `M${line.join("L")}h0`).join("");
  const lower = runs(({ expected }) => expected - tolerance);
  const upper = runs(({ expected }) => expected + tolerance);
  const last = samples.at(-1);
  const shown = samples.length > SPARSE ? [] : samples.filter((it) => axis.holds(it.offset) && !Number.isNaN(it.value));
  return {
    actual: path(runs(({ value }) => value)),
    held: last && isStepped && !Number.isNaN(last.value) ? `M${point(last.offset, last.value)}H100` : "",
    dots: path(shown.map(({ offset, value }) => [point(offset, value)])),
    expected: path(runs(({ expected }) => expected)),
    band: path(upper.map((line, index) => [...line, ...(lower[index] ?? []).reverse()])),
    low,
    high,
  };
}

/** A text series' stretches of one label, each naming the one that was expected instead. */
export function stretchesOf(axis: Axis, series: Series, samples: Sample[]) {
  const labelled = samples.map(({ offset, value, expected }) => {
    const [is, should] = [series.labels[value], series.labels[expected]];
    const isOff = is != undefined && should != undefined && is !== should;
    return { offset, value, label: isOff ? `${is} (expected ${should})` : is };
  });
  const changes = labelled.filter(({ label }, index) => label !== labelled[index - 1]?.label);
  return changes.flatMap(({ offset, value, label }, index) => {
    return label == undefined ? [] : [{ start: offset, end: changes[index + 1]?.offset ?? axis.end, label, value }];
  });
}

/** The series of the fields that a lead's reasons name, most telling first. Any field shows a silence. */
export function seriesOf(lead: Binding, all: Series[]): Series[] {
  if (!lead.fields.length)
    return all.filter((it) => it.topic === lead.topic && it.role === "ROLE_DECISION").slice(0, 1);
  return lead.fields.flatMap((field) => all.find((it) => it.topic === lead.topic && it.field === field) ?? []);
}
