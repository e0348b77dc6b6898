import type { Incident } from "../contract/generated";
import { isGroupSave } from "../fleet/clips";
import { stateOf } from "../memory/resolution";
import { ofIncident } from "../replay/badges";
import { kindWord, when, word } from "./words";

export interface Filter {
  toReview: boolean;
  /** These two are empty for any. `status` is a `Status` or a `ResolutionState`. */
  status: string;
  kind: string;
  search: string;
}

export const NO_FILTER: Filter = { toReview: false, status: "", kind: "", search: "" };
// Of 256, so about one in five.
const SPOT_CHECKED = 51;

/** People otherwise check only the doubtful incidents, and calibration would never see the trusted ones. */
export function isSpotCheck(incident: Incident): boolean {
  return (
    incident.status === "STATUS_TRUSTED" && !isGroupSave(incident) && parseInt(incident.id.slice(-2), 16) < SPOT_CHECKED
  );
}

export function isToReview(incident: Incident): boolean {
  const { status } = incident;
  if (isGroupSave(incident)) return false;
  return status === "STATUS_NEEDS_REVIEW" || status === "STATUS_UNATTRIBUTED" || isSpotCheck(incident);
}

/** The kinds of its whole event. */
export const kindsOf = (incident: Incident): string[] =>
  [incident, ...incident.linked].map((it) => it.outcome?.kind ?? "");

const searchable = new WeakMap<Incident, string>();

function textOf(incident: Incident): string {
  let text = searchable.get(incident);
  if (text == undefined) {
    const { recording, identity, status, bindings, reviews, notes, refusal, resolution } = incident;
    text = [
      [recording, incident.summary, word(status), when(incident), refusal?.reason],
      [incident, ...incident.linked].map(({ id, outcome: it }) => [
        id,
        kindWord(it?.kind),
        it?.kind,
        it?.topic,
        it?.rule,
        it?.detail,
        it?.key,
      ]),
      [incident.outcome?.suggested ? "suggested" : "", incident.pinned ? "pinned" : "", ofIncident(incident).text],
      [resolution?.cause, resolution?.fix, resolution?.ticket],
      [identity?.robot_id, identity?.site, identity?.policy_version, identity?.task_id],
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
    (!status || incident.status === status || stateOf(incident.resolution) === status) &&
    (!kind || kindsOf(incident).includes(kind)) &&
    words.every((each) => textOf(incident).includes(each));
}
