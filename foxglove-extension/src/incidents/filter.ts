import type { Incident } from "../contract/generated";
import { outcomeNs } from "./feed";
import { clock, kindWord, word } from "./words";

export interface Filter {
  toReview: boolean;
  /** These two are empty for any. */
  status: string;
  kind: string;
  search: string;
}

export const NO_FILTER: Filter = { toReview: false, status: "", kind: "", search: "" };
// Of 256, so about one in five.
const SPOT_CHECKED = 51;

/** People otherwise check only the doubtful incidents, and calibration would never see the trusted ones. */
export function isSpotCheck(incident: Incident): boolean {
  return incident.status === "STATUS_TRUSTED" && parseInt(incident.id.slice(-2), 16) < SPOT_CHECKED;
}

export function isToReview(incident: Incident): boolean {
  const { status } = incident;
  return status === "STATUS_NEEDS_REVIEW" || status === "STATUS_UNATTRIBUTED" || isSpotCheck(incident);
}

const searchable = new WeakMap<Incident, string>();

function textOf(incident: Incident): string {
  let text = searchable.get(incident);
  if (text == undefined) {
    const { id, recording, outcome, identity, status, bindings, reviews, notes, refusal } = incident;
    text = [
      [id, recording, word(status), clock(outcomeNs(incident)), refusal?.reason],
      [kindWord(outcome?.kind), outcome?.kind, outcome?.topic, outcome?.rule, outcome?.detail],
      [identity?.robot_id, identity?.policy_version, identity?.task_id],
      bindings.map((lead) => [lead.topic, lead.reasons]),
      reviews.map((review) => [review.reviewer, review.topic, review.note]),
      notes.map((note) => [note.author, note.text]),
    ]
      .flat(3)
      .join("\n")
      .toLowerCase();
    searchable.set(incident, text);
  }
  return text;
}

/** Every word of the search must occur somewhere in the incident. */
export function matcher({ toReview, status, kind, search }: Filter): (incident: Incident) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (incident) =>
    (!toReview || isToReview(incident)) &&
    (!status || incident.status === status) &&
    (!kind || incident.outcome?.kind === kind) &&
    words.every((each) => textOf(incident).includes(each));
}
