import React, { useEffect, useMemo, useState } from "react";
import type { Incident } from "../contract/generated";
import { Axis } from "../incidents/axis";
import { outcomeNs } from "../incidents/feed";
import { linkTo } from "../incidents/link";
import { clock, count, isReported, kindWord, offset, printable } from "../incidents/words";
import type { Session } from "../session";
import { Chain } from "./Chain";
import { Dock } from "./Dock";
import { Finding } from "./Finding";
import { Facts, History } from "./History";
import { useCell, useSeries } from "./hooks";
import { Icon, KindTile, StatusPill } from "./Icon";
import { useKeys } from "./keys";
import { Leads } from "./Leads";
import { Plots } from "./Plot";
import { confirmedRank, type Draft, type Scene } from "./scene";
import { Timeline } from "./Timeline";
import type { Attempt, Said } from "./TopBar";

interface Props {
  session: Session;
  incident: Incident;
  /** The moment that a link asks for. */
  linked?: bigint;
  onFollowed: () => void;
  onReviewing: () => void;
  say: (said: Said) => void;
  attempt: Attempt;
  focus: () => void;
}

export function Detail({ session, incident, linked, onFollowed, onReviewing, say, attempt, focus }: Props) {
  const series = useSeries(session, incident);
  const axis = useMemo(() => new Axis(incident), [incident]);
  const isOnPort = useCell(session.source) === "port";
  const isConnected = useCell(session.link).state === "connected";
  const canReview = !useCell(session.unknown).includes(incident.id) && isConnected;
  const [rank, setRank] = useState(confirmedRank(incident) || 1);
  const [draft, setDraft] = useState<Draft>();
  const zero = outcomeNs(incident);
  const { outcome, identity, clip } = incident;

  const seek = (ns: bigint) => attempt(session.seek(incident, ns));
  const scene: Scene = { incident, axis, series: series ?? [], playhead: session.playhead, seek };
  /** The playhead, unless it is somewhere else altogether, as it is beside a live robot. */
  const moment = () => {
    const ns = session.playhead.get();
    const isShown = !isOnPort || session.playing.get() === incident.id;
    const isNear = (it: bigint) => axis.holds(axis.offset(it)) || (!!clip && it >= clip.start_ns && it <= clip.end_ns);
    return ns != undefined && isShown && isNear(ns) ? ns : zero;
  };
  const pick = (chosen: number) => {
    const lead = incident.bindings[chosen - 1];
    if (!lead) return;
    setRank(chosen);
    if (draft?.kind === "lead") setDraft({ kind: "lead", rank: chosen, span: lead });
    seek(lead.time_ns);
  };
  const copyLink = async () => {
    const ns = moment();
    const page = { href: location.href, userAgent: navigator.userAgent };
    await copy(linkTo({ id: incident.id, ns }, page, session.settings.address.get()));
    focus();
    say({ text: `Copied a link to ${offset(axis.offset(ns))} of this incident.` });
  };
  useKeys({
    ...Object.fromEntries(incident.bindings.slice(0, 9).map((_, index) => [index + 1, () => pick(index + 1)])),
    g: () => seek(zero),
    l: () => attempt(copyLink()),
  });
  useEffect(() => {
    if (linked == undefined) return;
    onFollowed();
    seek(linked);
  });

  const about = [clock(zero), identity?.robot_id, identity?.policy_version];
  if (incident.repeats) about.push(count(incident.repeats, "repeat"));
  const around = scene.series.filter(({ role }) => role !== "ROLE_DECISION");
  return (
    <article className="detail" aria-label="Incident" aria-busy={!series}>
      <div className="page">
        <header className="head">
          <KindTile incident={incident} />
          <div>
            <h2>
              <span>
                {kindWord(outcome?.kind)}{" "}
                <span className="muted">
                  {isReported(incident) ? "(reported)" : outcome?.topic && `on ${printable(outcome.topic)}`}
                </span>
              </span>
              <StatusPill status={incident.status} />
            </h2>
            <p className="muted">{printable(about.filter(Boolean).join(" · "))}</p>
          </div>
          <div className="tools">
            {isOnPort && isConnected && !clip?.pending && (
              <button onClick={() => seek(axis.time(axis.start))} title="Play the stored clip in this viewer">
                <Icon name="play" />
                Play
              </button>
            )}
            <button onClick={() => attempt(copyLink())} title="Copy a link to this moment (l)">
              <Icon name="link" />
              Copy link
            </button>
          </div>
        </header>
        <Finding incident={incident} />
        <Timeline
          scene={scene}
          rank={rank}
          named={draft?.kind === "other" ? draft.span : undefined}
          onPick={pick}
          onName={canReview ? (span) => setDraft({ kind: "other", span }) : undefined}
        />
        <Chain scene={scene} />
        <Leads scene={scene} rank={rank} onPick={pick} />
        {around.length > 0 && (
          <section aria-label="Signals">
            <h3>Signals, and what the rule saw</h3>
            <Plots scene={scene} series={around} />
          </section>
        )}
        <History scene={scene} />
        <Facts incident={incident} />
      </div>
      <Dock
        session={session}
        scene={scene}
        rank={rank}
        draft={draft}
        moment={moment}
        onDraft={(next) => {
          setDraft(next);
          if (next) onReviewing();
          else focus();
        }}
        say={say}
      />
    </article>
  );
}

async function copy(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // A viewer served over plain HTTP on a robot's network has no clipboard API.
  const field = document.body.appendChild(document.createElement("textarea"));
  field.value = text;
  field.select();
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  const isCopied = document.execCommand("copy");
  field.remove();
  if (!isCopied) throw new Error(`This browser would not copy the link: ${text}`);
}
