import React, { useState } from "react";
import { curvesOf, samplesOn, seriesOf } from "../incidents/curves";
import { outcomeNs } from "../incidents/feed";
import { duration, isOutside, isReported, kindWord, offset, printable, span, word } from "../incidents/words";
import { useCell, useSize } from "./hooks";
import { Icon } from "./Icon";
import { across, at, offsetUnder, Playhead, Stretches, Ticks } from "./marks";
import { confirmedSpan, decisionTopics, partOf, type Scene, type Span } from "./scene";

// More lanes than this wait behind a button, unless they hold a lead or a departure.
const LANES = 8;
// Pixels that make a click a drag.
const DRAG = 5;
// Pixels from one lead's number to the next, at least.
const BADGE = 19;

interface Props {
  scene: Scene;
  rank: number;
  /** The span that the reviewer is naming. */
  named?: Span;
  onPick: (rank: number) => void;
  onName?: (span: Span) => void;
}

export function Timeline(props: Props) {
  const { scene } = props;
  const { incident, axis } = scene;
  const [{ width }, measured] = useSize();
  const [isWhole, setWhole] = useState(false);
  const decisions = decisionTopics(scene);
  const signals = incident.chain.filter(({ role }) => role === "ROLE_SIGNAL").map(({ topic }) => topic);
  const marked = new Set([...incident.bindings, ...incident.chain, ...incident.reviews].map(({ topic }) => topic));
  // With no decision blamed, the finding is a signal, which would else come last.
  const origins = isOutside(incident) ? incident.chain.filter(({ part }) => part === "PART_ORIGIN") : [];
  const all = [...new Set([...origins.map(({ topic }) => topic), ...decisions, ...signals])];
  const lanes = all.filter((topic, index) => isWhole || index < LANES || marked.has(topic));
  const notes = incident.notes.filter(({ time_ns = 0n }) => axis.holds(axis.offset(time_ns)));
  return (
    <section aria-label="Timeline">
      <h3>
        Timeline <Readout scene={scene} />
      </h3>
      <div className="timeline">
        <div className="over" ref={measured}>
          {axis.ticks(Math.max(2, width / 70)).map((tick) => (
            <i key={tick} className={tick ? "grid" : "zero"} style={at(axis, tick)} />
          ))}
          <Playhead scene={scene} />
        </div>
        <div className="lane outcome">
          <span className="name cut">
            {isReported(incident) ? "reported" : printable(incident.outcome?.topic ?? "")}
          </span>
          <div className="track">
            <button
              className="flag cut"
              style={{ right: `${100 - axis.percent(0)}%` }}
              title="Go to the outcome (g)"
              onClick={() => scene.seek(outcomeNs(incident))}
            >
              {kindWord(incident.outcome?.kind)}
            </button>
          </div>
        </div>
        {lanes.map((topic) => (
          <Lane key={topic} {...props} topic={topic} width={width} isDecision={decisions.includes(topic)} />
        ))}
        {notes.length > 0 && (
          <div className="lane">
            <span className="name muted">notes</span>
            <div className="track">
              {notes.map(({ time_ns = 0n, text }, index) => (
                <button
                  key={index}
                  className="pin"
                  style={at(axis, axis.offset(time_ns))}
                  title={printable(text)}
                  onClick={() => scene.seek(time_ns)}
                >
                  <Icon name="note" />
                </button>
              ))}
            </div>
          </div>
        )}
        <Ticks axis={axis} most={Math.max(2, width / 70)} />
      </div>
      {lanes.length < all.length && (
        <button className="quiet more" onClick={() => setWhole(true)}>
          Show all {all.length} topics
        </button>
      )}
    </section>
  );
}

/** How many pixels each lead's number moves left, so that none hides another. */
function nudges({ axis }: Scene, leads: Span[], width: number): Map<Span, number> {
  let limit = Infinity;
  const latestFirst = leads.toSorted((a, b) => Number(b.time_ns - a.time_ns));
  return new Map(
    latestFirst.map((lead) => {
      const x = (axis.percent(axis.offset(lead.time_ns)) / 100) * width;
      limit = Math.min(x, limit - BADGE);
      return [lead, x - limit];
    }),
  );
}

