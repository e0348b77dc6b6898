import React from "react";
import { isGroupSave } from "../fleet/clips";
import { outcomeNs } from "../incidents/feed";
import { isOutside } from "../incidents/words";
import type { Session } from "../session";
import { Composer } from "./Composer";
import { Connect } from "./Connection";
import { useCell } from "./hooks";
import { Icon } from "./Icon";
import { useKeys } from "./keys";
import { decisionTopics, type Draft, type Scene } from "./scene";
import type { Said } from "./TopBar";

interface Props {
  session: Session;
  scene: Scene;
  rank: number;
  draft?: Draft;
  moment: () => bigint;
  onDraft: (draft?: Draft) => void;
  say: (said: Said) => void;
}

/** The verdicts, or what it takes to give one. */
export function Dock({ session, scene, rank, draft, moment, onDraft, say }: Props) {
  const { incident } = scene;
  const { state } = useCell(session.link);
  const isOnPort = useCell(session.source) === "port";
  const isUnknown = useCell(session.unknown).includes(incident.id);
  const lead = incident.bindings[rank - 1];
  const actions = {
    c: lead && (() => onDraft({ kind: "lead", rank, span: lead })),
    a: () => {
      const ns = moment() < outcomeNs(incident) ? moment() : outcomeNs(incident);
      onDraft({ kind: "other", span: { topic: decisionTopics(scene)[0] ?? "", time_ns: ns, end_ns: ns } });
    },
    o: () => onDraft({ kind: "outside" }),
    x: () => onDraft({ kind: "exclude" }),
    n: () => onDraft({ kind: "note", ns: moment() }),
  };
  const isCleared = lead?.repair?.effect === "REPAIR_EFFECT_STILL_FAILS";
  // Only an incident that still waits for a verdict has one to suggest.
  const likely = !incident.reviews.length && !isGroupSave(incident) && (isOutside(incident) ? "o" : !isCleared && "c");
  const canReview = state === "connected" && !isUnknown;
  useKeys(canReview ? { ...actions, Escape: draft && (() => onDraft()) } : {});

  // A draft outlasts a lost connection, so that nothing typed is lost.
  if (draft)
    return <Composer key={draft.kind} session={session} scene={scene} draft={draft} onDraft={onDraft} say={say} />;
  if (canReview) {
    return (
      <footer className="dock">
        {actions.c && (
          <button className={likely === "c" ? "primary" : undefined} onClick={actions.c} aria-keyshortcuts="c">
            <Icon name="confirmed" />
            Confirm lead {rank}
          </button>
        )}
        <button onClick={actions.a} title="Or drag across a lane of the timeline (a)">
          Name another
        </button>
        <button
          className={likely === "o" ? "primary" : undefined}
          onClick={actions.o}
          title="The failure is real, and no decision caused it (o)"
        >
          Outside the software
        </button>
        <button onClick={actions.x} title="It is no real failure: a test, or a false alarm (x)">
          Exclude
        </button>
        <button className="last" onClick={actions.n} title="A note at the playhead (n)">
          <Icon name="note" />
          Note
        </button>
      </footer>
    );
  }
  if (state === "connecting" || isOnPort) {
    return <footer className="dock muted">Verdicts and notes wait for the connection.</footer>;
  }
  return (
    <footer className="dock">
      <p className="how">
        {isUnknown && state === "connected" ? (
          <>
            This sidecar does not have the incident. Connect to the one that does, or add it there with{" "}
            <code>backtrail attribute CLIP</code>.
          </>
        ) : (
          <>
            Verdicts, similar incidents, resolutions, stats and questions need a sidecar: run{" "}
            <code>backtrail serve</code>.
          </>
        )}
      </p>
      <Connect session={session} />
    </footer>
  );
}
