import React from "react";
import type { Incident } from "../contract/generated";
import { TIERS } from "../contract/tiers";
import { outcomeNs } from "../incidents/feed";
import { clock, duration, offset, printable, seconds, size, verdict, word } from "../incidents/words";
import { FactList } from "./FactList";
import { Icon, STATUS_ICONS } from "./Icon";
import type { Scene } from "./scene";

/** Reviews and notes, newest first: who, when, and what each replaced. */
export function History({ scene: { incident, axis, seek } }: { scene: Scene }) {
  const reviews = incident.reviews.map((review) => {
    const { replaced_status, replaced_topic, replaced_time_ns } = review;
    const before = replaced_topic && `, ${printable(replaced_topic)} at ${offset(axis.offset(replaced_time_ns))}`;
    return {
      ns: review.reviewed_ns,
      icon: STATUS_ICONS[review.verdict],
      who: review.reviewer,
      did: verdict(incident, review),
      text: review.note,
      more: ` · was ${word(replaced_status)}${before}`,
    };
  });
  const notes = incident.notes.map(({ noted_ns, author, text, time_ns = outcomeNs(incident) }) => ({
    ns: noted_ns,
    icon: "note" as const,
    who: author,
    did: (
      <>
        noted at{" "}
        <button className="inline" onClick={() => seek(time_ns)}>
          {offset(axis.offset(time_ns))}
        </button>
      </>
    ),
    text,
    more: "",
  }));
  const entries = [...reviews, ...notes].sort((a, b) => Number(b.ns - a.ns));
  if (!entries.length) return null;
  return (
    <section aria-label="Reviews and notes">
      <h3>Reviews and notes</h3>
      <ol className="history">
        {entries.map(({ ns, icon, who, did, text, more }, index) => (
          <li key={index}>
            <Icon name={icon} />
            <div>
              <b>{printable(who) || "Someone"}</b> {did}
              {text && <p className="prose">{printable(text)}</p>}
              <p className="muted small">
                {clock(ns, "short")} UTC{more}
              </p>
            </div>
          </li>
        ))}
      </ol>
    </section>
  );
}

export function Facts({ incident }: { incident: Incident }) {
  const { id, outcome, recording, origin, clip, baseline, upload } = incident;
  const length = clip && (clip.pending ? "Still being written." : `${duration(seconds(clip.end_ns - clip.start_ns))}.`);
  const facts = {
    Rule: [outcome?.rule, outcome?.condition].filter(Boolean).join(": "),
    About: outcome?.key,
    Saw: outcome?.detail,
    Recording: recording,
    Episode: origin?.episode,
    Clip: [length, ...(clip?.missing ?? [])].join(" "),
    Uploaded: upload?.location && `${size(upload.size_bytes)} to ${upload.location}`,
    Baseline: baseline?.id,
    Tier: incident.proof ? "" : TIERS.TIER_PLAYBACK.explained,
    Id: id,
  };
  return <FactList facts={facts} />;
}
