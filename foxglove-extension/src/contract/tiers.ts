// Generated from sidecar/backtrail/model/tiers.py by scripts/generate. Lowest first.
export const TIERS = {
  "TIER_UNSPECIFIED": {
    "name": "no tier",
    "explained": "no tier",
    "reachable": "",
    "proved": "proved at no tier",
    "unproved": "nothing proved at no tier",
    "leadProved": "not replayed",
    "leadCleared": "not replayed",
    "leadOpen": "not replayed"
  },
  "TIER_PLAYBACK": {
    "name": "playback",
    "explained": "playback (the recording, as it was)",
    "reachable": "",
    "proved": "proved at playback",
    "unproved": "nothing proved at playback",
    "leadProved": "proved at playback",
    "leadCleared": "changes nothing at playback",
    "leadOpen": "inconclusive at playback"
  },
  "TIER_POLICY_ONLY": {
    "name": "policy_only",
    "explained": "policy_only (what the policy would have chosen)",
    "reachable": "can reach policy_only",
    "proved": "proved at policy_only",
    "unproved": "nothing proved at policy_only",
    "leadProved": "proved at policy_only",
    "leadCleared": "changes nothing at policy_only",
    "leadOpen": "inconclusive at policy_only"
  },
  "TIER_PHYSICS_REROLL": {
    "name": "physics_reroll",
    "explained": "physics_reroll (the change ran in closed-loop MuJoCo)",
    "reachable": "can reach physics_reroll",
    "proved": "proved at physics_reroll",
    "unproved": "nothing proved at physics_reroll",
    "leadProved": "proved at physics_reroll",
    "leadCleared": "changes nothing at physics_reroll",
    "leadOpen": "inconclusive at physics_reroll"
  },
  "TIER_PHYSICS_VALIDATED": {
    "name": "physics_validated",
    "explained": "physics_validated (the change ran in closed-loop MuJoCo, and the unchanged rerun matched the recording)",
    "reachable": "can reach physics_validated",
    "proved": "proved at physics_validated",
    "unproved": "nothing proved at physics_validated",
    "leadProved": "proved at physics_validated",
    "leadCleared": "changes nothing at physics_validated",
    "leadOpen": "inconclusive at physics_validated"
  }
};
