import React, { useState } from "react";
import type { Incident } from "../contract/generated";
import { isGroupSave } from "../fleet/clips";
import { count, isReported, kindWord, printable, size, when } from "../incidents/words";
import type { Session } from "../session";
import { Icon, IncidentPill, KindTile } from "./Icon";
import type { Attempt, Said } from "./TopBar";

// The browser must have begun the download before its address is dropped.
const DOWNLOAD_MS = 60_000;

interface Props {
  session: Session;
  incident: Incident;
  /** A connected sidecar has it. */
  isKnown: boolean;
  onPlay?: () => void;
  onCopy: () => void;
  say: (said: Said) => void;
  attempt: Attempt;
}

export function Head({ session, incident, isKnown, onPlay, onCopy, say, attempt }: Props) {
  const { id, outcome, identity, clip, pinned, repeats } = incident;
  const [isBundling, setBundling] = useState(false);
  const about = [
    when(incident),
    identity?.robot_id,
    identity?.site,
    identity?.policy_version,
    repeats && count(repeats, "repeat"),
  ];
  const source = isReported(incident)
    ? !outcome?.suggested && !isGroupSave(incident) && "(reported)"
    : outcome?.topic && `on ${outcome.topic}`;
  const pin = async () => {
    await session.change("pin", { id, unpin: pinned });
    say({ text: pinned ? "Unpinned. A sweep may remove it." : "Pinned. No sweep removes it or its clip." });
  };
  const bundle = async () => {
    if (isBundling) return;
    setBundling(true);
    const { data, contents } = await session.call("bundle", { ids: [id] }).finally(() => setBundling(false));
    const name = `backtrail-${id.slice(0, 10)}.zip`;
    download(name, data);
    say({ text: [`${name}, ${size(contents?.size_bytes ?? 0n)}.`, ...(contents?.notes ?? [])].join(" ") });
  };
  return (
    <header className="head">
      <KindTile incident={incident} />
      <div>
        <h2>
          <span>
            {kindWord(outcome?.kind)}{" "}
            <span className="muted">{printable([source, outcome?.key].filter(Boolean).join(" · "))}</span>
          </span>
          <IncidentPill incident={incident} />
          {outcome?.suggested && <span className="tag">suggested</span>}
        </h2>
        <p className="muted">{printable(about.filter(Boolean).join(" · "))}</p>
      </div>
      <div className="tools">
        {onPlay && isKnown && !clip?.pending && (
          <button onClick={onPlay} title="Play the stored clip in this viewer">
            <Icon name="play" />
            Play
          </button>
        )}
        {isKnown && (
          <>
            <button
              className="quiet"
              aria-pressed={pinned}
              onClick={() => attempt(pin())}
              title="Keep it and its clip from every sweep"
            >
              <Icon name="pin" />
              {pinned ? "Pinned" : "Pin"}
            </button>
            <button
              className="quiet"
              aria-disabled={isBundling}
              onClick={() => attempt(bundle())}
              title="One file for a colleague: the clip, report, config and evidence"
            >
              <Icon name="download" />
              {isBundling ? "Packing…" : "Bundle"}
            </button>
          </>
        )}
        <button className="quiet" onClick={onCopy} aria-label="Copy link" title="Copy a link to this moment (l)">
          <Icon name="link" />
          Link
        </button>
      </div>
    </header>
  );
}

function download(name: string, base64: string): void {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/zip" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}
