import React, { useEffect, useMemo, useState } from "react";
import type { Incident } from "../contract/generated";
import { isGroupSave, isUnavailable } from "../fleet/clips";
import { Axis } from "../incidents/axis";
import { outcomeNs } from "../incidents/feed";
import { linkTo } from "../incidents/link";
import { offset } from "../incidents/words";
import { canReplay } from "../replay/badges";
import type { Session } from "../session";
import { Refused } from "../sidecar/services";
import { Before } from "./Before";
import { Chain } from "./Chain";
import { Dock } from "./Dock";
import { Event } from "./Event";
import { Finding } from "./Finding";
import { Group } from "./Group";
import { Head } from "./Head";
import { Facts, History } from "./History";
import { useAnswer, useCell, useSeries, useTick } from "./hooks";
import { useKeys } from "./keys";
import { Leads } from "./Leads";
import { Panes } from "./Panes";
import type { Pane } from "./place";
import { Plots } from "./Plot";
import { Proof } from "./Proof";
import { FRESH_MS } from "./reaches";
import { Resolve } from "./Resolve";
import { Resolved } from "./Resolved";
import { confirmedRank, type Draft, type Scene } from "./scene";
import { Timeline } from "./Timeline";
import type { Attempt, Said } from "./TopBar";
import { Value } from "./Value";

interface Props {
  session: Session;
  incident: Incident;
  pane: Pane;
  onPane: (pane: Pane) => void;
  /** The moment that a link asks for. */
  linked?: bigint;
  onFollowed: () => void;
  onReviewing: () => void;
  say: (said: Said) => void;
  attempt: Attempt;
  focus: () => void;
}

export function Detail(props: Props) {
  const { session, incident, pane, onPane, linked, onFollowed, onReviewing, say, attempt, focus } = props;
  const series = useSeries(session, incident);
  const axis = useMemo(() => new Axis(incident), [incident]);
  const isOnPort = useCell(session.source) === "port";
  const isConnected = useCell(session.link).state === "connected";
  const canReview = !useCell(session.unknown).includes(incident.id) && isConnected;
  const [rank, setRank] = useState(confirmedRank(incident) || 1);
  const [draft, setDraft] = useState<Draft>();
  const zero = outcomeNs(incident);
  const { id, clip } = incident;
  // What it can reach, and its group, may change while it does not.
  const tick = useTick(FRESH_MS);
  const version = useMemo(() => [incident, tick], [incident, tick]);
  const told = useAnswer(session, "get_incident", canReview && { id }, version).answer;
  const current = told?.incident ?? incident;
  const reach = canReview ? told?.incident?.reach : undefined;
  const jobs = useCell(session.lists.jobs.items);
  const job = jobs.find((it) => it.incident_id === id && it.request?.replay?.leads);
  const ensemble = jobs.find((it) => it.kind === "distill" && it.state === "JOB_STATE_DONE")?.id;
  const isProved = job?.state === "JOB_STATE_DONE" && job.id;
  // The feed brings no news of an incident that is in no list.
  useEffect(() => void (isProved && session.visit(id).catch(() => undefined)), [session, id, isProved]);
  // It outlasts a lost connection, so that nothing typed is lost. A linked incident's is its event's.
  const hasMemory = (canReview || !!told) && !incident.linked_to && !isGroupSave(incident);
  const shown = hasMemory ? pane : "evidence";
  const similar = useAnswer(session, "similar", shown !== "evidence" && { id }, incident);

  // A copy that failed to open is worth another try. One that never left its robot is not.
  const isAway = isOnPort && isUnavailable(current) && !current.upload?.location;
  const unavailable = { text: "Its clip is unavailable, so there is nothing to play.", isPlain: true };
  const seek = (ns: bigint) => {
    if (isAway) say(unavailable);
    else
      attempt(
        session.seek(incident, ns).catch((error: unknown) => {
          if (!(error instanceof Refused && (clip?.removed || incident.sender))) throw error;
          const removed = "There is no clip to play any more. The leads and numbers here are kept.";
          say(incident.sender ? unavailable : { text: removed, isPlain: true });
        }),
      );
  };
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
    onPane("evidence");
    // No clip reaches back to a goal that was set long ago.
    const isRemote = !axis.holds(axis.offset(lead.time_ns)) && !session.holds(lead.time_ns);
    if (!isAway) seek(isRemote ? axis.time(axis.start) : lead.time_ns);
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

  const around = scene.series.filter(({ role }) => role !== "ROLE_DECISION");
  return (
    <article className="detail" aria-label="Incident" aria-busy={!series} data-calm={isGroupSave(incident)}>
      <div className="page">
        <Head
          session={session}
          incident={incident}
          isKnown={canReview}
          onPlay={isOnPort && !isAway ? () => seek(axis.time(axis.start)) : undefined}
          onCopy={() => attempt(copyLink())}
          say={say}
          attempt={attempt}
        />
        <Event incident={incident} account={told?.account} told={current} />
        <Finding incident={incident} />
        <Group id={id} members={told?.group ?? []} />
        {!isGroupSave(incident) && (
          <Proof session={session} incident={incident} reach={reach} job={job} attempt={attempt} />
        )}
        {hasMemory && <Panes pane={pane} onPane={onPane} incident={incident} recurrence={told?.recurrence} />}
        {!hasMemory && incident.resolution && <Resolved resolution={incident.resolution} />}
        {shown === "before" && <Before {...similar} />}
        {hasMemory && (
          <Resolve
            session={session}
            incident={incident}
            similar={similar.answer}
            isShown={shown === "resolution"}
            say={say}
          />
        )}
        {shown === "evidence" && (
          <>
            <Timeline
              scene={scene}
              rank={rank}
              named={draft?.kind === "other" ? draft.span : undefined}
              onPick={pick}
              onName={canReview ? (span) => setDraft({ kind: "other", span }) : undefined}
            />
            <Chain scene={scene} />
            <Leads scene={scene} rank={rank} onPick={pick} />
            {canReplay(reach) && <Value session={session} scene={scene} version={`${tick} ${ensemble ?? ""}`} />}
            {around.length > 0 && (
              <section aria-label="Signals">
                <h3>Signals, and what the rule saw</h3>
                <Plots scene={scene} series={around} />
              </section>
            )}
            <History scene={scene} />
            <Facts incident={{ ...incident, clip: current.clip }} />
          </>
        )}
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
