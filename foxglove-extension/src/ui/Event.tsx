import React from "react";
import type { Incident, LinkedIncident } from "../contract/generated";
import { isUnavailable, whereItIs } from "../fleet/clips";
import { outcomeNs } from "../incidents/feed";
import { kindWord, offset, printable, seconds } from "../incidents/words";
import { Icon } from "./Icon";
import { IncidentLink } from "./IncidentLink";

const FIRST = 3;

/** The event in one line, what else it tripped, and the same at length. */
export function Event({ incident, account, told }: { incident: Incident; account?: string; told: Incident }) {
  const { clip } = told;
  const { summary, linked, linked_to } = incident;
  // Only an answer about this one incident tells of a file that was deleted by hand.
  const isGone = clip && (clip.removed || clip.missing.length > (incident.clip?.missing.length ?? 0));
  const list = (some: LinkedIncident[]) => (
    <ol className="linked">
      {some.map(({ id, outcome, possible_cause }) => (
        <li key={id}>
          <time>{offset(seconds((outcome?.time_ns ?? 0n) - outcomeNs(incident)))}</time>
          <span>
            <IncidentLink id={id}>{kindWord(outcome?.kind)}</IncidentLink>{" "}
            {printable(
              [
                outcome?.topic && `on ${outcome.topic}`,
                outcome?.key,
                possible_cause && `possible cause: ${possible_cause}`,
              ]
                .filter(Boolean)
                .join(" · "),
            )}
          </span>
        </li>
      ))}
    </ol>
  );
  return (
    <section className="event" aria-label="Summary">
      {summary && <p className="summary">{printable(summary)}</p>}
      {linked.length > 0 && list(linked.slice(0, FIRST))}
      {linked.length > FIRST && (
        <details>
          <summary>{linked.length - FIRST} more in this event</summary>
          {list(linked.slice(FIRST))}
        </details>
      )}
      {linked_to && (
        <p className="muted">
          Part of an event that began with <IncidentLink id={linked_to} />, which has its history and resolution.
          Excluding this one, or confirming another cause, takes it out.
        </p>
      )}
      {isUnavailable(told) && (
        <p className="away">
          <Icon name="robot" />
          <span>
            <b>Its clip is unavailable.</b> {printable(whereItIs(told))} The leads and numbers are here.
          </span>
        </p>
      )}
      {isGone && !isUnavailable(told) && (
        <p className="muted">{printable(clip.missing.at(-1) ?? "")} The leads and numbers are kept without the clip.</p>
      )}
      {account && (
        <details>
          <summary>The account in full</summary>
          <p>{printable(account)}</p>
        </details>
      )}
    </section>
  );
}
