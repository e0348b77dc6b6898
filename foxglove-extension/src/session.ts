import type { Immutable, MessageEvent, PanelExtensionContext, RenderState } from "@foxglove/extension";
import { Cell } from "./cell";
import type { Excerpt, Incident, Playback } from "./contract/generated";
import { isSame, read } from "./contract/read";
import { Feed, outcomeNs } from "./incidents/feed";
import { healthOf, type Health } from "./sidecar/health";
import { Lists } from "./sidecar/lists";
import { Settings } from "./settings";
import {
  ask,
  probing,
  reasonOf,
  Refused,
  type Carrier,
  type Request,
  type Response,
  type Service,
} from "./sidecar/services";
import { Socket } from "./sidecar/socket";
import { EXCERPTS, INCIDENTS, nsOf, readWhole, sourceOf, timeOf, UPDATES, type Source } from "./source";

// A viewer does not tell a panel that its connection broke, so the panel keeps asking.
const BEAT_MS = 2000;

export interface Link {
  state: "none" | "connecting" | "connected" | "lost";
  problem?: string;
  /** The sidecar runs beside a robot, so it can save a clip now. */
  isLive?: boolean;
  isBridgeDown?: boolean;
}

/** One panel's data and what it can do, whatever the viewer has open. */
export class Session {
  readonly settings: Settings;
  readonly lists = new Lists((service, request) => this.carry(service, request));
  readonly source = new Cell<Source>("other");
  readonly link = new Cell<Link>({ state: "none" });
  readonly incidents = new Cell<Incident[]>([]);
  /** One that is in no list and was opened by its id: a linked incident, or a match for an opened clip. */
  readonly visited = new Cell<Incident | undefined>(undefined);
  readonly health = new Cell<Health>(healthOf(read("GetStatusResponse", {})));
  readonly theme = new Cell<"dark" | "light">("dark");
  readonly playhead = new Cell<bigint | undefined>(undefined);
  /** The id of the incident whose stored clip the port is playing. */
  readonly playing = new Cell("");
  /** The incidents of the opened clip that the sidecar does not have. */
  readonly unknown = new Cell<string[]>([]);
  /** Rises when the clip's excerpts have been read. */
  readonly excerptsRead = new Cell(0);

  private feed = new Feed();
  private carrier?: Carrier;
  private readonly clipExcerpts = new Map<bigint, Excerpt>();
  private extent?: [bigint, bigint];
  private wake?: () => void;
  private stops: ((() => void) | undefined)[] = [];
  private readonly unwatch: () => void;

  constructor(private readonly context: PanelExtensionContext) {
    this.settings = new Settings(context);
    this.unwatch = this.settings.connected.watch(() => this.restart());
    for (const field of ["topics", "currentFrame", "currentTime", "startTime", "endTime", "colorScheme"] as const) {
      context.watch(field);
    }
    context.onRender = (state, done) => {
      try {
        this.render(state);
      } finally {
        done();
      }
    };
    this.restart();
  }

  close(): void {
    this.unwatch();
    this.stop();
  }

  /** Moves a file's playhead. The port cannot seek, so it plays the stored clip from there. */
  async seek(incident: Incident, ns: bigint): Promise<void> {
    if (this.source.get() === "port") {
      if (incident.clip?.pending) throw new Error("Its clip is still being written. Try again in a few seconds.");
      await this.play({ incident_id: incident.id, from_ns: ns });
    } else if (this.holds(ns)) this.context.seekPlayback?.(timeOf(ns));
    else throw new Error("That moment is not in what the viewer has open.");
  }

  /** Whether the opened file can be moved to this moment. */
  holds(ns: bigint): boolean {
    if (this.source.get() === "port" || !this.context.seekPlayback) return false;
    return !!this.extent && ns >= this.extent[0] && ns <= this.extent[1];
  }

  async play(request: Request<"play">): Promise<void> {
    this.follow((await ask(this.carry, "play", request)).playback);
  }

  call<S extends Service>(service: S, request: Request<S>): Promise<Response<S>> {
    return ask(this.carry, service, request);
  }

  /** Makes an incident ready to be shown, and gives its whole id. */
  async visit(id: string): Promise<string> {
    if (this.feed.list().some((it) => it.id === id)) return id;
    const incident = this.isKnown(id)
      ? (await this.call("get_incident", { id })).incident
      : this.feed.all().find((it) => it.id === id);
    if (!incident) throw new Error("That incident is not in this clip. Connect to a sidecar that has it.");
    this.visited.set(incident);
    return incident.id;
  }

  async change<S extends "review" | "note" | "save" | "resolve" | "pin">(
    service: S,
    request: Request<S>,
  ): Promise<Incident | undefined> {
    const feed = this.feed;
    const { incident } = await ask(this.carry, service, request);
    if (incident && (service === "save" || feed.has(incident.id))) feed.put(incident);
    if (incident?.id === this.visited.get()?.id) this.visited.set(incident);
    this.publish();
    return incident;
  }

