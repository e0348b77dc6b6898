import { useCallback, useEffect, useState, useSyncExternalStore } from "react";
import type { Cell } from "../cell";
import type { Incident, Series } from "../contract/generated";
import type { Session } from "../session";

export function useCell<T>(cell: Cell<T>): T {
  return useSyncExternalStore(cell.watch, cell.get);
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
    // The pause spares the sidecar while a held key runs down the list.
    const timer = setTimeout(() => {
      session.excerpt(incident).then(
        (excerpt) => show(excerpt?.series),
        () => show(),
      );
    }, 40);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
    // eslint-disable-next-line react-hooks/exhaustive-deps
  }, [session, incident.id, version, state, read]);
  return series;
}
