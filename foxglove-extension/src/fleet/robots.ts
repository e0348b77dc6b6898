// The wording follows sidecar/backtrail/cli/fleet.py, so that every surface says the same.
import type { Robot } from "../contract/generated";
import { duration, seconds } from "../incidents/words";
import { problemsOf } from "../sidecar/health";

export type State = "online" | "stopped" | "offline";

export const stateOf = ({ online, health }: Robot): State =>
  online ? "online" : health?.stopped ? "stopped" : "offline";

/** What the hub has noticed, then the robot's own, then its topics'. */
export const troubles = ({ problems, health }: Robot): string[] => [
  ...problems,
  ...(health?.problems ?? []),
  ...problemsOf(health?.topic_problems ?? []),
];

/** One that said it had stopped is not missing. */
export const needsAttention = (robot: Robot): boolean => stateOf(robot) === "offline" || troubles(robot).length > 0;

/** Those with a shared id, then those with problems, then the missing. Within each, amr-2 is before amr-10. */
export function worstFirst(robots: Robot[]): Robot[] {
  const names = new Intl.Collator("en", { numeric: true });
  return robots
    .map((robot) => ({ robot, weight: robot.machines > 1 ? 3 : troubles(robot).length ? 2 : +needsAttention(robot) }))
    .sort((a, b) => b.weight - a.weight || names.compare(a.robot.robot_id, b.robot.robot_id))
    .map(({ robot }) => robot);
}

export function fits(robot: Robot, search: string): boolean {
  const text = [robot.robot_id, robot.tenant_id, stateOf(robot), robot.health?.version, ...troubles(robot)].join("\n");
  const words = search.toLowerCase().split(/\s+/);
  return words.every((each) => text.toLowerCase().includes(each));
}

export function ago(ns: bigint, nowMs: number): string {
  const s = Math.floor(nowMs / 1000 - seconds(ns));
  if (s < 1) return "now";
  return `${s >= 2 * 86_400 ? `${Math.floor(s / 86_400).toLocaleString("en")} days` : duration(s)} ago`;
}
