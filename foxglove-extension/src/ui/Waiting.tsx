import React from "react";
import { printable } from "../incidents/words";

/** Stands in for an answer that has not come. */
export function Waiting({ problem }: { problem?: string }) {
  return problem ? (
    <p className="problem" role="alert">
      {printable(problem)}
    </p>
  ) : (
    <p className="muted">Asking the sidecar…</p>
  );
}
