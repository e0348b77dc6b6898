import React, { useMemo, useState } from "react";
import type { Series } from "../contract/generated";
import { curvesOf, samplesOn } from "../incidents/curves";
import { offset, printable, quantity } from "../incidents/words";
import { across, at, offsetUnder, Playhead, Stretches, Ticks } from "./marks";
import type { Scene, Span } from "./scene";

const FIRST = 6;

export function Plots({ scene, series, span }: { scene: Scene; series: Series[]; span?: Span }) {
  const [isWhole, setWhole] = useState(false);
  if (!series.length) return null;
  return (
    <>
      <div className="plots">
        {(isWhole ? series : series.slice(0, FIRST)).map((each, index) => (
          <Plot key={index} scene={scene} series={each} span={span} />
        ))}
      </div>
      {!isWhole && series.length > FIRST && (
        <button className="quiet more" onClick={() => setWhole(true)}>
          Show all {series.length} plots
        </button>
      )}
    </>
  );
}

function Plot({ scene, series, span }: { scene: Scene; series: Series; span?: Span }) {
  const { axis } = scene;
  const [pointer, setPointer] = useState<number>();
  const samples = useMemo(() => samplesOn(axis, series), [axis, series]);
  const curves = useMemo(
    () => (series.labels.length ? undefined : curvesOf(axis, series, samples)),
    [axis, series, samples],
  );
  const number = (value: number) => quantity(value, curves ? curves.high - curves.low : 0);
  const under = pointer == undefined ? undefined : samples.findLast((sample) => sample.offset <= pointer);
  // A rule's term such as speed(/odom) names its own topic.
  const name = printable(
    span || !series.topic || series.field.includes("(/") ? series.field : `${series.topic} ${series.field}`,
  );
  return (
    <figure className="plot" data-role={series.role} aria-label={name}>
      <figcaption>
        <span className="cut" title={name}>
          {name} {series.unit && <span className="muted">({printable(series.unit)})</span>}
        </span>
        {under ? (
          <span className="legend">
            <b>{printable(series.labels[under.value] ?? number(under.value))}</b>
            {curves && !Number.isNaN(under.expected) && `expected ${number(under.expected)}`} at {offset(under.offset)}
          </span>
        ) : (
          curves?.expected && (
            <span className="legend">
              <i className="is" /> actual <i className="should" /> expected ±
              {quantity(series.tolerance, series.tolerance * 10)}
            </span>
          )
        )}
      </figcaption>
      <div className="scale" aria-hidden>
        {curves && [...new Set([curves.high, curves.low])].map((value) => <span key={value}>{number(value)}</span>)}
      </div>
      <div
        className="area"
        onPointerMove={(event) => setPointer(offsetUnder(axis, event))}
        onPointerLeave={() => setPointer(undefined)}
        onClick={(event) => scene.seek(axis.time(offsetUnder(axis, event)))}
      >
        {span && <i className="shade" style={across(axis, span)} />}
        <Stretches axis={axis} series={series} samples={samples} />
        {curves && (
          <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden>
            {(["band", "expected", "held", "actual", "dots"] as const).map(
              (layer) => curves[layer] && <path key={layer} className={layer} d={curves[layer]} />,
            )}
          </svg>
        )}
        {!curves && !series.labels.length && <span className="muted small">no values</span>}
        <i className="zero" style={at(axis, 0)} />
        {pointer != undefined && <i className="grid pointer" style={at(axis, pointer)} />}
        <Playhead scene={scene} />
      </div>
      <Ticks axis={axis} most={3} />
    </figure>
  );
}
