import React, { useContext, useState } from "react";
import type { Incident, Job, Reach } from "../contract/generated";
import { TIERS } from "../contract/tiers";
import { canReplay, earned, ofIncident } from "../replay/badges";
import { isStopped, isUnended, stateName } from "../replay/jobs";
import type { Session } from "../session";
import { Icon } from "./Icon";
import { JobControls, Progress } from "./JobState";
import { OpenContext } from "./place";
import { Sentences } from "./Sentences";
import { TierBadge } from "./TierBadge";
import type { Attempt } from "./TopBar";

interface Props {
  session: Session;
  incident: Incident;
  /** The sidecar's word. Absent when there is none, or it has no adapter. */
  reach?: Reach;
  /** The latest that tests its leads. */
  job?: Job;
  attempt: Attempt;
}

/** What a replay has shown, what one could show, and the button that starts it. */
export function Proof({ session, incident, reach, job, attempt }: Props) {
  const open = useContext(OpenContext);
  const [isStarting, setStarting] = useState(false);
  const { id, proof } = incident;
  if (!proof && !reach) return null;
  const start = async () => {
    setStarting(true);
    const request = { replay: { incident_id: id, leads: true } };
    await session.lists.steer("start_job", { request }).finally(() => setStarting(false));
  };
  const validation = proof?.validation?.text ?? "";
  const isSaid = reach?.tier === proof?.tier && ["", validation].includes(reach?.why_not_higher ?? "");
  const isBusy = !!job && isUnended(job);
  // A proof that came later, from a command, makes a job's trouble old news.
  const isTold = job && (isBusy || (isStopped(job) && job.ended_ns >= (proof?.proved_ns ?? 0n)) || !job.ended_ns);
  return (
    <section className="proof" aria-label="Replay">
      <header>
        <Icon name="again" />
        {proof ? <TierBadge badge={ofIncident(incident)} /> : <b>Not replayed</b>}
        <span className="choices">
          {job && (
            <button className="inline link" onClick={() => open(job.id, "jobs")}>
              Its job
            </button>
          )}
          {canReplay(reach) && (
            <button
              className="start"
              disabled={isStarting || isBusy}
              onClick={() => attempt(start())}
              title="Repair each lead in turn, and run the moment again: backtrail replay --leads"
            >
              {proof ? "Replay again" : "Replay the leads"}
            </button>
          )}
        </span>
      </header>
      {proof && (
        <p>
          <Sentences text={proof.finding} />
        </p>
      )}
      <dl className="facts">
        <dt>Tier</dt>
        <dd>
          {TIERS[earned(incident)].explained}. <Sentences text={validation} />
        </dd>
        {reach && !isSaid && (
          <>
            <dt>Can reach</dt>
            <dd>
              {TIERS[reach.tier].name}. <Sentences text={reach.why_not_higher} />
            </dd>
          </>
        )}
      </dl>
      {job && isTold && (
        <div className="steering">
          {isBusy ? (
            <Progress job={job} />
          ) : (
            <p className={job.error ? "problem prose" : "muted"}>
              The last replay {job.error ? "failed" : `was ${stateName(job)}`}. <Sentences text={job.error} />
            </p>
          )}
          {isBusy && <JobControls session={session} job={job} attempt={attempt} />}
        </div>
      )}
    </section>
  );
}
