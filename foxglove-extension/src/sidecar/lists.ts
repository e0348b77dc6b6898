import { Cell } from "../cell";
import type { Job, Robot } from "../contract/generated";
import { isUnended } from "../replay/jobs";
import { Polled } from "./polled";
import { ask, type Carrier, type Request } from "./services";

export const [USUAL_JOBS, MOST_JOBS] = [50, 1000];
const JOBS_MS = { busy: 500, idle: 4000 };
// A thousand robots with their hours are dear, and each reports only every 30 s.
const ROBOTS_MS = { watched: 10_000, unwatched: 60_000 };

/** A sidecar's jobs and a hub's robots. Each is empty where there are none, and its view is then not offered. */
export class Lists {
  readonly jobs: Polled<Job>;
  readonly robots: Polled<Robot>;
  readonly jobLimit = new Cell(USUAL_JOBS);
  /** Whether each gate passed, by its job's id. A list of jobs has no results. */
  readonly verdicts = new Cell<ReadonlyMap<string, boolean>>(new Map());
  private areRobotsWatched = false;

  constructor(private readonly carry: Carrier) {
    this.jobs = new Polled(
      async () => (await ask(carry, "list_jobs", { limit: this.jobLimit.get() })).jobs,
      (jobs) => (jobs.some(isUnended) ? JOBS_MS.busy : JOBS_MS.idle),
    );
    this.robots = new Polled(
      () => this.everyRobot(),
      (robots) => (this.areRobotsWatched || !robots.length ? ROBOTS_MS.watched : ROBOTS_MS.unwatched),
    );
  }

  /** Returns what stops them. */
  start(): (() => void)[] {
    return [this.jobs.start(), this.robots.start()];
  }

  refresh(): void {
    this.jobs.refresh();
    this.robots.refresh();
  }

  /** Returns what ends the watch. */
  watchRobots(): () => void {
    this.areRobotsWatched = true;
    this.robots.refresh();
    return () => void (this.areRobotsWatched = false);
  }

  showOlderJobs(): void {
    this.jobLimit.set(Math.min(4 * this.jobLimit.get(), MOST_JOBS));
    this.jobs.refresh();
  }

  /** One at a time, and each only once. */
  async readVerdicts(signal: AbortSignal): Promise<void> {
    for (const { id, state, request } of this.jobs.items.get()) {
      if (signal.aborted) return;
      if (state !== "JOB_STATE_DONE" || !request?.gate?.candidate || this.verdicts.get().has(id)) continue;
      const gate = (await ask(this.carry, "get_job", { id })).job?.result?.gate;
      if (gate) this.verdicts.set(new Map(this.verdicts.get()).set(id, gate.passed));
    }
  }

  /** The list has the job at once, so that a second press cannot start it again. */
  async steer<S extends "start_job" | "cancel_job" | "resume_job">(service: S, request: Request<S>): Promise<void> {
    const { job } = await ask(this.carry, service, request);
    const jobs = this.jobs.items.get();
    if (job && !jobs.some(({ id }) => id === job.id)) this.jobs.items.set([job, ...jobs]);
    this.jobs.refresh();
  }

  private async everyRobot(): Promise<Robot[]> {
    const robots: Robot[] = [];
    let page_token = "";
    do {
      const page = await ask(this.carry, "robots", { page_token });
      robots.push(...page.robots);
      page_token = page.next_page_token;
    } while (page_token);
    return robots;
  }
}
