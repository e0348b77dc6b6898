import assert from "node:assert/strict";
import { test } from "node:test";
import { read, toJson } from "../src/contract/read.ts";

test("proto JSON and a viewer's decoding read alike, to the nanosecond", () => {
  const json = { status: "STATUS_TRUSTED", outcome: { time_ns: "1772443820652000001" } };
  const decoded = { status: 1, outcome: { time_ns: 1772443820652000001n }, refusal: null, bindings: [] };
  assert.deepEqual(read("Incident", json), read("Incident", decoded));
  assert.equal(read("Incident", json).outcome.time_ns, 1772443820652000001n);
  assert.deepEqual(toJson({ time_ns: 1772443820652000001n }), { time_ns: "1772443820652000001" });
});

test("unknown values, typed arrays and a newer sidecar's enums are taken", () => {
  const series = read("Series", { values: ["NaN", "-Infinity", 2], expected: Float64Array.of(1), role: "ROLE_NEW" });
  assert.deepEqual([series.values, series.expected, series.role], [[NaN, -Infinity, 2], [1], "ROLE_UNSPECIFIED"]);
});
