import React from "react";
import type { DiskUse } from "../contract/generated";
import { capital, count, printable, seconds, size } from "../incidents/words";
import { figure, minute, wait } from "../memory/figures";
import type { Session } from "../session";
import { isFailing } from "../sidecar/health";
import { FactList } from "./FactList";
import { useAnswer, useCell } from "./hooks";
import { Waiting } from "./Waiting";

/** What the sidecar cannot see, what it cannot send, and what it keeps. */
export function Status({ session }: { session: Session }) {
  const { version, watching, blind, problems, targets } = useCell(session.health);
  const { answer, problem } = useAnswer(session, "disk", {});
  return (
    <div className="page sheet">
      {problems.length > 0 && (
        <section aria-label="Problems">
          <h3>Problems</h3>
          <ul className="cards">
            {problems.map((text, index) => (
              <li key={index} className="doubt">
                {printable(text)}
              </li>
            ))}
          </ul>
        </section>
      )}
      <section aria-label="Detectors">
        <h3>Detectors</h3>
        <ul className="cards">
          <li>
            {watching.length ? `Watching for ${printable(watching.join(", "))}.` : "No detector is watching a robot."}
          </li>
          {blind.map(({ names, obstacle, remedy }, index) => (
            <li key={index} className="doubt">
              <b>Blind to {printable(names.join(", "))}:</b> {printable(obstacle)}
              <p className="muted">{printable(remedy)}</p>
            </li>
          ))}
        </ul>
      </section>
      <section aria-label="Alerts">
        <h3>Alerts</h3>
        {!targets.length && <p className="muted">None is set in backtrail.toml.</p>}
        <ul className="cards">
          {targets.map((target) => (
            <li key={target.name} className={isFailing(target) ? "doubt" : undefined}>
              <b>{printable(target.name)}:</b> {figure(target.sent)} sent, {figure(target.waiting)} waiting,{" "}
              {figure(target.failed)} failed
              {target.problem && <p>{printable(capital(target.problem))}</p>}
              {target.next_try_ns > 0 && <p className="muted">The next try is at {minute(target.next_try_ns)}.</p>}
              {target.failed > 0 && (
                <p className="muted">
                  <code>backtrail alerts --retry</code> sends the failed ones again.
                </p>
              )}
            </li>
          ))}
        </ul>
      </section>
      <section aria-label="Disk">
        <h3>Disk</h3>
        {answer?.use ? <Disk use={answer.use} /> : <Waiting problem={problem} />}
      </section>
      <p className="muted small">Backtrail {printable(version)}</p>
    </div>
  );
}

function Disk({ use }: { use: DiskUse }) {
  const { cap_bytes, clip_bytes, cold_after_ns, delete_after_ns } = use;
  const after = (ns: bigint) => (ns ? `after ${wait(seconds(ns) / 3600)}` : "never");
  const rows = {
    Pinned: `${size(use.pinned_bytes)} in ${count(use.pinned_clips, "clip")}`,
    // A tenant is not told the size of a store that others share.
    Store: (use.store_bytes ? `${size(use.store_bytes)} for ` : "") + count(use.incidents, "incident"),
    "Jobs’ files": use.job_bytes ? size(use.job_bytes) : "",
    "Other recordings": size(use.other_bytes),
    Free: size(use.free_bytes),
    "Clips go cold": after(cold_after_ns),
    "Incidents are deleted": after(delete_after_ns),
  };
  return (
    <div className="pattern">
      <p>
        <b>{size(clip_bytes)}</b> in {count(use.clips, "clip")},{" "}
        {cap_bytes ? `of at most ${size(cap_bytes)}` : "with no cap"}
      </p>
      {cap_bytes > 0 && (
        <span className="rail">
          <i className="bar" style={{ width: `${Math.min((100 * Number(clip_bytes)) / Number(cap_bytes), 100)}%` }} />
        </span>
      )}
      <FactList facts={rows} />
    </div>
  );
}