  async excerpt(incident: Incident): Promise<Excerpt | undefined> {
    if (!this.isKnown(incident.id)) return this.clipExcerpts.get(outcomeNs(incident));
    return (await ask(this.carry, "get_incident", { id: incident.id, with_excerpt: true })).excerpt;
  }

  private isKnown(id: string): boolean {
    return this.link.get().state === "connected" && !this.unknown.get().includes(id);
  }

  private readonly carry: Carrier = (service, request) =>
    this.carrier?.(service, request) ?? Promise.reject(new Error("No sidecar is connected."));

  private render(state: Immutable<RenderState>): void {
    this.theme.set(state.colorScheme ?? "dark");
    this.extent = state.startTime && state.endTime && [nsOf(state.startTime), nsOf(state.endTime)];
    const source = sourceOf(this.context, state.topics ?? []);
    if (source !== this.source.get()) {
      this.source.set(source);
      this.restart();
    }
    this.playhead.set(state.currentTime && nsOf(state.currentTime));
    this.take(state.currentFrame ?? []);
  }

  private take(events: Immutable<MessageEvent[]>): void {
    for (const { topic, message, receiveTime } of events) {
      if (topic === UPDATES) {
        const update = read("Update", message);
        if (!this.feed.take(update)) this.wake?.();
        this.follow(update.playback);
      } else if (topic === INCIDENTS) {
        const incident = read("Incident", message);
        // The clip's copy is as old as the clip.
        if (!this.feed.has(incident.id)) this.feed.put(incident);
        this.wake?.();
      } else if (topic === EXCERPTS) {
        // An excerpt is logged at its incident's outcome.
        this.clipExcerpts.set(nsOf(receiveTime), read("Excerpt", message));
        this.excerptsRead.set(this.clipExcerpts.size);
      }
    }
    this.publish();
  }

  private follow(playback?: Playback): void {
    this.playing.set(playback?.incident_id ?? "");
  }

  private publish(): void {
    this.incidents.set(this.feed.list());
  }

  private stop(): void {
    for (const stop of this.stops.splice(0)) stop?.();
    this.carrier = undefined;
    this.wake?.();
  }

  private restart(): void {
    this.stop();
    const { context } = this;
    const source = this.source.get();
    const url = this.settings.url();
    this.feed = new Feed();
    this.unknown.set([]);
    this.visited.set(undefined);
    this.follow();
    this.publish();
    // A viewer that cannot read a whole topic still delivers these as the playhead passes them.
    const topics = { port: [UPDATES], clip: [INCIDENTS, EXCERPTS], other: [] }[source];
    context.subscribe(topics.map((topic) => ({ topic })));
    if (source === "clip") this.stops = topics.map((topic) => readWhole(context, topic, (events) => this.take(events)));
    if (source === "port") {
      this.carrier = probing(async (service, request) => context.callService?.(service, request));
    } else if (url) {
      const socket = new Socket(url);
      this.carrier = socket.carry;
      this.stops.push(() => socket.close());
    }
    this.link.set({ state: this.carrier ? "connecting" : "none" });
    if (!this.carrier) return;
    void this.keepInStep(this.carrier, this.feed);
    this.stops.push(...this.lists.start());
  }

  private async keepInStep(carrier: Carrier, feed: Feed): Promise<void> {
    while (this.carrier === carrier) {
      const woken = new Promise<void>((resolve) => (this.wake = resolve));
      let link: Link;
      try {
        const status = await ask(carrier, "status", {});
        const { counters, bridge } = status;
        if (!isSame(healthOf(status), this.health.get())) this.health.set(healthOf(status));
        if (this.source.get() === "clip") await this.refreshClip(carrier, feed);
        else await feed.catchUp((cursor) => ask(carrier, "catch_up", { cursor }), this.publish.bind(this));
        const isLive = !!bridge || !!counters?.messages;
        link = { state: "connected", isLive, isBridgeDown: !!bridge && !bridge.connected };
      } catch (error) {
        const isViewers = this.source.get() === "port";
        link = { state: "lost", problem: isViewers ? "The viewer is trying to reconnect." : reasonOf(error) };
      }
      if (this.carrier !== carrier) return;
      if (link.state === "connected" && this.link.get().state === "lost") this.lists.refresh();
      if (!isSame(link, this.link.get())) this.link.set(link);
      await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, BEAT_MS))]);
    }
  }

  private async refreshClip(carrier: Carrier, feed: Feed): Promise<void> {
    const unknown: string[] = [];
    for (const held of feed.all()) {
      try {
        const { incident } = await ask(carrier, "get_incident", { id: held.id });
        if (incident && !isSame(incident, held)) feed.replace(incident);
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        unknown.push(held.id);
      }
    }
    if (unknown.join() !== this.unknown.get().join()) this.unknown.set(unknown);
    this.publish();
  }
}
