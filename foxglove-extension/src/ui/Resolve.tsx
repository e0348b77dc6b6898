import React, { useId, useState } from "react";
import { ENUMS, type FindSimilarResponse, type Incident } from "../contract/generated";
import { read } from "../contract/read";
import { capital, clock, printable } from "../incidents/words";
import { minute } from "../memory/figures";
import { classWord, requestOf, stateAfter, STATES, type Edits } from "../memory/resolution";
import type { Session } from "../session";
import { reasonOf } from "../sidecar/services";
import { MOST, Name } from "./Composer";
import { Resolved } from "./Resolved";
import type { Said } from "./TopBar";

const CLASSES = Object.values(ENUMS.FailureClass ?? {});

interface Props {
  session: Session;
  incident: Incident;
  similar?: FindSimilarResponse;
  isShown: boolean;
  say: (said: Said) => void;
}

/** What people found and did. Its draft is kept while another pane is shown. */
export function Resolve({ session, incident, similar, isShown, say }: Props) {
  const [edits, setEdits] = useState<Edits>({});
  const [isSending, setSending] = useState(false);
  const [problem, setProblem] = useState("");
  const others = useId();
  if (!isShown) return null;

  const { id, resolution, earlier_resolutions } = incident;
  const now = resolution ?? read("Resolution", {});
  const fixed_at = now.fixed_ns ? clock(now.fixed_ns, "short").slice(0, 16).replace(" ", "T") : "";
  const shown = { ...now, fixed_at, ...edits, state: stateAfter(resolution, edits) };
  const field = (name: keyof Edits) => ({
    value: shown[name],
    onChange: ({ target }: { target: { value: string } }) => setEdits({ ...edits, [name]: target.value }),
  });
  const hint = !classWord(shown.failure_class) && similar && classWord(similar.class_hint);
  const history = resolution ? [resolution, ...earlier_resolutions.toReversed()] : [];
  const send = async () => {
    setSending(true);
    setProblem("");
    try {
      await session.change("resolve", requestOf(id, resolution, edits, session.settings.reviewer.get()));
      setEdits((typed) => (typed === edits ? {} : typed));
      say({ text: "The resolution is stored." });
    } catch (error) {
      setProblem(reasonOf(error));
    }
    setSending(false);
  };
  const isIdle = isSending || !Object.keys(edits).length;

  return (
    <>
      <form
        className="resolve"
        aria-label="Resolve"
        onSubmit={(event) => {
          event.preventDefault();
          if (!isIdle) void send();
        }}
      >
        <label>
          State
          <select {...field("state")}>
            {[...STATES].map(([state, name]) => (
              <option key={state} value={state}>
                {name}
              </option>
            ))}
          </select>
        </label>
        <label>
          Failure class
          <select {...field("failure_class")}>
            {CLASSES.map((name) => (
              <option key={name} value={name}>
                {capital(classWord(name)) || "Not set"}
              </option>
            ))}
          </select>
        </label>
        {hint && (
          <p className="whole muted small">
            The class may be {hint}, by a guess from the outcome and the evidence.{" "}
            <button
              type="button"
              className="inline"
              onClick={() => setEdits({ ...edits, failure_class: similar.class_hint })}
            >
              Use it
            </button>
          </p>
        )}
        {shown.state === "RESOLUTION_STATE_DUPLICATE" && (
          <label className="whole">
            The incident that it repeats
            <input
              {...field("duplicate_of")}
              list={others}
              required
              placeholder="Its id"
              spellCheck={false}
              maxLength={MOST.name}
            />
            <datalist id={others}>
              {similar?.matches.map(
                ({ incident: it }) => it && <option key={it.id} value={it.id} label={printable(it.summary)} />,
              )}
            </datalist>
          </label>
        )}
        <label className="whole">
          Cause
          <textarea {...field("cause")} maxLength={MOST.text} placeholder="What was wrong?" />
        </label>
        <label className="whole">
          Fix
          <textarea {...field("fix")} maxLength={MOST.text} placeholder="What was done about it?" />
        </label>
        {shown.state === "RESOLUTION_STATE_RESOLVED" && (
          <>
            <label>
              First version with it
              <input {...field("fixed_in")} maxLength={MOST.name} placeholder="Optional" />
            </label>
            <label>
              On the robots since (UTC)
              <input {...field("fixed_at")} type="datetime-local" title="Empty for when it is first marked resolved" />
            </label>
          </>
        )}
        <label className="whole">
          Ticket
          <input
            {...field("ticket")}
            maxLength={MOST.ticket}
            placeholder="A link, or a name such as NAV-142"
            spellCheck={false}
          />
        </label>
        <div className="whole send">
          <Name session={session} />
          <button className="primary" aria-disabled={isIdle}>
            {isSending ? "Sending…" : "Store"}
          </button>
          {!isIdle && (
            <button type="button" className="quiet" onClick={() => setEdits({})}>
              Discard
            </button>
          )}
          {problem && <p role="alert">{printable(problem)}</p>}
        </div>
      </form>
      {history.length > 0 && (
        <section aria-label="History">
          <h3>History, newest first</h3>
          <ol className="cards">
            {history.map((each, index) => (
              <li key={index}>
                <p className="muted small">
                  {printable(each.author) || "Someone"}, {minute(each.written_ns)}
                </p>
                <Resolved resolution={each} />
              </li>
            ))}
          </ol>
        </section>
      )}
    </>
  );
}
