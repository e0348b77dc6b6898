import type { Messages } from "../contract/generated";
import { read, toJson, type Sparse } from "../contract/read";

const CALLS = {
  catch_up: "CatchUp",
  get_incident: "GetIncident",
  review: "AddReview",
  note: "AddNote",
  save: "Save",
  status: "GetStatus",
  play: "Play",
  resolve: "Resolve",
  similar: "FindSimilar",
  stats: "GetStats",
  ask: "Ask",
  pin: "Pin",
  disk: "GetDiskUse",
  bundle: "DownloadBundle",
  start_job: "StartJob",
  get_job: "GetJob",
  list_jobs: "ListJobs",
  cancel_job: "CancelJob",
  resume_job: "ResumeJob",
  value: "GetValue",
  robots: "ListRobots",
} as const;
const TIMEOUT_MS = 30_000;
const PROBE_MS = 2000;
const SILENT = "The sidecar did not answer.";
const DROPPED = "The sidecar refused, and its reason is among the viewer’s alerts.";

export type Service = keyof typeof CALLS;
export type Request<S extends Service> = Sparse<Messages[`${(typeof CALLS)[S]}Request`]>;
export type Response<S extends Service> = Messages[`${(typeof CALLS)[S]}Response`];
/** Carries one call to the sidecar: the viewer's connection, or the panel's own. */
export type Carrier = (service: string, request: object) => Promise<unknown>;

/** The sidecar answered, and said no. */
export class Refused extends Error {}

export async function ask<S extends Service>(carry: Carrier, service: S, request: Request<S>): Promise<Response<S>> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(SILENT)), TIMEOUT_MS);
  });
  try {
    const answer = await Promise.race([carry(`/backtrail/${service}`, toJson(request)), late]);
    return read(`${CALLS[service]}Response`, answer);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Lichtblick leaves a call pending for ever when it is refused, or when the connection breaks under it. The port
 * answers in order, so a slow call is followed by a probe, and is over once a probe is.
 */
export function probing(carry: Carrier): Carrier {
  return async (service, request) => {
    let timer: ReturnType<typeof setInterval> | undefined;
    const overtaken = new Promise<never>((_, reject) => {
      let probes = TIMEOUT_MS / PROBE_MS;
      timer = setInterval(() => {
        if (probes-- > 0) carry("/backtrail/status", {}).then(() => reject(new Refused(DROPPED)), reject);
        else reject(new Error(SILENT));
      }, PROBE_MS);
    });
    try {
      return await Promise.race([carry(service, request), overtaken]);
    } finally {
      clearInterval(timer);
    }
  };
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
