import type { CatchUpResponse, Incident, Update } from "../contract/generated";

export const outcomeNs = (incident: Incident): bigint => incident.outcome?.time_ns ?? 0n;

/** Those that it carries for its linked incidents leave with them, so only its own count. */
function remarks({ id, reviews, notes, earlier_resolutions, resolution }: Incident): number {
  const all = [...reviews, ...notes, ...earlier_resolutions, ...(resolution ? [resolution] : [])];
  return all.filter(({ incident_id }) => !incident_id || incident_id === id).length;
}

/** The incidents as they now stand, from numbered updates and from catching up. */
export class Feed {
  private readonly byId = new Map<string, Incident>();
  private sorted?: Incident[];
  private cursor = "";
  private sequence = 0n;
  /** Nothing is known to be missing between the cursor and the next update. */
  private isWhole = false;
  private missed = 0;

  /** One for each event, newest first. It is the same array until something changes. */
  list(): Incident[] {
    if (this.sorted) return this.sorted;
    // Clips are cut at different times, so either end may be the only one that knows of a link.
    const firsts = this.all().filter(({ linked_to }) => !this.byId.has(linked_to));
    const under = new Set(firsts.flatMap(({ linked }) => linked.map(({ id }) => id)));
    return (this.sorted = firsts
      .filter(({ id, linked }) => !under.has(id) || linked.length > 0)
      .sort((a, b) => Number(outcomeNs(b) - outcomeNs(a)) || (a.id < b.id ? -1 : 1)));
  }

  all(): Incident[] {
    return [...this.byId.values()];
  }

  has(id: string): boolean {
    return this.byId.has(id);
  }

  put(incident: Incident): void {
    const held = this.byId.get(incident.id);
    // Reviews, notes and resolutions are only appended, so a copy with fewer was overtaken on its way.
    if (!held || remarks(incident) >= remarks(held)) this.replace(incident);
  }

  replace(incident: Incident): void {
    this.byId.set(incident.id, incident);
    this.sorted = undefined;
  }

  /** False when it cannot be applied, and the feed must catch up. */
  take(update: Update): boolean {
    this.isWhole &&= update.sequence === this.sequence + 1n;
    this.sequence = update.sequence;
    // The first update of a connection says nothing of what happened while there was none.
    if (update.sequence === 1n) this.isWhole = false;
    if (this.isWhole) this.apply(update);
    else this.missed++;
    return this.isWhole;
  }

  /** One at a time. `onPage` lets a long list show while it loads. */
  async catchUp(fetch: (cursor: string) => Promise<CatchUpResponse>, onPage: () => void): Promise<void> {
    this.isWhole = false;
    for (;;) {
      const missed = this.missed;
      const page = await fetch(this.cursor);
      if (page.reset) this.withdraw([...this.byId.keys()]);
      this.apply(page);
      onPage();
      // An update that came meanwhile may be newer than the page.
      if (!page.more && missed === this.missed) break;
    }
    this.isWhole = true;
  }

  private apply({ incidents, withdrawn, cursor }: Update | CatchUpResponse): void {
    this.withdraw(withdrawn);
    for (const incident of incidents) this.put(incident);
    this.cursor = cursor || this.cursor;
  }

  private withdraw(ids: string[]): void {
    for (const id of ids) if (this.byId.delete(id)) this.sorted = undefined;
  }
}
