import React, { useEffect, useMemo, useRef, useState } from "react";
import type { Incident } from "../contract/generated";
import { isGroupSave } from "../fleet/clips";
import { isSpotCheck } from "../incidents/filter";
import { count, isOutside, kindWord, printable, when } from "../incidents/words";
import { stateOf, stateWord } from "../memory/resolution";
import { canReplay, ofIncident } from "../replay/badges";
import type { Session } from "../session";
import { useSize } from "./hooks";
import { IncidentPill, KindTile } from "./Icon";
import { useReaches } from "./reaches";
import { TierBadge } from "./TierBadge";

// Pixels. Rows are all as high, so only those in sight need to exist. A tier's badge takes a line of its own.
const [PLAIN_ROW, BADGED_ROW] = [68, 88];
const SPARE_ROWS = 6;

interface Props {
  session: Session;
  incidents: Incident[];
  chosen?: Incident;
  onChoose: (incident: Incident) => void;
  onClear: () => void;
}

function cause(incident: Incident): string {
  const review = incident.reviews.at(-1);
  if (review?.topic) return `Cause: ${review.topic}`;
  if (review?.outside_software) return "Cause: outside the software";
  if (isGroupSave(incident)) return "Another robot of its group fired";
  if (isOutside(incident)) return "No decision explains it";
  return incident.bindings[0] ? `Lead: ${incident.bindings[0].topic}` : "No lead";
}

export function List({ session, incidents, chosen, onChoose, onClear }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [{ height }, measured] = useSize();
  const [topRow, setTopRow] = useState(0);
  const rows = Math.ceil(height / PLAIN_ROW) + 2 * SPARE_ROWS;
  const first = Math.max(0, Math.min(topRow - SPARE_ROWS, incidents.length - rows));
  const inSight = incidents.slice(first, first + rows);
  const reaches = useReaches(session, inSight);
  const hasProofs = useMemo(() => incidents.some(({ proof }) => proof), [incidents]);
  const row = hasProofs || [...reaches.values()].some(canReplay) ? BADGED_ROW : PLAIN_ROW;
  useEffect(() => {
    const element = scroller.current;
    const y = incidents.findIndex((incident) => incident.id === chosen?.id) * row;
    if (element && y >= 0) element.scrollTop = Math.min(y, Math.max(element.scrollTop, y + row - element.clientHeight));
    // Only a new choice scrolls. News must not move the list under the pointer.
    // eslint-disable-next-line react-hooks/exhaustive-deps
  }, [chosen?.id, row]);

  return (
    <div className="list" ref={measured}>
      {!incidents.length && (
        <div className="empty">
          <p>No incident fits.</p>
          <button onClick={onClear}>Show all</button>
        </div>
      )}
      <div
        ref={scroller}
        hidden={!incidents.length}
        role="listbox"
        aria-label="Incidents"
        aria-activedescendant={chosen && `backtrail-${chosen.id}`}
        tabIndex={0}
        onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / row))}
      >
        <div style={{ height: incidents.length * row, paddingTop: first * row }}>
          {inSight.map((incident, index) => (
            <div
              key={incident.id}
              id={`backtrail-${incident.id}`}
              className="row"
              style={{ height: row }}
              role="option"
              aria-selected={incident.id === chosen?.id}
              aria-posinset={first + index + 1}
              aria-setsize={incidents.length}
              onClick={() => onChoose(incident)}
            >
              <KindTile incident={incident} />
              <div>
                <p>
                  <b className="cut">
                    {kindWord(incident.outcome?.kind)}{" "}
                    {incident.linked.length > 0 && (
                      <span className="muted" title={count(incident.linked.length, "linked incident")}>
                        +{incident.linked.length}{" "}
                      </span>
                    )}
                    <span className="muted">{printable(incident.outcome?.key ?? "")}</span>
                  </b>
                  <IncidentPill incident={incident} />
                </p>
                <p>
                  <span className="cut">{printable(cause(incident))}</span>
                  {isSpotCheck(incident) && <span className="tag">spot check</span>}
                  {incident.outcome?.suggested && <span className="tag">suggested</span>}
                  {stateOf(incident.resolution) !== "RESOLUTION_STATE_OPEN" && (
                    <span className="tag">{stateWord(incident.resolution).toLowerCase()}</span>
                  )}
                </p>
                <p>
                  <TierBadge badge={ofIncident(incident, reaches.get(incident.id))} />
                </p>
                <p className="muted small">
                  <span>{when(incident, "short")}</span>
                  <span className="cut">{printable(incident.identity?.robot_id ?? "")}</span>
                </p>
              </div>
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
