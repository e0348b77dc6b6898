// What the viewer has open, and reading Backtrail's topics from a clip.
import type { Immutable, MessageEvent, PanelExtensionContext, Time, Topic } from "@foxglove/extension";

export const UPDATES = "/backtrail/updates";
export const INCIDENTS = "/backtrail/incidents";
export const EXCERPTS = "/backtrail/excerpts";

/** The viewer port, a clip, or anything else: a plain recording, a robot's own bridge, or nothing. */
export type Source = "port" | "clip" | "other";

export const nsOf = ({ sec, nsec }: Time): bigint => BigInt(sec) * 1_000_000_000n + BigInt(nsec);
export const timeOf = (ns: bigint): Time => ({ sec: Number(ns / 1_000_000_000n), nsec: Number(ns % 1_000_000_000n) });

export function sourceOf(context: PanelExtensionContext, topics: Immutable<Topic[]>): Source {
  const has = (name: string) => topics.some((topic) => topic.name === name);
  if (context.callService && has(UPDATES)) return "port";
  return has(INCIDENTS) ? "clip" : "other";
}

/** Every message of a topic, wherever the playhead is. Returns what stops the reading. */
export function readWhole(
  context: PanelExtensionContext,
  topic: string,
  take: (events: Immutable<MessageEvent[]>) => void,
): (() => void) | undefined {
  // Lichtblick has another name for it.
  const viewer = context as typeof context & { unstable_subscribeMessageRange?: typeof context.subscribeMessageRange };
  return (viewer.subscribeMessageRange ?? viewer.unstable_subscribeMessageRange)?.({
    topic,
    onNewRangeIterator: async (batches) => {
      for await (const events of batches) take(events);
    },
  });
}
