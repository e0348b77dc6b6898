import assert from "node:assert/strict";
import { test } from "node:test";
import { read } from "../src/contract/read.ts";
import { whereItIs } from "../src/fleet/clips.ts";
import { byTier, described, scanned } from "../src/replay/jobs.ts";

test("a scan's findings are sorted by tier, and only those with physics count as failures", () => {
  const tiers = [
    "TIER_POLICY_ONLY",
    "TIER_PHYSICS_REROLL",
    "TIER_NEW",
    "TIER_PHYSICS_VALIDATED",
    "TIER_PHYSICS_REROLL",
  ];
  const findings = tiers.map((tier, offset_s) => ({ tier, offset_s, change: { target: "/pose.x" } }));
  const scan = read("Scan", { tier: "TIER_PHYSICS_VALIDATED", findings });
  assert.deepEqual(
    byTier(scan.findings).map(({ offset_s }) => offset_s),
    [3, 1, 4, 0, 2],
  );
  assert.equal(scanned(scan), "3 decisions were one perturbation from failure, by 1 field.");
  assert.match(scanned(read("Scan", { tier: "TIER_POLICY_ONLY" })), /^No physics ran/);
});

test("a change to zero is no hold", () => {
  const changes = [{ set: 0 }, { scale: 0, for_s: 0.3 }, { hold: true }, { delay_s: 0.04 }, { policy: "v2" }];
  assert.deepEqual(
    changes.map((how) => described(read("Change", { target: "gain", ...how }))),
    ["gain set to 0", "gain times 0 for 0.3 s", "gain held", "gain 0.04 s late", "the policy v2"],
  );
});

test("a clip that was never written still names its robot", () => {
  const incident = read("Incident", { sender: "amr-1", clip: { missing: ["The disk was full."] } });
  assert.equal(whereItIs(incident), "The disk was full. It came from amr-1.");
});
