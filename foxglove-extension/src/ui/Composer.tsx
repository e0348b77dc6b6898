import React, { useId, useState } from "react";
import { offset, printable, span } from "../incidents/words";
import type { Session } from "../session";
import { reasonOf } from "../sidecar/services";
import { useCell } from "./hooks";
import { decisionTopics, type Draft, type Scene, type Span } from "./scene";
import type { Said } from "./TopBar";

// The sidecar's own limits, so that it need not refuse.
export const MOST = { text: 10_000, question: 2000, ticket: 2000, topic: 1000, name: 200, seconds: 7 * 86_400 };

interface Props {
  session: Session;
  scene: Scene;
  draft: Draft;
  onDraft: (draft?: Draft) => void;
  say: (said: Said) => void;
}

function wording({ incident, axis }: Scene, draft: Draft): [heading: string, button: string] {
  switch (draft.kind) {
    case "lead":
      return [
        `Lead ${draft.rank} is the cause: ${printable(draft.span.topic)}, ${span(incident, draft.span)}`,
        "Confirm",
      ];
    case "other":
      return ["Name the cause, or drag across its lane in the timeline", "Confirm"];
    case "outside":
      return ["The failure is real, and its cause lies outside the software", "Confirm"];
    case "exclude":
      return ["Exclude this incident", "Exclude"];
    case "note":
      return [`Note at ${offset(axis.offset(draft.ns))}`, "Add note"];
  }
}

/** A verdict is kept for ever, so it is read back before it is sent. */
export function Composer({ session, scene, draft, onDraft, say }: Props) {
  const name = useCell(session.settings.reviewer);
  const [text, setText] = useState("");
  const [isSending, setSending] = useState(false);
  const [problem, setProblem] = useState("");
  const [heading, button] = wording(scene, draft);
  const isNote = draft.kind === "note";

  const send = async () => {
    const incident_id = scene.incident.id;
    if (isNote) return session.change("note", { note: { incident_id, time_ns: draft.ns, text, author: name } });
    const { topic, time_ns, end_ns }: Partial<Span> = "span" in draft ? draft.span : {};
    const verdict = draft.kind === "exclude" ? "STATUS_EXCLUDED" : "STATUS_CONFIRMED";
    const cause = { topic, time_ns, end_ns, outside_software: draft.kind === "outside" };
    return session.change("review", { review: { incident_id, verdict, ...cause, reviewer: name, note: text } });
  };
  const submit = (event: React.FormEvent) => {
    event.preventDefault();
    if (isSending) return;
    setSending(true);
    setProblem("");
    send().then(
      () => {
        say({ text: isNote ? "The note is stored." : "The verdict is stored." });
        onDraft();
      },
      (error: unknown) => {
        setProblem(reasonOf(error));
        setSending(false);
      },
    );
  };

  return (
    <form
      className="dock composer"
      aria-label={isNote ? "Note" : "Verdict"}
      onSubmit={submit}
      onKeyDown={(event) => event.key === "Escape" && onDraft()}
    >
      <b>{heading}</b>
      {draft.kind === "other" && (
        <SpanFields scene={scene} span={draft.span} onChange={(span) => onDraft({ kind: "other", span })} />
      )}
      <input
        className="text"
        aria-label={isNote ? "Text" : "Why"}
        placeholder={isNote ? "What do you see?" : "Why? (optional)"}
        autoFocus={draft.kind !== "other"}
        required={isNote}
        pattern={isNote ? ".*\\S.*" : undefined}
        maxLength={MOST.text}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <Name session={session} />
      <button className="primary" aria-disabled={isSending}>
        {isSending ? "Sending…" : button}
      </button>
      <button type="button" className="quiet" onClick={() => onDraft()}>
        Cancel
      </button>
      {problem && <p role="alert">{printable(problem)}</p>}
    </form>
  );
}

export function Name({ session }: { session: Session }) {
  const name = useCell(session.settings.reviewer);
  return (
    <input
      className="who"
      aria-label="Your name"
      placeholder="Your name"
      required
      pattern=".*\S.*"
      maxLength={MOST.name}
      value={name}
      onChange={(event) => session.settings.sign(event.target.value)}
    />
  );
}

function SpanFields({ scene, span, onChange }: { scene: Scene; span: Span; onChange: (span: Span) => void }) {
  const topics = useId();
  const { axis } = scene;
  // What is being typed, such as "1.", must not be rewritten from its value.
  const [typed, setTyped] = useState<{ end: string; text: string; ns: bigint }>();
  const before = (ns: bigint) => Number((-axis.offset(ns)).toFixed(3));
  const field = (end: "time_ns" | "end_ns", label: string, most: number) => (
    <input
      type="number"
      aria-label={label}
      required
      min={0}
      max={most}
      step="any"
      value={typed?.end === end && typed.ns === span[end] ? typed.text : before(span[end])}
      onChange={({ target }) => {
        const ns = axis.time(-Math.min(Math.max(Number(target.value), 0), MOST.seconds));
        setTyped({ end, text: target.value, ns });
        onChange({ ...span, [end]: ns });
      }}
    />
  );
  return (
    <div className="fields">
      <input
        aria-label="Topic"
        placeholder="/topic"
        list={topics}
        autoFocus
        required
        pattern=".*\S.*"
        maxLength={MOST.topic}
        value={span.topic}
        onChange={(event) => onChange({ ...span, topic: event.target.value })}
      />
      <datalist id={topics}>
        {decisionTopics(scene).map((topic) => (
          <option key={topic} value={topic} />
        ))}
      </datalist>
      from {field("time_ns", "From, in seconds before the outcome", MOST.seconds)} to{" "}
      {field("end_ns", "To, in seconds before the outcome", before(span.time_ns))} s before the outcome
    </div>
  );
}
