import React, { useContext } from "react";
import { shortId } from "../incidents/words";
import { OpenContext } from "./place";

export function IncidentLink({ id, children }: React.PropsWithChildren<{ id: string }>) {
  const open = useContext(OpenContext);
  return (
    <button type="button" className="inline link" title={`Open ${shortId(id)}`} onClick={() => open(id)}>
      {children ?? shortId(id)}
    </button>
  );
}
