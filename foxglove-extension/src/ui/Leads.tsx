import React, { useState } from "react";
import type { Binding } from "../contract/generated";
import { isGroupSave } from "../fleet/clips";
import { seriesOf } from "../incidents/curves";
import { confidence, count, EVIDENCE, isOutside, printable, span, word } from "../incidents/words";
import { ofRepair } from "../replay/badges";
import { PartTag } from "./Chain";
import { StatusPill } from "./Icon";
import { Plots } from "./Plot";
import { confirmedRank, partOf, type Scene } from "./scene";
import { TierBadge } from "./TierBadge";

const FIRST = 3;

interface Props {
  scene: Scene;
  rank: number;
  onPick: (rank: number) => void;
}

export function Leads({ scene, rank, onPick }: Props) {
  const [isWhole, setWhole] = useState(false);
  const { bindings } = scene.incident;
  if (!bindings.length) return null;
  const shown = isWhole ? bindings : bindings.slice(0, Math.max(FIRST, rank));
  return (
    <section aria-label="Leads">
      <h3>
        {isOutside(scene.incident) || isGroupSave(scene.incident)
          ? "Decisions before it (none is blamed)"
          : "Leads, best first"}
      </h3>
      <ol className="leads">
        {shown.map((lead, index) => (
          <Lead key={index} scene={scene} lead={lead} rank={index + 1} isChosen={index + 1 === rank} onPick={onPick} />
        ))}
      </ol>
      {shown.length < bindings.length && (
        <button className="quiet more" onClick={() => setWhole(true)}>
          Show {count(bindings.length - shown.length, "more lead")}
        </button>
      )}
    </section>
  );
}

function Lead({ scene, lead, rank, isChosen, onPick }: Props & { lead: Binding; isChosen: boolean }) {
  const { name, value, basis } = confidence(lead);

  const evidence = lead.evidence.map((kind) => EVIDENCE[kind]).filter(Boolean);
  return (
    <li className="lead" data-part={partOf(scene.incident, lead)} data-chosen={isChosen}>
      <button
        className="title"
        aria-pressed={isChosen}
        onClick={() => onPick(rank)}
        title="Choose this lead, and go to it"
      >
        <span className="rank">{rank}</span>
        <span className="what">
          <b>{printable(lead.topic)}</b> <PartTag part={lead.part} />{" "}
          {lead.repair && <TierBadge badge={ofRepair(lead.repair)} />}{" "}
          {rank === confirmedRank(scene.incident) && <StatusPill status="STATUS_CONFIRMED" />}
          <span className="muted">
            {span(scene.incident, lead)} · {word(lead.method)}
            {evidence.length > 0 && `: ${evidence.join(", ")}`}
          </span>
        </span>
        <span className="number" title={basis ? undefined : "A score orders leads. It is not a probability."}>
          <span>
            {name} <b>{value}</b>
          </span>{" "}
          {basis && <span className="small">{basis}</span>}
        </span>
      </button>
      <ul>
        {lead.reasons.map((reason, index) => (
          <li key={index}>{printable(reason)}</li>
        ))}
      </ul>
      <Plots scene={scene} series={seriesOf(lead, scene.series)} span={lead} />
    </li>
  );
}
