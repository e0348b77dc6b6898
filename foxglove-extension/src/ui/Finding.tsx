import React from "react";
import type { Incident } from "../contract/generated";
import { isGroupSave } from "../fleet/clips";
import { isSpotCheck } from "../incidents/filter";
import { baseline, printable, REFUSALS, span, verdict } from "../incidents/words";
import { Icon, STATUS_ICONS } from "./Icon";

function engineSays(incident: Incident): [headline: string, body: string] {
  const { refusal, bindings, engine_status } = incident;
  const [lead] = bindings;
  if (engine_status === "STATUS_TRUSTED" && lead) {
    return [`The trusted lead is ${lead.topic}, ${span(incident, lead)}`, ""];
  }
  return [REFUSALS[refusal?.kind ?? "REFUSAL_KIND_UNSPECIFIED"], refusal?.reason ?? ""];
}

/** The answer in a line or two: a person's verdict, else the trusted lead, else why there is none. */
export function Finding({ incident }: { incident: Incident }) {
  const review = incident.reviews.at(-1);
  if (isGroupSave(incident) && !review) {
    return (
      <section className="finding" aria-label="Finding">
        <Icon name="manual" />
        <p>
          <b>No failure of its own.</b> It saved this moment because another robot of its group fired.
        </p>
      </section>
    );
  }
  const [headline, body] = engineSays(incident);
  const isBaselineSaid = !review && incident.refusal?.kind === "REFUSAL_KIND_THIN_BASELINE";
  const caveats = [...incident.caveats];
  if (incident.outcome?.held_from_start) {
    caveats.push("The condition already held when it could first be checked, so it may have begun earlier.");
  }
  return (
    <section className="finding" data-tone={incident.status} aria-label="Finding">
      <Icon name={STATUS_ICONS[incident.status]} />
      <div>
        <b>{printable(review ? `${review.reviewer || "A review"} ${verdict(incident, review)}` : headline)}</b>
        {review?.note && <p className="prose">{printable(review.note)}</p>}
        {review && (
          <p className="muted">Before the review: {printable(headline.charAt(0).toLowerCase() + headline.slice(1))}.</p>
        )}
        {!review && body && <p>{printable(body)}</p>}
        {incident.outcome?.suggested && !review && (
          <p>No rule found this moment. It counts as a failure only once you confirm it.</p>
        )}
        {isSpotCheck(incident) && <p>Drawn for a spot check. Your verdict helps measure how often trust is right.</p>}
        {caveats.map((caveat, index) => (
          <p key={index}>{printable(caveat)}</p>
        ))}
        {incident.baseline && !isBaselineSaid && (
          <p className={incident.baseline.thin ? "thin" : "muted"}>{baseline(incident.baseline)}.</p>
        )}
      </div>
    </section>
  );
}
