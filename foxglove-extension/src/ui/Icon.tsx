import React from "react";
import type { Incident, Status } from "../contract/generated";
import { isGroupSave } from "../fleet/clips";
import { capital, word } from "../incidents/words";

const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z";
const PATHS = {
  collision: "M8 1.5l1.5 3.7 3.7-1.7-1.4 3.7 2.9 1.9-3.7.9.4 4-3.2-2.5-3 2.6.1-4.1-4-1 3.2-2-1.5-3.6 3.5 1.6z",
  e_stop: "M5.5 2h5L14 5.5v5L10.5 14h-5L2 10.5v-5zM5.5 8h5",
  teleop_takeover: "M8 2a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM8 6v4.5M2.5 13.5v-3h11v3z",
  downstream_failure: "M3.5 14V2.5h9L10.5 5.5l2 3h-9",
  failsafe: "M8 1.8l5 1.9v4c0 3-2 5.2-5 6.5-3-1.3-5-3.5-5-6.5v-4zM8 5.2v3M8 10.5h0",
  stall: `${RING}M6.5 6v4M9.5 6v4`,
  path_deviation: "M4 14V2M4 11c0-4 8-2 8-8M9.8 4.8L12 2.5l2.2 2.3",
  low_battery: "M1.5 5h11v6h-11zM14.5 7v2M4 7.2v1.6",
  manual: "M4 2h8v12l-4-3-4 3z",
  warning: "M8 2.2l6.3 11.3H1.7zM8 6.5v3M8 11.5h0",
  trusted: "M8 1.8l5 1.9v4c0 3-2 5.2-5 6.5-3-1.3-5-3.5-5-6.5v-4zM5.8 7.8l1.6 1.6 2.9-3",
  question: `${RING}M6.3 6.5C6.4 4.3 9.8 4.4 9.8 6.4 9.8 7.6 8 7.6 8 9M8 11.2h0`,
  none: `${RING}M5.5 8h5`,
  confirmed: `${RING}M5.4 8.2l1.8 1.8 3.5-3.8`,
  excluded: `${RING}M3.8 12.2l8.4-8.4`,
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.4 10.4l3.3 3.3",
  link: "M6.5 9.5l3-3M7.2 4.5l1.1-1.1a3 3 0 0 1 4.3 4.3l-1.1 1.1M8.8 11.5l-1.1 1.1a3 3 0 0 1-4.3-4.3l1.1-1.1",
  play: "M5 3l8 5-8 5z",
  note: "M2.5 3h11v8H7.5l-3 2.7V11h-2z",
  back: "M10 3L5 8l5 5",
  keys: "M1.5 4h13v8h-13zM4.3 6.7h0M6.8 6.7h0M9.2 6.7h0M11.7 6.7h0M5.5 9.5h5",
  plug: "M6 1.5V5M10 1.5V5M4 5h8v2.5a4 4 0 0 1-8 0zM8 11.5v3",
  list: "M2.5 4h0M5.5 4h8M2.5 8h0M5.5 8h8M2.5 12h0M5.5 12h8",
  chart: "M2.5 13.5h11M4.5 11V8M8 11V3M11.5 11V6",
  pin: "M5.5 2h5M6.5 2v4L4 9.5h8L9.5 6V2M8 9.5V14",
  download: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
  again: "M13 8a5 5 0 1 1-1.6-3.7M12 1.8v2.9H9.1",
  robot: "M3 5.5h10v7.5H3zM8 5.5V3M8 2.5h0M6 8.5v1M10 8.5v1M1.2 8.2v2M14.8 8.2v2",
  jobs: `${RING}M8 4.8V8l2.2 1.6`,
  trail: "M2.5 12.5h0M5.3 11.7h0M7.4 9.7h0M8.7 7.2h0M12 2a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
};
export type IconName = keyof typeof PATHS;

const KINDS: IconName[] = [
  "collision",
  "e_stop",
  "teleop_takeover",
  "downstream_failure",
  "failsafe",
  "stall",
  "path_deviation",
  "low_battery",
  "manual",
];
export const STATUS_ICONS: Record<Status, IconName> = {
  STATUS_UNSPECIFIED: "none",
  STATUS_TRUSTED: "trusted",
  STATUS_NEEDS_REVIEW: "question",
  STATUS_UNATTRIBUTED: "none",
  STATUS_CONFIRMED: "confirmed",
  STATUS_EXCLUDED: "excluded",
};

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden>
      <path d={PATHS[name]} />
    </svg>
  );
}

export function KindTile({ incident }: { incident: Incident }) {
  const own = isGroupSave(incident) ? "manual" : incident.outcome?.kind;
  const name = KINDS.find((kind) => kind === own) ?? "warning";
  return (
    <span className="tile" data-kind={name}>
      <Icon name={name} />
    </span>
  );
}

/** A group save is in doubt of nothing, until a person says that something did fail. */
export function IncidentPill({ incident }: { incident: Incident }) {
  if (isGroupSave(incident) && !incident.reviews.length) return <span className="pill plain">No failure</span>;
  return <StatusPill status={incident.status} />;
}

export function StatusPill({ status }: { status: Status }) {
  return (
    <span className="pill" data-tone={status}>
      <Icon name={STATUS_ICONS[status]} />
      {capital(word(status))}
    </span>
  );
}
