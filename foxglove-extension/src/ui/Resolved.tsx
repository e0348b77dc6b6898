import React from "react";
import type { Resolution } from "../contract/generated";
import { printable } from "../incidents/words";
import { classWord, stateOf, stateWord, ticketUrl } from "../memory/resolution";
import { IncidentLink } from "./IncidentLink";

/** How something was resolved, in a few lines. */
export function Resolved({ resolution }: { resolution: Resolution }) {
  const { cause, fix, ticket, failure_class, fixed_in, duplicate_of } = resolution;
  const href = ticketUrl(ticket);
  return (
    <div
      className="resolved"
      data-tone={stateOf(resolution) === "RESOLUTION_STATE_RESOLVED" ? "STATUS_TRUSTED" : "plain"}
    >
      <p>
        <b>{stateWord(resolution)}</b>
        {fixed_in && ` in ${printable(fixed_in)}`}
        {duplicate_of && (
          <>
            {" "}
            of <IncidentLink id={duplicate_of} />
          </>
        )}
        {classWord(failure_class) && ` · ${classWord(failure_class)}`}
        {ticket && " · "}
        {href ? (
          <a href={href} target="_blank" rel="noopener noreferrer">
            {href}
          </a>
        ) : (
          printable(ticket)
        )}
      </p>
      {cause && (
        <p className="prose">
          <span className="muted">Cause:</span> {printable(cause)}
        </p>
      )}
      {fix && (
        <p className="prose">
          <span className="muted">Fix:</span> {printable(fix)}
        </p>
      )}
    </div>
  );
}
