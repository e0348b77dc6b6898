import assert from "node:assert/strict";
import { test } from "node:test";
import { read } from "../src/contract/read.ts";
import { Axis } from "../src/incidents/axis.ts";
import { curvesOf, samplesOn, seriesOf, stretchesOf } from "../src/incidents/curves.ts";
import { quantity } from "../src/incidents/words.ts";

const axis = new Axis(read("Incident", { window_ns: 5e9, outcome: { time_ns: 10e9 } }));

function curves(fields) {
  const series = read("Series", { offsets_s: [-4, -3, -2, -1], ...fields });
  return curvesOf(axis, series, samplesOn(axis, series));
}

test("a line breaks where the value is unknown", () => {
  assert.equal(curves({ role: "ROLE_SIGNAL", values: [0.5, 1.5, NaN, 2.5] }).actual.match(/M/g).length, 2);
  assert.equal(curves({ values: [NaN, NaN, NaN, NaN] }), undefined);
});

test("the scale holds the tolerance band, and huge values draw", () => {
  const { low, high } = curves({ values: [1, 1, 1, 1], expected: [NaN, 2, 2, 0], tolerance: 0.5 });
  assert.deepEqual([low, high], [-0.5, 2.5]);
  assert.doesNotMatch(curves({ values: [1e308, -1e308, 0, Infinity] }).actual, /NaN|Infinity/);
});

test("a mode names the state that was expected, only while it differs", () => {
  const fields = { offsets_s: [-4, -3, -2, -1], values: [0, 0, 1, 1], expected: [NaN, 0, 0, 1] };
  const series = read("Series", { ...fields, labels: ["auto", "dry"] });
  const found = stretchesOf(axis, series, samplesOn(axis, series)).map(({ start, label }) => `${start} ${label}`);
  assert.deepEqual(found, ["-4 auto", "-2 dry (expected auto)", "-1 dry"]);
});

test("a lead that names no field is plotted by its topic's first", () => {
  const all = ["/plan", "/cmd", "/cmd"].map((topic) => read("Series", { topic, role: "ROLE_DECISION" }));
  assert.deepEqual(seriesOf(read("Binding", { topic: "/cmd" }), all), [all[1]]);
});

test("close values get the digits that tell them apart", () => {
  assert.deepEqual([quantity(47.3977419, 0.0001), quantity(47.3978419, 0.0001)], ["47.3977419", "47.3978419"]);
  assert.equal(quantity(-0.123456, 2), "−0.12");
});
