import React, { useEffect, useMemo, useState } from "react";
import type { Robot } from "../contract/generated";
import { ago, fits, needsAttention, stateOf, troubles, worstFirst } from "../fleet/robots";
import { capital, clock, count, duration, printable } from "../incidents/words";
import { figure, wait } from "../memory/figures";
import type { Session } from "../session";
import { blindOf } from "../sidecar/health";
import { FactList } from "./FactList";
import { useCell, useTick } from "./hooks";
import { Icon } from "./Icon";
import { Sentences } from "./Sentences";
import { Waiting } from "./Waiting";

const PAGE = 50;
const TONES = { online: "STATUS_TRUSTED", stopped: undefined, offline: "STATUS_NEEDS_REVIEW" };

/** A hub's robots, the worst first. */
export function Robots({ session }: { session: Session }) {
  const { lists } = session;
  const robots = useCell(lists.robots.items);
  const problem = useCell(lists.robots.problem);
  const isConnected = useCell(session.link).state === "connected";
  const [search, setSearch] = useState("");
  const [asked, setPage] = useState(0);
  const nowMs = useTick(5000);
  useEffect(() => lists.watchRobots(), [lists]);
  const sorted = useMemo(() => worstFirst(robots), [robots]);
  const shown = useMemo(() => sorted.filter((robot) => fits(robot, search)), [sorted, search]);
  const hasTenants = robots.some(({ tenant_id }) => tenant_id !== robots[0]?.tenant_id);
  const pages = Math.ceil(shown.length / PAGE);
  const page = Math.max(0, Math.min(asked, pages - 1));
  const totals = {
    Robots: robots.length,
    Online: robots.filter(({ online }) => online).length,
    "Need attention": robots.filter(needsAttention).length,
    "Robot-hours": robots.reduce((sum, { hours }) => sum + hours, 0),
  };
  return (
    <div className="page sheet">
      {problem && isConnected && <Waiting problem={problem} />}
      <dl className="totals fleet" aria-label="Fleet">
        {Object.entries(totals).map(([name, total]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <b>{figure(total)}</b>
            </dd>
          </div>
        ))}
      </dl>
      <div className="choices">
        <label className="search">
          <Icon name="search" />
          <input
            aria-label="Search robots"
            placeholder="Id, state, version or problem"
            spellCheck={false}
            value={search}
            onChange={({ target }) => {
              setSearch(target.value);
              setPage(0);
            }}
          />
        </label>
        {pages > 1 && (
          <nav className="choices" aria-label="Pages">
            <span className="muted">
              {figure(page * PAGE + 1)} to {figure(Math.min((page + 1) * PAGE, shown.length))} of {figure(shown.length)}
            </span>
            <button disabled={page === 0} onClick={() => setPage(page - 1)}>
              Previous
            </button>
            <button disabled={page === pages - 1} onClick={() => setPage(page + 1)}>
              Next
            </button>
          </nav>
        )}
      </div>
      {!shown.length && <p className="muted">{robots.length ? "No robot fits." : "No sidecar has reported here."}</p>}
      <ol className="cards" aria-label="Robots">
        {shown.slice(page * PAGE, (page + 1) * PAGE).map((robot) => (
          <Row key={`${robot.tenant_id}\n${robot.robot_id}`} robot={robot} hasTenants={hasTenants} nowMs={nowMs} />
        ))}
      </ol>
    </div>
  );
}

function Row({ robot, hasTenants, nowMs }: { robot: Robot; hasTenants: boolean; nowMs: number }) {
  const [isOpen, setOpen] = useState(false);
  const { robot_id, tenant_id, health, hours, machines, last_seen_ns } = robot;
  const [state, problems, blind] = [stateOf(robot), troubles(robot), blindOf(health?.blind ?? [])];
  const about = [
    `last contact ${ago(last_seen_ns, nowMs)}`,
    hours ? `${hours < 1 ? wait(hours) : `${figure(hours)} h`} run` : "no hours yet",
    health?.waiting && `${figure(health.waiting)} to send`,
    blind.length && `${blind.flatMap(({ names }) => names).length} blind`,
  ];
  const facts = {
    "Last contact": `${clock(last_seen_ns, "short")} UTC. The rest is as of then.`,
    Version: health?.version,
    "Up for": health?.uptime_s ? duration(health.uptime_s) : "",
    Bridge: health?.bridge_connected == undefined ? "" : health.bridge_connected ? "connected" : "not connected",
    Topics: health && figure(health.topics),
  };
  return (
    <li className="fold">
      <button className="title" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <span>
          <b>{printable(hasTenants ? `${tenant_id}/${robot_id}` : robot_id)}</b>{" "}
          {problems.length > 0 && (
            <span className="tag" data-part={machines > 1 ? "outcome" : "PART_ORIGIN"}>
              {machines > 1 ? `${machines} robots, one id` : count(problems.length, "problem")}
            </span>
          )}
          <span className="muted small">{capital(about.filter(Boolean).join(" · "))}</span>
        </span>
        <span className="pill plain" data-tone={TONES[state]}>
          {capital(state)}
        </span>
      </button>
      {problems.slice(0, isOpen ? undefined : 1).map((text, index) => (
        <p key={index} className="doubt">
          <Sentences text={text} />
        </p>
      ))}
      {isOpen &&
        blind.map(({ names, obstacle, remedy }, index) => (
          <p key={index} className="doubt">
            <b>Blind to {printable(names.join(", "))}:</b> {printable(obstacle)}{" "}
            <span className="muted">{printable(remedy)}</span>
          </p>
        ))}
      {isOpen && <FactList facts={facts} />}
    </li>
  );
}
