// What the timeline and the plots both draw on the shared axis.
import React from "react";
import type { Series } from "../contract/generated";
import type { Axis } from "../incidents/axis";
import { stretchesOf, type Sample } from "../incidents/curves";
import { printable } from "../incidents/words";
import { useCell } from "./hooks";
import type { Scene } from "./scene";

const LABEL_COLOURS = 5;

export const at = (axis: Axis, offset: number) => ({ left: `${axis.percent(offset)}%` });

export function across(axis: Axis, { time_ns, end_ns }: { time_ns: bigint; end_ns: bigint }) {
  const [start, end] = [axis.percent(axis.offset(time_ns)), axis.percent(axis.offset(end_ns))];
  return { left: `${start}%`, width: `${Math.max(end - start, 0)}%` };
}

export function offsetUnder(axis: Axis, event: React.MouseEvent): number {
  const { left, width } = event.currentTarget.getBoundingClientRect();
  return axis.at((event.clientX - left) / width);
}

/** It alone follows the viewer's clock, so playing redraws nothing else. */
export function Playhead({ scene: { axis, playhead } }: { scene: Scene }) {
  const ns = useCell(playhead);
  if (ns == undefined || !axis.holds(axis.offset(ns))) return null;
  return <i className="playhead" style={at(axis, axis.offset(ns))} />;
}

export function Ticks({ axis, most }: { axis: Axis; most: number }) {
  return (
    <div className="ticks" aria-hidden>
      {axis.ticks(most).map((tick) => (
        <span key={tick} style={at(axis, tick)} className={axis.percent(tick) < 3 ? "first" : undefined}>
          {tick ? `−${-tick} s` : "0"}
        </span>
      ))}
    </div>
  );
}

export function Stretches({ axis, series, samples }: { axis: Axis; series: Series; samples: Sample[] }) {
  return stretchesOf(axis, series, samples).map(({ start, end, label, value }, index) => (
    <span
      key={index}
      className="stretch"
      title={printable(label)}
      data-colour={value % LABEL_COLOURS}
      style={{ ...at(axis, start), width: `${axis.percent(end) - axis.percent(start)}%` }}
    >
      {printable(label)}
    </span>
  ));
}
