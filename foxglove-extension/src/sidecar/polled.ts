import { Cell } from "../cell";
import { isSame } from "../contract/read";
import { reasonOf } from "./services";

/** A list that no topic brings, so it is asked for again and again, one call at a time. */
export class Polled<T extends object> {
  readonly items = new Cell<T[]>([]);
  /** Why `items` may be out of date. */
  readonly problem = new Cell("");
  private wake?: () => void;

  constructor(
    private readonly fetch: () => Promise<T[]>,
    private readonly restMs: (items: T[]) => number,
  ) {}

  refresh(): void {
    this.wake?.();
  }

  /** Returns what stops it, and forgets the list. */
  start(): () => void {
    const run = new AbortController();
    void this.keep(run.signal);
    return () => {
      run.abort();
      this.refresh();
      this.items.set([]);
      this.problem.set("");
    };
  }

  private async keep(signal: AbortSignal): Promise<void> {
    for (;;) {
      const woken = new Promise<void>((resolve) => (this.wake = resolve));
      const got = await this.fetch().catch(reasonOf);
      if (signal.aborted) return;
      this.problem.set(typeof got === "string" ? got : "");
      if (typeof got !== "string" && !isSame(got, this.items.get())) this.items.set(got);
      await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, this.restMs(this.items.get())))]);
      // eslint-disable-next-line @typescript-eslint/no-unnecessary-condition
      if (signal.aborted) return;
    }
  }
}
