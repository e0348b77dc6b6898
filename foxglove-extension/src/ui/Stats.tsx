import React, { useMemo, useState } from "react";
import type { GetStatsResponse, Pattern, Tally } from "../contract/generated";
import { kindsOf } from "../incidents/filter";
import { kindWord, printable } from "../incidents/words";
import { figure, headlines, listed } from "../memory/figures";
import type { Session } from "../session";
import { useAnswer, useCell } from "./hooks";
import { Changed, PatternFacts, Standing } from "./Pattern";
import { Rates, Shares, Trend } from "./Rates";
import { Waiting } from "./Waiting";

const SPANS = { "All time": 0, "Last 24 hours": 1, "Last 7 days": 7, "Last 30 days": 30, "Last 90 days": 90 };
const STATES = [
  ["resolved", "Resolved", "green"],
  ["duplicate", "Duplicate", "teal"],
  ["wont_fix", "Won’t fix", "muted"],
  ["investigating", "Investigating", "blue"],
  ["open", "Open", "amber"],
] as const;
const NARROWING = { days: "0", since_ns: 0n, robot_id: "", site: "", kind: "" };
const DEFAULT_VERSIONS = { version_before: "", version_after: "" };

function spanOf(days: string) {
  return { days, since_ns: days === "0" ? 0n : BigInt(Date.now() - Number(days) * 86_400_000) * 1_000_000n };
}

export function Stats({ session, isShown }: { session: Session; isShown: boolean }) {
  const [{ days, ...narrowing }, setNarrowing] = useState(NARROWING);
  const [versions, setVersions] = useState(DEFAULT_VERSIONS);
  const { answer: stats, problem, isStale } = useAnswer(session, "stats", isShown && { ...narrowing, ...versions });
  const incidents = useCell(session.incidents);
  // A narrowed answer names only what is left, so the listed incidents give the other choices.
  const known = useMemo(() => {
    const all = isShown ? incidents : [];
    return {
      robot_id: all.map((it) => it.identity?.robot_id ?? ""),
      site: all.map((it) => it.identity?.site ?? ""),
      kind: all.flatMap((it) => kindsOf(it).slice(0, 1)),
    };
  }, [incidents, isShown]);
  if (!isShown) return null;

  const narrow = (part: Partial<typeof NARROWING>) => {
    setNarrowing({ days, ...narrowing, ...part });
    setVersions(DEFAULT_VERSIONS);
  };
  const choice = (field: keyof typeof known, label: string, tallies: Tally[] = [], name = printable) => {
    const names = [...new Set([...known[field], ...tallies.map((it) => it.name), narrowing[field]])]
      .filter(Boolean)
      .sort();
    return (
      (names.length > 1 || narrowing[field]) && (
        <select
          aria-label={`Which ${label}`}
          value={narrowing[field]}
          onChange={({ target }) => narrow({ [field]: target.value })}
        >
          <option value="">Any {label}</option>
          {names.map((each) => (
            <option key={each} value={each}>
              {name(each)}
            </option>
          ))}
        </select>
      )
    );
  };
  return (
    <div className="page sheet" aria-busy={isStale}>
      <div className="choices">
        <select aria-label="Period" value={days} onChange={({ target }) => narrow(spanOf(target.value))}>
          {Object.entries(SPANS).map(([name, length]) => (
            <option key={name} value={length}>
              {name}
            </option>
          ))}
        </select>
        {choice("robot_id", "robot", stats?.robots)}
        {choice("site", "site", stats?.sites)}
        {choice("kind", "kind", stats?.kinds, kindWord)}
      </div>
      {stats ? <Figures stats={stats} onCompare={setVersions} /> : <Waiting problem={problem} />}
    </div>
  );
}

