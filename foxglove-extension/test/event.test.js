import assert from "node:assert/strict";
import { test } from "node:test";
import { read } from "../src/contract/read.ts";
import { Axis } from "../src/incidents/axis.ts";
import { Feed } from "../src/incidents/feed.ts";
import { matcher, NO_FILTER } from "../src/incidents/filter.ts";
import { size, when } from "../src/incidents/words.ts";

function listed(...incidents) {
  const feed = new Feed();
  for (const incident of incidents) feed.put(read("Incident", incident));
  return feed.list();
}

test("an event's clips are one row, whichever of them knows of the link", () => {
  const ids = (...incidents) => listed(...incidents).map(({ id }) => id);
  assert.deepEqual(ids({ id: "b", linked_to: "a" }, { id: "a" }), ["a"]);
  assert.deepEqual(ids({ id: "b" }, { id: "a", linked: [{ id: "b" }] }), ["a"]);
  assert.deepEqual(ids({ id: "b", linked_to: "a" }), ["b"]);
});

test("a resolution is not undone by an older copy, and a linked incident takes its notes with it", () => {
  assert.equal(listed({ id: "a", resolution: { fix: "f" } }, { id: "a" })[0].resolution.fix, "f");
  assert.deepEqual(listed({ id: "a", notes: [{ incident_id: "b" }] }, { id: "a" })[0].notes, []);
});

test("an event is found by any of its incidents, and by its resolution", () => {
  const event = read("Incident", {
    linked: [{ outcome: { kind: "stall", key: "lidar" } }],
    resolution: { fix: "mapped" },
  });
  const fits = (filter) => matcher({ ...NO_FILTER, ...filter })(event);
  assert.ok(fits({ kind: "stall", search: "lidar mapped", status: "RESOLUTION_STATE_OPEN" }));
  assert.ok(!fits({ status: "RESOLUTION_STATE_RESOLVED" }));
});

test("a goal from long ago does not stretch the axis, even once it is confirmed", () => {
  const start = (lead, more) =>
    new Axis(read("Incident", { window_ns: 5e9, outcome: { time_ns: 900e9 }, bindings: [lead], ...more })).start;
  const goal = { topic: "/goal", method: "METHOD_UPSTREAM", time_ns: 60e9 };
  assert.deepEqual([start(goal), start(goal, { reviews: [goal] })], [-5, -5]);
  assert.ok(start({ ...goal, time_ns: 892e9 }) <= -8);
  assert.ok(start({ ...goal, method: "METHOD_EXPLICIT" }) <= -840);
});

test("a time is in its incident's zone, and a size in a fitting unit", () => {
  const at = (utc_offset_s) => when(read("Incident", { outcome: { time_ns: "1735689600000000000" }, utc_offset_s }));
  assert.deepEqual([at(), at(-12_600)], ["2025-01-01 00:00:00.000 UTC", "2024-12-31 20:30:00.000 -03:30"]);
  assert.deepEqual([0n, 812n, 14_250_001n, 2_000_000_000n].map(size), ["0 B", "812 B", "14.3 MB", "2 GB"]);
});
