import React from "react";
import { TIERS } from "../contract/tiers";
import type { Badge } from "../replay/badges";

export function TierBadge({ badge: { text, tier, look } }: { badge: Badge }) {
  return (
    text && (
      <span className="tag tier" data-tier={tier} data-look={look} title={TIERS[tier].explained}>
        {text}
      </span>
    )
  );
}