function Readout({ scene: { axis, playhead, incident } }: { scene: Scene }) {
  const ns = useCell(playhead);
  if (ns == undefined || !incident.clip || ns < incident.clip.start_ns || ns > incident.clip.end_ns) return null;
  return <span className="readout">playhead {offset(axis.offset(ns))}</span>;
}

function Lane({
  scene,
  rank,
  named,
  onPick,
  onName,
  topic,
  width,
  isDecision,
}: Props & { topic: string; width: number; isDecision: boolean }) {
  const { incident, axis } = scene;
  const [press, setPress] = useState<{ x: number; from: number; to?: number }>();
  const leads = incident.bindings.filter((it) => it.topic === topic);
  const [lead] = leads;
  const nudged = nudges(scene, leads, width);
  const departures = incident.chain.filter((it) => it.topic === topic);
  const own = scene.series.filter((it) => it.topic === topic && it.role !== "ROLE_OUTCOME");
  const series = (lead && seriesOf(lead, own)[0]) ?? own.find((it) => it.field === departures[0]?.field) ?? own[0];
  // A lane is too low for what was expected. The plots have it.
  const samples = series ? samplesOn(axis, series).map((it) => ({ ...it, expected: NaN })) : [];
  const curves = series && !series.labels.length && curvesOf(axis, series, samples);
  // A cause comes before its outcome.
  const between = (a: number, b: number): Span => ({
    topic,
    time_ns: axis.time(Math.min(a, b, 0)),
    end_ns: axis.time(Math.min(Math.max(a, b), 0)),
  });
  const confirmed = confirmedSpan(incident);
  const drawn = press?.to == undefined ? named : between(press.from, press.to);
  return (
    <div
      className="lane"
      data-role={isDecision ? "ROLE_DECISION" : "ROLE_SIGNAL"}
      aria-label={printable(topic)}
      role="group"
    >
      <span className="name cut" title={printable(`${topic} ${series?.field ?? ""}`)}>
        {printable(topic)}
      </span>
      <div
        className="track"
        onPointerDown={(event) => {
          if (event.button || (event.target as Element).closest("button")) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setPress({ x: event.clientX, from: offsetUnder(axis, event) });
        }}
        onPointerMove={(event) => {
          const isDrag = press && onName && isDecision && Math.abs(event.clientX - press.x) > DRAG;
          if (isDrag) setPress({ ...press, to: offsetUnder(axis, event) });
        }}
        onPointerUp={(event) => {
          if (press?.to != undefined) onName?.(between(press.from, press.to));
          else if (press) scene.seek(axis.time(offsetUnder(axis, event)));
          setPress(undefined);
        }}
        onPointerCancel={() => setPress(undefined)}
      >
        {series && <Stretches axis={axis} series={series} samples={samples} />}
        {curves && (
          <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden>
            <path className="actual" d={curves.actual} />
            <path className="held" d={curves.held} />
          </svg>
        )}
        {departures.map((departure, index) => (
          <i
            key={index}
            className="departure"
            data-part={departure.part}
            style={across(axis, departure)}
            title={printable(`${word(departure.part)}: ${departure.reason}`)}
          >
            {!lead && index === 0 && departure.part !== "PART_UNSPECIFIED" && (
              <span data-side={axis.percent(axis.offset(departure.time_ns)) > 50 ? "before" : "over"}>
                {word(departure.part)}
              </span>
            )}
          </i>
        ))}
        {incident.bindings.map(
          (each, index) =>
            each.topic === topic && (
              <span
                key={index}
                className="span"
                data-part={partOf(incident, each)}
                data-chosen={index + 1 === rank}
                style={across(axis, each)}
              >
                <button
                  className="rank"
                  style={{ marginLeft: -(nudged.get(each) ?? 0) }}
                  aria-label={`Lead ${index + 1}`}
                  title={`Lead ${index + 1}, ${span(incident, each)}`}
                  onClick={() => onPick(index + 1)}
                >
                  {index + 1}
                </button>
                {axis.offset(each.time_ns) < axis.start && (
                  <span className="since">◂ {duration(-axis.offset(each.time_ns))} before</span>
                )}
              </span>
            ),
        )}
        {confirmed?.topic === topic && <i className="named" style={across(axis, confirmed)} title="Confirmed" />}
        {drawn?.topic === topic && <i className="named draft" style={across(axis, drawn)} />}
      </div>
    </div>
  );
}
