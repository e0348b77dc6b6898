// What the panel says when it has nothing to show, or nowhere to send a verdict.
import React, { useState } from "react";
import { printable, shortId } from "../incidents/words";
import type { Session } from "../session";
import { useCell } from "./hooks";
import { Icon } from "./Icon";
import type { Attempt } from "./TopBar";

const USUAL = "ws://127.0.0.1:8766";

export function Connect({ session }: { session: Session }) {
  const [typed, setTyped] = useState(session.settings.address.get() || USUAL);
  const [wrong, setWrong] = useState<string>();
  const submit = (event: React.FormEvent) => {
    event.preventDefault();
    setWrong(session.settings.connect(typed));
  };
  return (
    <form className="connect" onSubmit={submit}>
      <input aria-label="Sidecar address" value={typed} spellCheck={false} onChange={(e) => setTyped(e.target.value)} />
      <button>
        <Icon name="plug" />
        Connect
      </button>
      {wrong && <p role="alert">{wrong}</p>}
    </form>
  );
}

export function Empty({ session }: { session: Session }) {
  const { state, isLive } = useCell(session.link);
  const source = useCell(session.source);
  const { blind } = useCell(session.health);
  const isHub = useCell(session.lists.robots.items).length > 0;
  let [title, body] = ["Loading incidents…", <></>];
  if (state === "connected" && source !== "clip") {
    title = "No incidents yet";
    body = isHub ? (
      <p>A failure appears here as soon as a robot sends it.</p>
    ) : isLive ? (
      <p>
        The sidecar is watching. A failure appears here as soon as a rule fires.
        {blind.length > 0 && ` It is blind to ${printable(blind.flatMap(({ names }) => names).join(", "))}.`}
      </p>
    ) : (
      <p>
        Failures appear here as they are found. Find some with <code>backtrail attribute RECORDING</code>, or try{" "}
        <code>backtrail demo</code>.
      </p>
    );
  } else if (source === "port" && state === "lost") {
    title = "The sidecar does not answer";
  } else if (source === "other" && state !== "connecting") {
    title = "Nothing from Backtrail is open";
    body = (
      <>
        <p>
          Open a clip from <code>backtrail clip</code>, or a connection to the viewer port that{" "}
          <code>backtrail serve</code> prints.
        </p>
        <p>To keep this source open, list a sidecar’s incidents beside it:</p>
        <Connect session={session} />
      </>
    );
  }
  return (
    <div className="empty">
      <Icon name="trail" />
      <h2>{title}</h2>
      {body}
    </div>
  );
}

export function Notices({ session, attempt }: { session: Session; attempt: Attempt }) {
  const { state, problem = "", isBridgeDown, isLive } = useCell(session.link);
  const playing = useCell(session.playing);
  const address = useCell(session.settings.address);
  const where = useCell(session.source) === "port" ? "" : ` at ${address}`;
  if (state === "lost") {
    return (
      <p className="notice" data-tone="error" role="alert">
        <Icon name="plug" />
        <span>
          <b>No connection to the sidecar{where}.</b> {printable(problem)}
        </span>
      </p>
    );
  }
  return (
    <>
      {isBridgeDown && !where && (
        <p className="notice" data-tone="STATUS_NEEDS_REVIEW">
          <Icon name="warning" />
          <span>The sidecar has lost the robot’s bridge, and sees no failures until it is back.</span>
        </p>
      )}
      {playing && (
        <p className="notice" data-tone="STATUS_CONFIRMED">
          <Icon name="play" />
          <span>The viewer shows the stored clip of {shortId(playing)}.</span>
          <button onClick={() => attempt(session.play({}))}>{isLive ? "Back to live" : "Stop"}</button>
        </p>
      )}
    </>
  );
}
