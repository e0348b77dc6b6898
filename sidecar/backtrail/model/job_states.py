"""How a job stands, and a failed job's error as the exception that it was."""

from __future__ import annotations

from backtrail.model import errors
from backtrail.model.v1 import job_pb2 as pb

UNENDED = (pb.JOB_STATE_QUEUED, pb.JOB_STATE_RUNNING)


def state_name(job: pb.Job) -> str:
    return "cancelling" if job.cancelling else pb.JobState.Name(job.state).removeprefix("JOB_STATE_").lower()


def check_done(job: pb.Job) -> pb.Job:
    """Raises whatever kept a job from being done."""
    if job.state == pb.JOB_STATE_DONE:
        return job
    resume = f"`backtrail jobs resume {job.id}` goes on from there."
    if job.state != pb.JOB_STATE_FAILED:
        raise errors.UsageError(f"The job was {state_name(job)}. {resume}")
    text = f"{job.error}\nOnce that is mended, {resume}" if 0 < job.units_done < job.units else job.error
    raise errors.named(job.error_type, text)
