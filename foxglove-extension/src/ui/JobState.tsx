import React from "react";
import type { Job, JobState } from "../contract/generated";
import { capital, printable } from "../incidents/words";
import { isStopped, isUnended, stateName } from "../replay/jobs";
import type { Session } from "../session";
import type { Attempt } from "./TopBar";

// Done has no colour, since a gate that blocks is done too.
const TONES: Partial<Record<JobState, string>> = {
  JOB_STATE_RUNNING: "STATUS_CONFIRMED",
  JOB_STATE_FAILED: "error",
  JOB_STATE_INTERRUPTED: "STATUS_NEEDS_REVIEW",
};

export function StatePill({ job, hasPassed }: { job: Job; hasPassed?: boolean }) {
  const verdict = hasPassed ? ["Passed", "STATUS_TRUSTED"] : ["Blocked", "error"];
  const [text, tone] = hasPassed == undefined ? [capital(stateName(job)), TONES[job.state]] : verdict;
  return (
    <span className="pill plain" data-tone={tone}>
      {text}
    </span>
  );
}

export function Progress({ job }: { job: Job }) {
  const { stage, units, units_done } = job;
  const isCounted = !!stage && job.state !== "JOB_STATE_QUEUED" && !job.cancelling;
  const text = isCounted
    ? `${capital(printable(stage))}: ${units_done.toLocaleString("en")} of ${units.toLocaleString("en")}`
    : `${capital(stateName(job))}…`;
  return (
    <div className="progress" role="progressbar" aria-valuemax={units} aria-valuenow={units_done} aria-label={text}>
      <span className="muted small">{text}</span>
      <span className="rail">
        <i className="bar" style={{ width: `${units && (100 * units_done) / units}%` }} />
      </span>
    </div>
  );
}

export function JobControls({ session, job, attempt }: { session: Session; job: Job; attempt: Attempt }) {
  const steer = (service: "cancel_job" | "resume_job") => () => attempt(session.lists.steer(service, { id: job.id }));
  if (isUnended(job)) return !job.cancelling && <button onClick={steer("cancel_job")}>Cancel</button>;
  // A sidecar resumes no backfill.
  return isStopped(job) && job.kind !== "backfill" && <button onClick={steer("resume_job")}>Resume</button>;
}
