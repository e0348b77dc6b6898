// The wording follows sidecar/backtrail/fleet/timeline.py, so that every surface says the same.
import type { GroupMember, Incident } from "../contract/generated";
import { seconds } from "../incidents/words";

const LATE_S = 5;

/** Another robot of its group fired, so it is no failure of its own. */
export const isGroupSave = ({ outcome }: Incident): boolean => outcome?.kind === "group_save";

/** A hub has the incident, and cannot open its clip. */
export function isUnavailable({ sender, clip, upload }: Incident): boolean {
  return !!sender && !clip?.path && (!upload?.location || !!upload.problem);
}

/** The hub adds that to the end of what the clip is missing, and after it why an uploaded copy did not open. */
export function whereItIs({ sender, clip, upload }: Incident): string {
  const said = clip?.missing.slice(upload?.problem ? -2 : -1).join(" ") ?? "";
  return said.includes(sender) ? said : `${said} It came from ${sender}.`.trim();
}

/** How a robot's clip lies on the timeline, which is the clock of the robot that fired. */
export function placed(part: GroupMember, fired: GroupMember): string {
  const ahead = seconds(part.time_ns - fired.time_ns);
  const offset = Math.abs(ahead).toLocaleString("en", { minimumFractionDigits: 3 });
  // Rounded up, so that it never claims more than was measured.
  const doubtMs = ((part.uncertainty_ns + fired.uncertainty_ns + 999_999n) / 1_000_000n).toLocaleString("en");
  const clock =
    part === fired
      ? "It fired, and the timeline is its clock."
      : `Its clock was ${offset} s ${ahead < 0 ? "behind" : "ahead of"} ${fired.robot_id}'s, ± ${doubtMs} ms.`;
  const rate =
    part.clock_rate != undefined &&
    `It ran at ${Number(part.clock_rate.toPrecision(6))} times the wall's speed, so the offset holds only at the firing.`;
  const late = seconds(part.heard_after_ns);
  return [
    ...(part.incident_id ? [clock, rate] : []),
    late > LATE_S && `It heard ${Math.round(late).toLocaleString("en")} s late.`,
    part.problem && `It has no clip here. ${part.problem}`,
  ]
    .filter(Boolean)
    .join(" ");
}
