// Which of the words of sidecar/backtrail/model/tiers.py apply. The panel never works a tier out.
import type { Incident, Reach, Repair, Tier } from "../contract/generated";
import { TIERS } from "../contract/tiers";

export interface Badge {
  /** Empty when there is nothing to say. */
  text: string;
  tier: Tier;
  /** Only what physics has shown stands out. */
  look: "shown" | "plain" | "offered";
}

export const height = (tier: Tier): number => Object.keys(TIERS).indexOf(tier);
export const canReplay = (reach?: Reach): boolean => !!reach && height(reach.tier) > height("TIER_PLAYBACK");
export const hasPhysics = (tier: Tier): boolean => height(tier) > height("TIER_POLICY_ONLY");
export const earned = ({ proof }: Incident): Tier => proof?.tier ?? "TIER_PLAYBACK";

const isClear = (repair?: Repair): boolean => repair?.effect === "REPAIR_EFFECT_REMOVES_FAILURE" && !repair.narrow;

export function ofIncident({ proof, bindings }: Incident, reach?: Reach): Badge {
  const tier = (proof ?? reach)?.tier ?? "TIER_PLAYBACK";
  if (!proof) return { text: TIERS[tier].reachable, tier, look: "offered" };
  if (isClear(bindings[0]?.repair)) return { text: TIERS[tier].proved, tier, look: "shown" };
  return { text: TIERS[tier].unproved, tier, look: "plain" };
}

export function ofRepair(repair: Repair): Badge {
  const { tier, effect } = repair;
  if (isClear(repair)) return { text: TIERS[tier].leadProved, tier, look: "shown" };
  return {
    text: TIERS[tier][effect === "REPAIR_EFFECT_STILL_FAILS" ? "leadCleared" : "leadOpen"],
    tier,
    look: "plain",
  };
}

export const ofResult = (tier: Tier): Badge => ({
  text: TIERS[tier].name,
  tier,
  look: hasPhysics(tier) ? "shown" : "plain",
});
