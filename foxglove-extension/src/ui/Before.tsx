import React from "react";
import type { FindSimilarResponse } from "../contract/generated";
import { printable } from "../incidents/words";
import { seen } from "../memory/figures";
import { Icon } from "./Icon";
import { IncidentLink } from "./IncidentLink";
import { Matches } from "./Matches";
import { Changed, PatternFacts, Standing } from "./Pattern";
import { Waiting } from "./Waiting";

/** Has this happened before, and what fixed it? */
export function Before({ answer, problem }: { answer?: FindSimilarResponse; problem?: string }) {
  if (!answer) return <Waiting problem={problem} />;
  const { matches, pattern, recurrence, changes } = answer;
  return (
    <>
      {recurrence?.returned && recurrence.fix && (
        <p className="finding" data-tone="error">
          <Icon name="again" />
          <span>
            <b>It is back after a fix.</b> This happened in spite of the fix of{" "}
            <IncidentLink id={recurrence.fix.incident_id} />.
          </span>
        </p>
      )}
      {pattern && (
        <section aria-label="Pattern" className="pattern">
          <h3>{recurrence ? seen(recurrence) : "Its pattern"}</h3>
          <p>
            <b>{printable(pattern.title)}</b> {!recurrence?.returned && <Standing pattern={pattern} />}
          </p>
          {pattern.incidents > 1 && <PatternFacts pattern={pattern} />}
        </section>
      )}
      {changes && (
        <section aria-label="Changes">
          <h3>Changed since the last good run</h3>
          <Changed changes={changes} />
        </section>
      )}
      <section aria-label="Similar incidents">
        <h3>Most like it</h3>
        {matches.length ? <Matches matches={matches} /> : <p className="muted">No other incident is like it.</p>}
      </section>
    </>
  );
}
