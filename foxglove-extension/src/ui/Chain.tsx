import React from "react";
import type { Part } from "../contract/generated";
import { outcomeNs } from "../incidents/feed";
import { kindWord, offset, printable, word } from "../incidents/words";
import type { Scene } from "./scene";

const MEANINGS: Record<Part, string> = {
  PART_UNSPECIFIED: "",
  PART_ORIGIN: "Nothing earlier explains it",
  PART_ECHO: "It follows from an earlier departure",
  PART_REACTION: "It answers a danger that the signals already showed",
  PART_DECOY: "It had died out, or is common in runs that do not fail",
};

export function PartTag({ part }: { part: Part }) {
  return (
    MEANINGS[part] && (
      <span className="tag" data-part={part} title={MEANINGS[part]}>
        {word(part)}
      </span>
    )
  );
}

/** What departed from normal, in time order, down to the outcome. */
export function Chain({ scene: { incident, axis, seek } }: { scene: Scene }) {
  const { chain, outcome } = incident;
  if (!chain.length) return null;
  return (
    <section aria-label="Chain">
      <h3>How it unfolded</h3>
      <ol className="chain">
        {chain.map(({ topic, role, part, time_ns, reason }, index) => (
          <li key={index} data-part={part}>
            <button onClick={() => seek(time_ns)}>
              <time>{offset(axis.offset(time_ns))}</time>
              <i />
              <span>
                <b>{printable(topic)}</b> {role === "ROLE_SIGNAL" && <span className="muted">signal </span>}
                <PartTag part={part} /> <span className="why">{printable(reason)}</span>
              </span>
            </button>
          </li>
        ))}
        <li data-part="outcome">
          <button onClick={() => seek(outcomeNs(incident))}>
            <time>{offset(0)}</time>
            <i />
            <span>
              <b>{kindWord(outcome?.kind)}</b> <span className="why">{printable(outcome?.detail ?? "")}</span>
            </span>
          </button>
        </li>
      </ol>
    </section>
  );
}
