import React from "react";
import type { Changes, Pattern } from "../contract/generated";
import { printable } from "../incidents/words";
import { change, figure, goodRun, listed, minute, place, standing } from "../memory/figures";
import { FactList } from "./FactList";
import { IncidentLink } from "./IncidentLink";
import { Resolved } from "./Resolved";

export function Standing({ pattern }: { pattern: Pattern }) {
  const [text, tone] = standing(pattern);
  return (
    <span className="pill plain" data-tone={tone}>
      {text}
    </span>
  );
}

export function PatternFacts({ pattern }: { pattern: Pattern }) {
  const { incidents, trusted, has_evidence, first_id, last_id, fix, returns } = pattern;
  const rows = {
    Failures: `${figure(incidents)}, ${has_evidence ? `${figure(trusted)} of them trusted or confirmed` : "grouped by their outcome alone"}`,
    Robots: listed(pattern.robots),
    Sites: listed(pattern.sites),
    Versions: listed(pattern.policy_versions),
    Where: pattern.places.map(place).join("; "),
    "Came back": returns ? `${figure(returns)} in spite of the fix` : "",
  };
  return (
    <FactList facts={rows}>
      <dt>First</dt>
      <dd>
        <IncidentLink id={first_id} /> {minute(pattern.first_ns)}
      </dd>
      {last_id !== first_id && (
        <>
          <dt>Latest</dt>
          <dd>
            <IncidentLink id={last_id} /> {minute(pattern.last_ns)}
          </dd>
        </>
      )}
      {fix && (
        <>
          <dt>Last fix</dt>
          <dd>
            <IncidentLink id={fix.incident_id} /> {minute(fix.fixed_ns)}
            <Resolved resolution={fix} />
          </dd>
        </>
      )}
    </FactList>
  );
}

export function Changed({ changes }: { changes: Changes }) {
  const hasAny = changes.changes.length > 0;
  return (
    <>
      <ul className="changes">
        {changes.changes.map(change).map(([name, before, after], index) => (
          <li key={index}>
            {printable(name)}: <span className="muted">{printable(before)} →</span> <b>{printable(after)}</b>
          </li>
        ))}
        {changes.more > 0 && <li className="muted">and {figure(changes.more)} more</li>}
        {!hasAny && <li>Nothing that was recorded changed.</li>}
      </ul>
      <p className="muted small">
        The last good run: {printable(goodRun(changes))}.{hasAny && " A change need not be the cause."}
      </p>
    </>
  );
}
