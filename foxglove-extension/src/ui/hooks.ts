import { useCallback, useEffect, useRef, useState, useSyncExternalStore } from "react";
import type { Cell } from "../cell";
import type { Incident, Series } from "../contract/generated";
import { toJson } from "../contract/read";
import type { Session } from "../session";
import { reasonOf, type Request, type Response, type Service } from "../sidecar/services";

// The pause spares the sidecar while a held key runs down the list.
const PAUSE_MS = 40;
const DEAR_PAUSE_MS = 400;
// From one answer to asking the same again, however fast incidents arrive.
const AGAIN_MS = 1000;

export function useCell<T>(cell: Cell<T>): T {
  return useSyncExternalStore(cell.watch, cell.get);
}

/** The time in milliseconds, anew after each period. */
export function useTick(periodMs: number): number {
  const [now, setNow] = useState(() => Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), periodMs);
    return () => clearInterval(timer);
  }, [periodMs]);
  return now;
}

/** An element's size, and the ref to give it. */
export function useSize(): [{ width: number; height: number }, (element: HTMLElement | null) => void] {
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [observer] = useState(() => new ResizeObserver(([entry]) => entry && setSize(entry.contentRect)));
  const ref = useCallback(
    (element: HTMLElement | null) => (element ? observer.observe(element) : observer.disconnect()),
    [observer],
  );
  return [size, ref];
}

/**
 * A service's answer, asked for again when `version` changes. With no request, the last answer stays. A live one is
 * also asked for when the incidents change, and a dear one waits for what else the page needs.
 */
export function useAnswer<S extends Service>(
  session: Session,
  service: S,
  request: Request<S> | false,
  version?: unknown,
  pace: "live" | "steady" | "dear" = "live",
): { answer?: Response<S>; problem?: string; isStale: boolean } {
  const key = request && JSON.stringify(toJson(request));
  const isConnected = useCell(session.link).state === "connected";
  const incidents = useCell(session.incidents);
  const news = pace === "live" && incidents;
  const [got, setGot] = useState<{ key: string; answer?: Response<S>; problem?: string }>();
  const last = useRef<{ key: string; rested: Promise<unknown> }>();
  useEffect(() => {
    if (!key || !isConnected) return;
    let isWanted = true;
    const rest = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
    void (last.current?.key === key ? last.current.rested : rest(pace === "dear" ? DEAR_PAUSE_MS : PAUSE_MS)).then(
      () => {
        if (!isWanted) return;
        const asked = session.call(service, request).then(
          (answer) => setGot({ key, answer }),
          (error: unknown) => setGot((old) => ({ ...(old?.key === key && old), key, problem: reasonOf(error) })),
        );
        last.current = { key, rested: asked.then(() => rest(AGAIN_MS)) };
      },
    );
    return () => void (isWanted = false);
    // eslint-disable-next-line react-hooks/exhaustive-deps
  }, [session, service, key, isConnected, news, version]);
  return { answer: got?.answer, problem: got?.problem, isStale: !!key && got?.key !== key };
}

/** The numbers in an incident's window. They are undefined while they load. */
export function useSeries(session: Session, incident: Incident): Series[] | undefined {
  const [series, setSeries] = useState<Series[]>();
  const { state } = useCell(session.link);
  const read = useCell(session.excerptsRead);
  // A rerun or a finished clip changes the excerpt. A review does not.
  const version = [incident.baseline?.id, incident.origin?.config_id, incident.clip?.pending].join();
  useEffect(() => {
    let isWanted = true;
    const show = (found?: Series[]) => isWanted && setSeries((old) => found ?? old ?? []);
    const timer = setTimeout(() => {
      session.excerpt(incident).then(
        (excerpt) => show(excerpt?.series),
        () => show(),
      );
    }, PAUSE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
    // eslint-disable-next-line react-hooks/exhaustive-deps
  }, [session, incident.id, version, state, read]);
  return series;
}
