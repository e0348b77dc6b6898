import React, { useEffect } from "react";
import type { Incident } from "../contract/generated";
import { printable } from "../incidents/words";
import { isUnended } from "../replay/jobs";
import { trouble } from "../sidecar/health";
import type { Session } from "../session";
import { useCell } from "./hooks";
import { Icon } from "./Icon";
import type { View } from "./place";
import { KEY_HELP, useKeys } from "./keys";

export interface Said {
  text: string;
  isError?: boolean;
  /** Neither a fault nor a success. */
  isPlain?: boolean;
}

/** Runs an action, and tells the user if it fails. */
export type Attempt = (action: Promise<unknown>) => void;

const VIEWS = [
  ["incidents", "Incidents", "list"],
  ["robots", "Robots", "robot"],
  ["jobs", "Jobs", "jobs"],
  ["stats", "Stats", "chart"],
  ["ask", "Ask", "question"],
] as const;

interface Props {
  session: Session;
  view: View;
  onView: (view: View) => void;
  onBack?: () => void;
  onHelp: () => void;
  onSaved: (incident: Incident) => void;
  attempt: Attempt;
}

export function TopBar({ session, view, onView, onBack, onHelp, onSaved, attempt }: Props) {
  const { state, isLive } = useCell(session.link);
  const source = useCell(session.source);
  const address = useCell(session.settings.address);
  const canSave = isLive && source !== "clip";
  const save = () => attempt(session.change("save", {}).then((incident) => incident && onSaved(incident)));
  useKeys({ s: canSave && save });
  const jobs = useCell(session.lists.jobs.items);
  const isHub = useCell(session.lists.robots.items).length > 0;
  const views = VIEWS.filter(([each]) => each === view || (each === "jobs" ? jobs.length : each !== "robots" || isHub));
  const onPort = useCell(session.playing) ? "Playback" : isLive ? "Live" : isHub ? "Hub" : "Workspace";
  const connected = source === "port" ? onPort : `${isHub ? "Hub" : "Sidecar"} ${address && new URL(address).host}`;
  const words = { none: "No sidecar", connecting: "Connecting…", connected, lost: "Disconnected" }[state];
  const wrong = trouble(useCell(session.health));
  const hasSidecar = state === "connected" || view !== "incidents";
  return (
    <header className="top" data-crowded={views.length > 3}>
      {onBack && (
        <button className="quiet" onClick={onBack} aria-label="Back" title="Back (Esc)">
          <Icon name="back" />
        </button>
      )}
      {hasSidecar &&
        views.map(([each, name, icon]) => (
          <button
            key={each}
            className="quiet view"
            aria-label={name}
            title={name}
            aria-pressed={view === each}
            onClick={() => onView(each)}
          >
            <Icon name={icon} />
            <span>{name}</span>
            {each === "jobs" && jobs.some(isUnended) && <i className="busy" title="A job is under way" />}
          </button>
        ))}
      <button
        className="quiet health"
        disabled={!hasSidecar}
        aria-pressed={view === "status"}
        title="Detectors, alerts and disk"
        onClick={() => onView("status")}
      >
        <span className="state" data-state={state === "connected" && wrong ? "troubled" : state} role="status">
          {source === "clip" && "Clip · "}
          {words}
        </span>
        {state === "connected" && wrong && (
          <span className="tag" data-part="PART_ORIGIN">
            {wrong}
          </span>
        )}
      </button>
      {canSave && (
        <button className="view" onClick={save} aria-label="Save now" title="Save a clip around this moment (s)">
          <Icon name="manual" />
          <span>Save now</span>
        </button>
      )}
      <button className="quiet" onClick={onHelp} aria-label="Keys" title="Keys (?)">
        <Icon name="keys" />
      </button>
    </header>
  );
}

export function KeyHelp({ onClose }: { onClose: () => void }) {
  return (
    <dl className="help" aria-label="Keys" onClick={onClose}>
      {KEY_HELP.map(([keys, job]) => (
        <div key={keys}>
          <dt>{keys.split(" ").map((key) => (key === "…" ? key : <kbd key={key}>{key}</kbd>))}</dt>
          <dd>{job}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Toast({ said, onDone }: { said?: Said; onDone: (said: undefined) => void }) {
  useEffect(() => {
    const timer = setTimeout(() => onDone(undefined), said?.isError || said?.isPlain ? 10_000 : 3000);
    return () => clearTimeout(timer);
  }, [said, onDone]);
  return (
    <div className="toasts" aria-live="polite">
      {said && (
        <p className="toast" data-tone={said.isError ? "error" : "STATUS_TRUSTED"}>
          {!said.isPlain && <Icon name={said.isError ? "warning" : "confirmed"} />}
          {printable(said.text)}
        </p>
      )}
    </div>
  );
}
