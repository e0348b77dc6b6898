"""Prints the panel's copy of the words in model/tiers.py. scripts/generate writes it to src/contract/tiers.ts."""

import json

from backtrail.model import tiers
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Binding, Incident, Proof, Reach, Repair, Tier


def words(tier: Tier) -> dict[str, str]:
    clear = Repair(tier=tier, effect=contract.REPAIR_EFFECT_REMOVES_FAILURE)
    return {
        "name": tiers.name(tier),
        "explained": tiers.explained(tier),
        "reachable": tiers.badge(Incident(reach=Reach(tier=tier))),
        "proved": tiers.badge(Incident(proof=Proof(tier=tier), bindings=[Binding(repair=clear)])),
        "unproved": tiers.badge(Incident(proof=Proof(tier=tier))),
        "leadProved": tiers.finding(clear),
        "leadCleared": tiers.finding(Repair(tier=tier, effect=contract.REPAIR_EFFECT_STILL_FAILS)),
        "leadOpen": tiers.finding(Repair(tier=tier)),
    }


if __name__ == "__main__":
    table = {name: words(getattr(contract, name)) for name, _ in Tier.items()}
    print("// Generated from sidecar/backtrail/model/tiers.py by scripts/generate. Lowest first.")
    print(f"export const TIERS = {json.dumps(table, indent=2)};")
