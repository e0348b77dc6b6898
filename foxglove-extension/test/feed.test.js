import assert from "node:assert/strict";
import { test } from "node:test";
import { read } from "../src/contract/read.ts";
import { Feed } from "../src/incidents/feed.ts";

function randomFrom(seed) {
  return (below) => (seed = (seed * 48271) % 2147483647) % below;
}

/** The changes of `log` from `start` up to `end`, as the sidecar coalesces them. */
function changes(log, start, end) {
  const latest = [...new Map(log.slice(start, end).map((change) => [change.id, change])).values()];
  return {
    incidents: latest.filter(({ isGone }) => !isGone),
    withdrawn: latest.filter(({ isGone }) => isGone).map(({ id }) => id),
    cursor: String(end),
  };
}

test("it ends up as the store is, whichever updates are lost and however they cross with catching up", async () => {
  for (let seed = 1; seed <= 300; seed++) {
    const [random, feed, log] = [randomFrom(seed * 7919), new Feed(), []];
    let [told, sequence, isBehind] = [0, 0, true];
    const change = (isLost) => {
      const id = String(random(12));
      log.push({ id, outcome: { time_ns: id }, repeats: log.length, isGone: !random(5) });
      // A reconnect numbers anew, and what happened meanwhile is in no update.
      if (!random(15)) [told, sequence] = [log.length, 0];
      const update = read("Update", { ...changes(log, told, log.length), sequence: ++sequence });
      told = log.length;
      if (!(isLost && sequence > 1) && !feed.take(update)) isBehind = true;
    };
    const fetch = async (cursor) => {
      const end = Math.min(Number(cursor) + 3, log.length);
      const page = read("CatchUpResponse", { ...changes(log, Number(cursor), end), more: end < log.length });
      if (!random(3)) change(false);
      return page;
    };
    for (let step = 40; step >= 0; step--) {
      change(step > 0 && !random(4));
      if (isBehind && (step === 0 || random(2))) {
        await feed.catchUp(fetch, () => {});
        isBehind = false;
      }
    }
    const expected = changes(log, 0, log.length).incidents.sort((a, b) => b.id - a.id);
    const pairs = (incidents) => incidents.map(({ id, repeats }) => [id, repeats]);
    assert.deepEqual(pairs(feed.list()), pairs(expected), `seed ${seed}`);
  }
});

test("a copy from before a verdict does not undo it", () => {
  const feed = new Feed();
  feed.put(read("Incident", { id: "a", status: "STATUS_EXCLUDED", reviews: [{}] }));
  feed.put(read("Incident", { id: "a", status: "STATUS_TRUSTED" }));
  assert.equal(feed.list()[0].status, "STATUS_EXCLUDED");
});

test("another store's incidents replace the old ones", async () => {
  const feed = new Feed();
  feed.put(read("Incident", { id: "old" }));
  await feed.catchUp(
    async () => read("CatchUpResponse", { reset: true, incidents: [{ id: "new" }] }),
    () => {},
  );
  assert.deepEqual(
    feed.list().map(({ id }) => id),
    ["new"],
  );
});
