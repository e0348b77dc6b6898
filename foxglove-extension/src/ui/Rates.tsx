// The charts of rates. They are plain boxes placed by percent, so their text keeps its size in any pane.
import React, { useState } from "react";
import type { Estimate, Tally } from "../contract/generated";
import { count, printable } from "../incidents/words";
import { bounds, ceiling, figure, minute, roundedUp, tallied } from "../memory/figures";

const DAY_NS = 86_400_000_000_000n;
const FIRST = 6;

/** A dot on its interval. An interval that runs off the axis fades out, and a value beyond it is a ring. */
function Interval({ estimate: { value, low = 0, high = Infinity } = {}, most }: { estimate?: Estimate; most: number }) {
  if (value == undefined) return null;
  const share = (it: number) => `${Math.min(it / most, 1) * 100}%`;
  const style = { "--value": share(value), "--low": share(low), "--high": share(high) } as React.CSSProperties;
  return <i className="interval" data-cut={high > most} data-off={value > most} style={style} />;
}

/** Each period's rate, above the hours that it rests on. */
export function Trend({ periods, periodNs }: { periods: Tally[]; periodNs: bigint }) {
  const [under, setUnder] = useState<Tally>();
  const [most, mostHours] = [ceiling(periods), roundedUp(Math.max(...periods.map(({ hours }) => hours)))];
  const start = ({ start_ns }: Tally) => minute(start_ns).slice(0, periodNs >= DAY_NS ? 10 : 16);
  const told = (period: Tally) => `From ${start(period)}: ${tallied(period)}`;
  return (
    <figure className="trend">
      <div className="scale" aria-hidden>
        <span>{figure(most)}</span>
        <span>0</span>
        <span>{figure(mostHours)} h</span>
      </div>
      <ol onPointerLeave={() => setUnder(undefined)}>
        {periods.map((period, index) => (
          <li key={index} aria-label={told(period)} onPointerEnter={() => setUnder(period)}>
            <span>
              <Interval estimate={period.per_hour} most={most} />
            </span>
            <span>
              <i className="bar" style={{ height: `${(100 * period.hours) / mostHours}%` }} />
            </span>
          </li>
        ))}
      </ol>
      <p className="ends" aria-hidden>
        {[...new Set([periods[0], periods.at(-1)])].map(
          (period, index) => period && <span key={index}>{start(period)}</span>,
        )}
      </p>
      <figcaption>
        {under
          ? told(under)
          : "Dots are rates with 95% intervals, and bars the robot-hours behind them. Times are UTC."}
      </figcaption>
    </figure>
  );
}

export function Rates({ tallies, name = printable }: { tallies: Tally[]; name?: (name: string) => string }) {
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? tallies : tallies.slice(0, FIRST);
  const most = ceiling(shown);
  return (
    <>
      <ol className="rates">
        {shown.map((tally, index) => (
          <li key={index}>
            <span>
              <b>{tally.name ? name(tally.name) : "Not set"}</b>{" "}
              <span className="muted small">
                {count(tally.failures, "failure")} in {figure(tally.hours)} h
              </span>
            </span>
            <span className="rate">
              {tally.per_hour?.value == undefined ? (
                "no rate"
              ) : (
                <>
                  <b>{figure(tally.per_hour.value)}</b> <span className="muted small">{bounds(tally.per_hour)}</span>
                </>
              )}
            </span>
            <span className="rail">
              <Interval estimate={tally.per_hour} most={most} />
            </span>
          </li>
        ))}
      </ol>
      <p className="ends" aria-hidden>
        <span>0</span>
        <span>{figure(most)} an hour, with 95% intervals</span>
      </p>
      {shown.length < tallies.length && (
        <button className="quiet more" onClick={() => setWhole(true)}>
          Show {tallies.length - shown.length} more
        </button>
      )}
    </>
  );
}

/** Parts of a whole, as one bar with its key. */
export function Shares({ parts }: { parts: { name: string; incidents: number; colour: string }[] }) {
  const shown = parts.filter(({ incidents }) => incidents > 0);
  return (
    <figure className="shares">
      <p aria-hidden>
        {shown.map(({ name, incidents, colour }) => (
          <i key={name} style={{ flexGrow: incidents, background: `var(--${colour})` }} />
        ))}
      </p>
      <figcaption>
        {shown.map(({ name, incidents, colour }) => (
          <span key={name}>
            <i style={{ background: `var(--${colour})` }} /> {name} <b>{figure(incidents)}</b>
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