function Figures({
  stats,
  onCompare,
}: {
  stats: GetStatsResponse;
  onCompare: (versions: typeof DEFAULT_VERSIONS) => void;
}) {
  const { periods, patterns, comparison, recurrences, left_out, failure_classes } = stats;
  const failures = stats.total?.failures ?? 0;
  const part = (name: string, isShown: boolean, body: React.ReactNode) =>
    isShown && (
      <section aria-label={name}>
        <h3>{name}</h3>
        {body}
      </section>
    );
  const pair = { version_before: comparison?.before?.name ?? "", version_after: comparison?.after?.name ?? "" };
  const ran = stats.policy_versions.filter(({ name, hours }) => name && hours > 0).map(({ name }) => name);
  const version = (end: keyof typeof pair, label: string) => (
    <select aria-label={label} value={pair[end]} onChange={({ target }) => onCompare({ ...pair, [end]: target.value })}>
      {ran.map((name) => (
        <option key={name} value={name} disabled={name !== pair[end] && Object.values(pair).includes(name)}>
          {printable(name)}
        </option>
      ))}
    </select>
  );
  const states = STATES.map(([state, name, colour]) => ({
    name,
    colour,
    incidents: stats.states.find((it) => it.name === state)?.incidents ?? 0,
  }));
  return (
    <>
      <dl className="totals" aria-label="Totals">
        {headlines(stats).map(([label, value, beside]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              <b>{value}</b> {beside}
            </dd>
          </div>
        ))}
      </dl>
      {stats.notes.map((note, index) => (
        <p key={index} className="doubt">
          {printable(note)}
        </p>
      ))}
      {part(
        "Failures per robot-hour",
        periods.some(({ hours }) => hours > 0),
        <Trend periods={periods} periodNs={stats.period_ns} />,
      )}
      {part("Top patterns", patterns.length > 0, <Top patterns={patterns} />)}
      <div className="pairs">
        {part(
          "Recurrence",
          failures > 0,
          <Shares
            parts={[
              { name: "Seen before", incidents: recurrences, colour: "accent" },
              { name: "First of a pattern", incidents: failures - recurrences, colour: "muted" },
            ]}
          />,
        )}
        {part("Resolutions", failures > 0, <Shares parts={states} />)}
        {part(
          "By policy version",
          stats.policy_versions.length > 1,
          <>
            <Rates tallies={stats.policy_versions.toReversed()} />
            {comparison && ran.length > 2 && (
              <p className="choices">
                Compare {version("version_after", "Later version")} with {version("version_before", "Earlier version")}
              </p>
            )}
            {comparison && (
              <p
                className="finding"
                data-tone={{ TREND_MORE: "error", TREND_FEWER: "STATUS_TRUSTED" }[comparison.trend as string]}
              >
                {printable(comparison.sentence)}
              </p>
            )}
          </>,
        )}
        {part("By kind", stats.kinds.length > 1, <Rates tallies={stats.kinds} name={kindWord} />)}
        {part("By robot", stats.robots.length > 1, <Rates tallies={stats.robots} />)}
        {part("By site", stats.sites.length > 1, <Rates tallies={stats.sites} />)}
      </div>
      {failure_classes.length > 0 && <p className="muted">Failure classes: {listed(failure_classes, Infinity)}.</p>}
      {left_out.length > 0 && <p className="muted">Not counted: {listed(left_out, Infinity)}.</p>}
    </>
  );
}

function Top({ patterns }: { patterns: Pattern[] }) {
  const most = Math.max(...patterns.map(({ incidents }) => incidents));
  return patterns.map((pattern) => (
    <details key={pattern.id} className="pattern ranked">
      <summary>
        <span>
          {printable(pattern.title)} <Standing pattern={pattern} />
        </span>
        <b>{figure(pattern.incidents)}</b>
        <span className="rail">
          <i className="bar" style={{ width: `${(100 * pattern.incidents) / most}%` }} />
        </span>
      </summary>
      <PatternFacts pattern={pattern} />
      {pattern.changes && (
        <>
          <h3>Changed before it {pattern.returns ? "returned" : "began"}</h3>
          <Changed changes={pattern.changes} />
        </>
      )}
    </details>
  ));
}
