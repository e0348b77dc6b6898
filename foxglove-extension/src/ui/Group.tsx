import React from "react";
import type { GroupMember } from "../contract/generated";
import { placed } from "../fleet/clips";
import { printable, shortId } from "../incidents/words";
import { IncidentLink } from "./IncidentLink";

/** The robots that saved this moment. A robot knows only its own part, which says nothing without the others. */
export function Group({ id, members }: { id: string; members: GroupMember[] }) {
  const [fired] = members;
  if (!fired || members.length < 2) return null;
  return (
    <section className="group" aria-label="Group">
      <h3>Its group</h3>
      <dl className="facts">
        {members.map((part) => (
          <React.Fragment key={part.robot_id}>
            <dt>
              {part.incident_id && part.incident_id !== id ? (
                <IncidentLink id={part.incident_id}>{printable(part.robot_id)}</IncidentLink>
              ) : (
                <b>{printable(part.robot_id)}</b>
              )}
            </dt>
            <dd>{printable(placed(part, fired))}</dd>
          </React.Fragment>
        ))}
      </dl>
      <p className="muted">
        On one timeline: <code>backtrail clip {shortId(fired.fired_id)} --group --out all.mcap</code>
      </p>
    </section>
  );
}
