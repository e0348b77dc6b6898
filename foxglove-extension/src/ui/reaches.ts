import { useEffect, useRef, useState } from "react";
import type { Incident, Reach } from "../contract/generated";
import type { Session } from "../session";
import { useCell, useTick } from "./hooks";

// An adapter or a recording can change with no incident changing, so an answer is good only this long.
export const FRESH_MS = 30_000;
const PAUSE_MS = 250;

/** What the sidecar's resolver says of the rows in sight. The feed does not carry it. */
export function useReaches(session: Session, inSight: Incident[]): ReadonlyMap<string, Reach> {
  const [reaches, setReaches] = useState<ReadonlyMap<string, Reach>>(new Map());
  const askedMs = useRef(new Map<string, number>());
  const isConnected = useCell(session.link).state === "connected";
  const unknown = useCell(session.unknown);
  const ids = inSight.flatMap(({ id, proof }) => (proof || unknown.includes(id) ? [] : id)).join();
  const tick = useTick(FRESH_MS);
  useEffect(() => {
    if (!isConnected || !ids) return;
    const [run, asked] = [new AbortController(), askedMs.current];
    const isFresh = (key: string) => Date.now() - (asked.get(key) ?? 0) < FRESH_MS / 2;
    // One at a time, so that a person's own call waits for at most one.
    const askEach = async () => {
      for (const id of ids.split(",")) {
        if (run.signal.aborted || isFresh("no adapter")) return;
        if (isFresh(id)) continue;
        const reach = (await session.call("get_incident", { id })).incident?.reach;
        asked.set(reach ? id : "no adapter", Date.now());
        setReaches((old) => (reach ? new Map(old).set(id, reach) : old.size ? new Map() : old));
      }
    };
    const timer = setTimeout(() => void askEach().catch(() => undefined), PAUSE_MS);
    return () => {
      run.abort();
      clearTimeout(timer);
    };
  }, [session, ids, isConnected, tick]);
  return reaches;
}
