import React from "react";
import type { Incident, Recurrence } from "../contract/generated";
import { figure } from "../memory/figures";
import { stateWord } from "../memory/resolution";
import { useKeys } from "./keys";
import type { Pane } from "./place";

interface Props {
  pane: Pane;
  onPane: (pane: Pane) => void;
  incident: Incident;
  recurrence?: Recurrence;
}

/** The three sides of an incident. Each tab tells the gist of its own, so that nobody has to open it to know. */
export function Panes({ pane, onPane, incident, recurrence }: Props) {
  useKeys({ e: () => onPane("evidence"), b: () => onPane("before"), f: () => onPane("resolution") });
  const tab = (each: Pane, name: string, beside?: React.ReactNode) => (
    <button role="tab" aria-selected={pane === each} onClick={() => onPane(each)}>
      {name} {beside}
    </button>
  );
  const times = !!recurrence?.earlier && <span className="tag">{figure(recurrence.earlier)}×</span>;
  const back = (
    <span className="tag" data-part="outcome">
      back after a fix
    </span>
  );
  return (
    <div className="panes" role="tablist">
      {tab("evidence", "Evidence")}
      {tab("before", "Happened before?", recurrence?.returned ? back : times)}
      {tab("resolution", "Resolution", <span className="tag">{stateWord(incident.resolution).toLowerCase()}</span>)}
    </div>
  );
}
