import React, { useEffect } from "react";
import type { Incident } from "../contract/generated";
import { printable } from "../incidents/words";
import type { Session } from "../session";
import { useCell } from "./hooks";
import { Icon } from "./Icon";
import { KEY_HELP, useKeys } from "./keys";

export interface Said {
  text: string;
  isError?: boolean;
}

/** Runs an action, and tells the user if it fails. */
export type Attempt = (action: Promise<unknown>) => void;

interface Props {
  session: Session;
  onBack?: () => void;
  onHelp: () => void;
  onSaved: (incident: Incident) => void;
  attempt: Attempt;
}

export function TopBar({ session, onBack, onHelp, onSaved, attempt }: Props) {
  const { state, isLive } = useCell(session.link);
  const source = useCell(session.source);
  const address = useCell(session.settings.address);
  const canSave = isLive && source !== "clip";
  const save = () => attempt(session.change("save", {}).then((incident) => incident && onSaved(incident)));
  useKeys({ s: canSave && save });
  const onPort = useCell(session.playing) ? "Playback" : isLive ? "Live" : "Workspace";
  const connected = source === "port" ? onPort : `Sidecar ${address && new URL(address).host}`;
  const words = { none: "No sidecar", connecting: "Connecting…", connected, lost: "Disconnected" }[state];
  return (
    <header className="top">
      {onBack && (
        <button className="quiet" onClick={onBack}>
          <Icon name="back" />
          Incidents
        </button>
      )}
      <span className="state" data-state={state} role="status">
        {source === "clip" && "Clip · "}
        {words}
      </span>
      {canSave && (
        <button onClick={save} title="Save a clip around this moment (s)">
          <Icon name="manual" />
          Save now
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
    const timer = setTimeout(() => onDone(undefined), said?.isError ? 10_000 : 3000);
    return () => clearTimeout(timer);
  }, [said, onDone]);
  return (
    <div className="toasts" aria-live="polite">
      {said && (
        <p className="toast" data-tone={said.isError ? "error" : "STATUS_TRUSTED"}>
          <Icon name={said.isError ? "warning" : "confirmed"} />
          {printable(said.text)}
        </p>
      )}
    </div>
  );
}
