import assert from "node:assert/strict";
import { test } from "node:test";
import { read, toJson } from "../src/contract/read.ts";
import { awaited, piecesOf } from "../src/memory/answer.ts";
import { bounds, ceiling, figure, headlines } from "../src/memory/figures.ts";
import { requestOf, ticketUrl } from "../src/memory/resolution.ts";
import { healthOf, trouble } from "../src/sidecar/health.ts";

test("only a plain web address is a link", () => {
  assert.equal(ticketUrl("HTTPS://tracker.example/a?b=1"), "https://tracker.example/a?b=1");
  const others = ["NAV-142", "javascript:alert(1)", " https://a.example", "//a.example", "file:///a", "https://"];
  for (const ticket of [...others, "https://a.example@b.example", "https://a.example/\u202ex", "http://a.example b"]) {
    assert.equal(ticketUrl(ticket), undefined, ticket);
  }
});

test("a resolution sends only what was touched and what goes with its state", () => {
  const sent = (now, edits) => toJson(requestOf("abc", read("Resolution", now), edits, "ops"));
  const base = { id: "abc", author: "ops" };
  const [state, open] = ["RESOLUTION_STATE_RESOLVED", "RESOLUTION_STATE_OPEN"];
  assert.deepEqual(sent({ cause: "old" }, { fix: "new", fixed_at: "2025-01-01T00:00" }), {
    ...base,
    state,
    fix: "new",
    fixed_ns: "1735689600000000000",
  });
  assert.deepEqual(sent({ state }, { state: open, cause: "", fixed_in: "v2", duplicate_of: "d" }), {
    ...base,
    state: open,
    cause: "",
  });
  assert.equal(sent({ state: "RESOLUTION_STATE_WONT_FIX" }, { fix: "none" }).state, "RESOLUTION_STATE_WONT_FIX");
  assert.throws(() => sent({}, { state: "RESOLUTION_STATE_DUPLICATE", duplicate_of: "ab" }), /other incident/);
  assert.throws(() => sent({}, { ticket: "ftp://a.example" }), /http or https/);
  assert.throws(() => sent({}, { state, fixed_at: "1999-01-01T00:00" }), /before 2000/);
});

test("an answer keeps its text, and links only what was checked", () => {
  const answer = "See [3FA9C2D1, b0b0b0b0], commit deadbeef00, [stats] and 3fa9.";
  const response = { answer, cited: ["3fa9c2d1e5"], grounding: "GROUNDING_CITED" };
  const pieces = piecesOf(read("AskResponse", response));
  assert.equal(pieces.map(({ text }) => text).join(""), answer);
  assert.deepEqual(
    pieces.filter(({ id }) => id),
    [{ text: "3FA9C2D1", id: "3fa9c2d1e5" }],
  );
  assert.deepEqual(piecesOf(read("AskResponse", { ...response, grounding: "GROUNDING_REJECTED" })), []);
});

test("a pending question is asked again, until it is answered or given up", async () => {
  const answers = [{ pending: true }, { answer: "a" }];
  assert.deepEqual(
    await awaited(
      async () => answers.shift(),
      () => true,
    ),
    { answer: "a" },
  );
  let asked = 0;
  assert.equal(
    await awaited(
      async () => ({ pending: ++asked > 0 }),
      () => !asked,
    ),
    undefined,
  );
  assert.equal(asked, 1);
});

test("figures have no exponent, and what is unknown is not shown as zero", () => {
  assert.deepEqual([1234.5, 0.12345, 1.2e-7, 0].map(figure), ["1,235", "0.123", "0.00000012", "0"]);
  assert.deepEqual([bounds({ low: 0, high: 2 }), bounds({ low: 1 }), bounds()], ["0 to 2", "1 or more", ""]);
  assert.deepEqual(
    headlines(read("GetStatsResponse", {})).map(([, value]) => value),
    ["0", "–", "–", "–"],
  );
});

test("one wide interval does not flatten a chart, nor does a rate from a few seconds", () => {
  const rates = (...pairs) => pairs.map(([value, high]) => read("Tally", { per_hour: { value, high } }));
  assert.equal(ceiling(rates([0.5, 1], [0.5, 1.1], [0, 400])), 3);
  assert.equal(ceiling(rates([0.5, 1], [0.5, 1], [70, 400])), 80);
  const brief = read("Tally", { hours: 0.003, per_hour: { value: 360, high: 2000 } });
  assert.equal(ceiling([{ ...rates([0.2, 0.4])[0], hours: 80 }, brief]), 0.4);
  assert.equal(ceiling([read("Tally", {})]), 1);
});

test("detectors that are blind alike share an entry, and a target's problem is told once", () => {
  const detectors = [
    { name: "a", obstacle: "x" },
    { name: "b", obstacle: "x" },
    { name: "c", active: true },
  ];
  const health = (more) => healthOf(read("GetStatusResponse", { detectors, ...more }));
  assert.deepEqual([health().blind.map(({ names }) => names), trouble(health())], [[["a", "b"]], "2 blind"]);
  const failing = health({ alert_targets: [{ problem: "503" }], problems: ["Alerts to s: 503", "Disk full"] });
  assert.deepEqual([failing.problems, trouble(failing)], [["Disk full"], "alerts failing"]);
  assert.equal(trouble(health({ detectors: [] })), "");
});
