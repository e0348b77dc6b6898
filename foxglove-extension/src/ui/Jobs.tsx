import React, { useEffect, useRef } from "react";
import type { Job } from "../contract/generated";
import { clock, count, duration, printable, seconds, size } from "../incidents/words";
import { isStopped, isUnended, title } from "../replay/jobs";
import type { Session } from "../session";
import { MOST_JOBS } from "../sidecar/lists";
import { FactList } from "./FactList";
import { useAnswer, useCell } from "./hooks";
import { IncidentLink } from "./IncidentLink";
import { Result } from "./JobResult";
import { JobControls, Progress, StatePill } from "./JobState";
import { Sentences } from "./Sentences";
import type { Attempt } from "./TopBar";
import { Waiting } from "./Waiting";

interface Props {
  session: Session;
  /** The id of the one that is unfolded. */
  chosen: string;
  onChoose: (id: string) => void;
  attempt: Attempt;
}

/** Newest first. Each unfolds to its result. */
export function Jobs(props: Props) {
  const { lists } = props.session;
  const jobs = useCell(lists.jobs.items);
  const problem = useCell(lists.jobs.problem);
  const limit = useCell(lists.jobLimit);
  const isConnected = useCell(props.session.link).state === "connected";
  useEffect(() => lists.jobs.refresh(), [lists]);
  const done = jobs.flatMap(({ id, state }) => (state === "JOB_STATE_DONE" ? id : [])).join();
  useEffect(() => {
    const run = new AbortController();
    // Without its verdict a gate is only done, and unfolding it says what went wrong.
    lists.readVerdicts(run.signal).catch(() => undefined);
    return () => run.abort();
  }, [lists, done]);
  return (
    <div className="page sheet">
      {problem && isConnected && <Waiting problem={problem} />}
      {!jobs.length && !problem && <p className="muted">No job has run here.</p>}
      <ol className="cards" aria-label="Jobs">
        {jobs.map((job) => (
          <Row key={job.id} job={job} {...props} />
        ))}
      </ol>
      {jobs.length >= limit && limit < MOST_JOBS && (
        <button className="quiet more" onClick={() => lists.showOlderJobs()}>
          Show older jobs
        </button>
      )}
    </div>
  );
}

function Row({ session, job, chosen, onChoose, attempt }: Props & { job: Job }) {
  const { id, created_ns, ended_ns, attempts, error } = job;
  const hasPassed = useCell(session.lists.verdicts).get(id);
  const isOpen = id === chosen;
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isOpen) row.current?.scrollIntoView({ block: "nearest" });
  }, [isOpen]);
  const about = [
    `${clock(created_ns, "short")} UTC`,
    ended_ns && duration(seconds(ended_ns - created_ns)),
    attempts > 1 && count(attempts, "attempt"),
  ];
  return (
    <li className="fold" ref={row}>
      <button className="title" aria-expanded={isOpen} onClick={() => onChoose(isOpen ? "" : id)}>
        <span>
          <b>{printable(title(job))}</b>
          <span className="muted small">{about.filter(Boolean).join(" · ")}</span>
        </span>
        <StatePill job={job} hasPassed={hasPassed} />
      </button>
      {(isUnended(job) || isStopped(job)) && (
        <div className="steering">
          {error ? (
            <p className="problem prose">
              <Sentences text={error} />
            </p>
          ) : (
            (isUnended(job) || job.stage) && <Progress job={job} />
          )}
          <JobControls session={session} job={job} attempt={attempt} />
        </div>
      )}
      {isOpen && <Whole session={session} job={job} />}
    </li>
  );
}

function Whole({ session, job }: { session: Session; job: Job }) {
  const { id, incident_id } = job;
  const isDone = job.state === "JOB_STATE_DONE";
  const { answer, problem } = useAnswer(session, "get_job", isDone && { id }, undefined, "steady");
  const { result, files = [] } = answer?.job ?? {};
  const written = files.map(({ name, size_bytes }) => `${name} (${size(size_bytes)})`).join(", ");
  return (
    <div className="result" role="region" aria-label="Result">
      {result ? <Result result={result} /> : isDone && <Waiting problem={problem} />}
      {job.kind === "backfill" && isStopped(job) && (
        <p>
          On its machine, <code>backtrail jobs resume {id}</code> goes on from there.
        </p>
      )}
      <FactList facts={{ Job: id, Files: written && `In jobs/${id} of the workspace: ${written}` }}>
        {incident_id && (
          <>
            <dt>Incident</dt>
            <dd>
              <IncidentLink id={incident_id} />
            </dd>
          </>
        )}
      </FactList>
    </div>
  );
}
