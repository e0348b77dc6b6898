import React, { useEffect, useMemo, useRef, useState } from "react";
import type { Incident } from "../contract/generated";
import { outcomeNs } from "../incidents/feed";
import { matcher, NO_FILTER, type Filter } from "../incidents/filter";
import { momentOf, type Moment } from "../incidents/link";
import type { Session } from "../session";
import { reasonOf } from "../sidecar/services";
import { Ask } from "./Ask";
import { Detail } from "./Detail";
import { Empty, Notices } from "./Connection";
import { Filters } from "./Filters";
import { useCell, useSize } from "./hooks";
import { Jobs } from "./Jobs";
import { KeysContext, type Keys } from "./keys";
import { List } from "./List";
import { OpenContext, START, type Place } from "./place";
import { Robots } from "./Robots";
import { Stats } from "./Stats";
import { Status } from "./Status";
import { KeyHelp, Toast, TopBar, type Said } from "./TopBar";

// Pixels. Narrower than this, the list and the incident take turns.
const WIDE = 760;

// A viewer makes its panels anew on each reconnect, and the place should outlast that.
const memory = { place: START, isOpen: false, filter: NO_FILTER, linked: momentOf(location.hash) };

export function Panel({ session }: { session: Session }) {
  const incidents = useCell(session.incidents);
  const source = useCell(session.source);
  const theme = useCell(session.theme);
  const [{ width }, measured] = useSize();
  const root = useRef<HTMLDivElement>(null);
  const [keys] = useState(() => new Set<Keys>());
  const [filter, setFilter] = useState(memory.filter);
  const [linked, setLinked] = useState(memory.linked);
  const [place, setPlace] = useState(linked ? { ...START, id: linked.id } : memory.place);
  // Where each link to an incident was followed from.
  const [trail, setTrail] = useState<Place[]>([]);
  const visited = useCell(session.visited);
  const { id, view, pane } = place;
  const move = (to: Partial<Place>) => setPlace((now) => ({ ...now, ...to }));
  const [isOpen, setOpen] = useState(memory.isOpen || !!linked);
  // The incident just reviewed stays in a list that it no longer fits, so that "next" keeps its place.
  const [kept, setKept] = useState("");
  const [said, say] = useState<Said>();
  const [isHelping, setHelping] = useState(false);
  useEffect(() => void Object.assign(memory, { place, isOpen, filter, linked }));

  const isAlone = source === "clip" && incidents.length === 1;
  const isWide = width >= WIDE;
  const shown = useMemo(() => {
    const matches = matcher(filter);
    return isAlone ? incidents : incidents.filter((incident) => incident.id === kept || matches(incident));
  }, [incidents, filter, kept, isAlone]);
  const chosen =
    incidents.find((incident) => incident.id === id) ??
    (visited?.id === id ? visited : undefined) ??
    incidents.find((incident) => incident.linked.some((other) => other.id === id)) ??
    (linked && !isAlone ? undefined : shown[0]);
  const hasDetail = !!chosen && (isAlone || isWide || isOpen);
  const hasList = incidents.length > 0 && !isAlone && (isWide || !hasDetail);
  // Once an incident is on show, a newer one must not take its place.
  const isLoaded = useCell(session.link).state !== "connecting";
  if (chosen && chosen.id !== id && isLoaded) move({ id: chosen.id });

  const attempt = (action: Promise<unknown>) =>
    void action.catch((error: unknown) => say({ text: reasonOf(error), isError: true }));
  const focus = () => root.current?.focus({ preventScroll: true });
  const choose = (incident: Incident | undefined) => {
    if (!incident) return;
    move({ id: incident.id });
    setTrail([]);
    setKept("");
    setLinked(undefined);
    if (session.holds(outcomeNs(incident))) attempt(session.seek(incident, outcomeNs(incident)));
  };
  const step = (by: number) => choose(shown[Math.max(0, shown.findIndex((it) => it === chosen) + by)]);
  const go = async (to: Place, nextTrail: Place[]) => {
    setPlace({ ...to, id: to.id && to.view === "incidents" ? await session.visit(to.id) : to.id });
    setTrail(nextTrail);
    setOpen(true);
    focus();
  };
  const open = (other: string, among?: "jobs") =>
    attempt(go(among ? { ...place, view: among, job: other } : { ...START, id: other }, [...trail, place]));
  const back = () => {
    const before = trail.at(-1);
    setTrail(trail.slice(0, -1));
    if (before) attempt(go(before, trail.slice(0, -1)));
    else setOpen(false);
    focus();
  };
  const isOnIncidents = view === "incidents";
  const canGoBack = trail.length > 0 || (isOnIncidents && hasDetail && !hasList && !isAlone);
  const follow = (moment: Moment) => {
    setLinked(moment);
    move({ id: moment.id });
    setOpen(true);
    focus();
  };
  const refilter = (next: Filter) => {
    const moment = momentOf(next.search);
    if (!moment) setFilter(next);
    else if (incidents.some((incident) => [incident, ...incident.linked].some((it) => it.id === moment.id)))
      follow(moment);
    else say({ text: `The link is to incident ${moment.id}, which is not here.`, isError: true });
    setKept("");
  };

  const own: Keys = {
    j: () => step(1),
    k: () => step(-1),
    ArrowDown: hasList && (() => step(1)),
    ArrowUp: hasList && (() => step(-1)),
    Home: hasList && (() => choose(shown[0])),
    End: hasList && (() => choose(shown.at(-1))),
    Enter: !hasDetail && (() => setOpen(true)),
  };
  const always: Keys = {
    Escape: isHelping
      ? () => setHelping(false)
      : canGoBack
        ? back
        : !isOnIncidents && (() => move({ view: "incidents" })),
    "?": () => setHelping(!isHelping),
  };
  const onKeyDown = (event: React.KeyboardEvent) => {
    const target = event.target as HTMLElement;
    const isTaken =
      target.closest("input, select, form") ?? (event.key === "Enter" && target.closest("button, summary, a"));
    if (isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = [...(isOnIncidents ? [...keys, own] : []), always].map((each) => each[event.key]).find(Boolean);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    // The focused button may be about to go, and the keys would go with it.
    focus();
    action();
  };

  return (
    <KeysContext.Provider value={keys}>
      <OpenContext.Provider value={open}>
        <div className="backtrail" data-theme={theme} ref={root} tabIndex={-1} onKeyDown={onKeyDown}>
          <TopBar
            session={session}
            view={view}
            onView={(next) => {
              // A second press on Incidents goes back to the list, or to the clip's own.
              if (next === "incidents" && isOnIncidents) setOpen(false);
              move({ view: next, ...(isAlone && { id: "" }) });
              setTrail([]);
            }}
            onBack={canGoBack ? back : undefined}
            onHelp={() => setHelping(!isHelping)}
            onSaved={(incident) => {
              move({ id: incident.id, view: "incidents" });
              say({ text: "Saved. Its clip is whole once the post-roll has passed." });
            }}
            attempt={attempt}
          />
          <Notices session={session} attempt={attempt} />
          {/* Views stay mounted, so that a question or a draft outlasts a look elsewhere. */}
          <div className="columns" ref={measured}>
            <Stats session={session} isShown={view === "stats"} />
            <Ask session={session} isShown={view === "ask"} />
            {view === "robots" && <Robots session={session} />}
            {view === "jobs" && (
              <Jobs session={session} chosen={place.job} onChoose={(job) => move({ job })} attempt={attempt} />
            )}
            {view === "status" && <Status session={session} />}
            <div className="columns" hidden={!isOnIncidents}>
              {!incidents.length && <Empty session={session} />}
              {hasList && (
                <nav className={isWide ? "side" : "side only"} aria-label="Incidents">
                  <Filters
                    incidents={incidents}
                    shown={shown.length}
                    filter={filter}
                    onChange={refilter}
                    onLeave={focus}
                  />
                  <List
                    session={session}
                    incidents={shown}
                    chosen={chosen}
                    onChoose={(incident) => {
                      choose(incident);
                      setOpen(true);
                      focus();
                    }}
                    onClear={() => setFilter(NO_FILTER)}
                  />
                </nav>
              )}
              {hasDetail && (
                <Detail
                  key={chosen.id}
                  session={session}
                  incident={chosen}
                  pane={pane}
                  onPane={(next) => move({ pane: next })}
                  linked={linked?.id === chosen.id ? linked.ns : undefined}
                  onFollowed={() => setLinked(undefined)}
                  onReviewing={() => setKept(chosen.id)}
                  say={say}
                  attempt={attempt}
                  focus={focus}
                />
              )}
              {hasList && isWide && !chosen && <p className="empty muted">No incident is chosen.</p>}
            </div>
          </div>
          {isHelping && <KeyHelp onClose={() => setHelping(false)} />}
          <Toast said={said} onDone={say} />
        </div>
      </OpenContext.Provider>
    </KeysContext.Provider>
  );
}
