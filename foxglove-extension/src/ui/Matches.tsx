import React, { useContext } from "react";
import type { Match } from "../contract/generated";
import { capital, kindWord, printable, shortId, when, word } from "../incidents/words";
import { KindTile } from "./Icon";
import { OpenContext } from "./place";
import { Resolved } from "./Resolved";

/** Each with why it matches, and how it was resolved. */
export function Matches({ matches }: { matches: Match[] }) {
  const open = useContext(OpenContext);
  return (
    <ol className="cards">
      {matches.map(
        ({ incident, strength, reasons, differences, resolution }) =>
          incident && (
            <li key={incident.id} className="match">
              <button className="title" title={`Open ${shortId(incident.id)}`} onClick={() => open(incident.id)}>
                <KindTile incident={incident} />
                <span>
                  <b>{printable(incident.summary) || kindWord(incident.outcome?.kind)}</b>
                  <span className="muted small">
                    {printable(
                      [
                        when(incident, "short"),
                        incident.identity?.robot_id,
                        incident.identity?.policy_version,
                        word(incident.status),
                        shortId(incident.id),
                      ]
                        .filter(Boolean)
                        .join(" · "),
                    )}
                  </span>
                </span>
              </button>
              {reasons.length > 0 && (
                <p>
                  {strength !== "STRENGTH_UNSPECIFIED" && (
                    <span className="tag" data-part={strength === "STRENGTH_STRONG" ? "PART_ECHO" : "near"}>
                      {word(strength)} match
                    </span>
                  )}{" "}
                  {printable(capital(reasons.join("; ")))}.
                </p>
              )}
              {differences.length > 0 && <p className="muted">Unlike this one: {printable(differences.join("; "))}.</p>}
              {resolution && <Resolved resolution={resolution} />}
            </li>
          ),
      )}
    </ol>
  );
}
