import React, { useMemo } from "react";
import type { Ensemble } from "../contract/generated";
import { read } from "../contract/read";
import { short } from "../replay/jobs";
import type { Session } from "../session";
import { useAnswer } from "./hooks";
import { Plots } from "./Plot";
import type { Scene } from "./scene";
import { Sentences } from "./Sentences";

export function distribution({ distribution: [low = NaN, , median = NaN, , high = NaN], ...rest }: Ensemble): string {
  return (
    `In perturbed rollouts of ${rest.request?.policy ?? "its policy"}, the return over ${short(rest.horizon_s)} s has ` +
    `a median of ${short(median, 3)}, and 90% lie from ${short(low, 3)} to ${short(high, 3)}.`
  );
}

/** The sidecar gives q_proxy_return only while its check against physics stands, and otherwise says why not. */
export function Value({ session, scene, version }: { session: Session; scene: Scene; version: unknown }) {
  const { answer, problem } = useAnswer(session, "value", { incident_id: scene.incident.id }, version, "dear");
  // After a refusal, an earlier answer no longer stands.
  const value = problem ? undefined : answer?.value;
  const series = useMemo(
    () =>
      (["q_proxy_return", "disagreement"] as const).map((field) =>
        read("Series", { field, role: "ROLE_SIGNAL", offsets_s: value?.offsets_s, values: value?.[field] }),
      ),
    [value],
  );
  if (!value && !problem) return null;
  const isShown = !!value?.q_proxy_return.length;
  const said = isShown
    ? `It is an ensemble’s estimate, and has no tier. ${value.ensemble?.verdict?.text ?? ""}`
    : `q_proxy_return is not shown. ${value?.why_not_shown ?? problem ?? ""}`;
  return (
    <section className="value" aria-label="Value">
      <h3>Value estimate</h3>
      {isShown && <Plots scene={scene} series={series} />}
      <p className="muted">
        <Sentences text={`${said} ${value?.ensemble ? distribution(value.ensemble) : ""}`} />
      </p>
    </section>
  );
}
