import React, { useEffect, useRef, useState } from "react";
import type { AskResponse } from "../contract/generated";
import { printable } from "../incidents/words";
import { awaited, piecesOf } from "../memory/answer";
import type { Session } from "../session";
import { reasonOf } from "../sidecar/services";
import { MOST } from "./Composer";
import { IncidentLink } from "./IncidentLink";
import { Matches } from "./Matches";
import { Waiting } from "./Waiting";

export function Ask({ session, isShown }: { session: Session; isShown: boolean }) {
  const [typed, setTyped] = useState("");
  const [asked, setAsked] = useState<{ response?: AskResponse; problem?: string }>();
  const wanted = useRef<AbortController>();
  useEffect(() => () => wanted.current?.abort(), []);
  if (!isShown) return null;

  const isWaiting = !!asked && !asked.response && !asked.problem;
  const submit = (event: React.FormEvent) => {
    event.preventDefault();
    if (isWaiting) return;
    const { signal } = (wanted.current = new AbortController());
    setAsked({});
    awaited(
      () => session.call("ask", { question: typed.trim() }),
      () => !signal.aborted,
    ).then(
      (response) => response && setAsked({ response }),
      (error: unknown) => !signal.aborted && setAsked({ problem: reasonOf(error) }),
    );
  };
  const giveUp = () => {
    wanted.current?.abort();
    setAsked(undefined);
  };
  return (
    <div className="page sheet" aria-busy={isWaiting}>
      <form className="connect" onSubmit={submit}>
        <input
          aria-label="Question"
          placeholder="Why does it keep stalling, and what fixed it?"
          autoFocus
          required
          pattern=".*\S.*"
          maxLength={MOST.question}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <button className="primary" aria-disabled={isWaiting}>
          Send
        </button>
        {isWaiting && (
          <button type="button" className="quiet" onClick={giveUp}>
            Cancel
          </button>
        )}
      </form>
      {!asked && (
        <p className="muted">
          Ask about the history in plain English. If the sidecar has a model, that is sent your question and incidents
          in words, never a recording. If not, the best matches are listed and nothing is sent.
        </p>
      )}
      {asked && (asked.response ? <Answer response={asked.response} /> : <Waiting problem={asked.problem} />)}
    </div>
  );
}

function Answer({ response }: { response: AskResponse }) {
  const { notes, matches, cited, model } = response;
  const pieces = piecesOf(response);
  const isCited = (id = "") => pieces.length > 0 && cited.includes(id);
  const groups = {
    "Cited incidents": matches.filter(({ incident }) => isCited(incident?.id)),
    [pieces.length ? "Other matches" : "Best matches"]: matches.filter(({ incident }) => !isCited(incident?.id)),
  };
  return (
    <>
      {pieces.length > 0 && (
        <section className="answer" aria-label="Answer">
          <p className="prose">
            {pieces.map(({ text, id }, index) =>
              id ? (
                <IncidentLink key={index} id={id}>
                  {text}
                </IncidentLink>
              ) : (
                printable(text)
              ),
            )}
          </p>
          <p className="muted small">
            Worded by {printable(model)}. What it cites exists; whether that bears it out is not checked.
          </p>
        </section>
      )}
      {notes.map((note, index) => (
        <p key={index} className={response.grounding === "GROUNDING_NO_MODEL" ? "muted" : "doubt"}>
          {printable(note)}
        </p>
      ))}
      {Object.entries(groups).map(
        ([name, some]) =>
          some.length > 0 && (
            <section key={name} aria-label={name}>
              <h3>{name}</h3>
              <Matches matches={some} />
            </section>
          ),
      )}
      {!matches.length && !pieces.length && <p>No incident matches these words.</p>}
    </>
  );
}
