import { createContext } from "react";

export type View = "incidents" | "robots" | "jobs" | "stats" | "ask" | "status";
export type Pane = "evidence" | "before" | "resolution";

/** Where in the panel a person is. */
export interface Place {
  view: View;
  id: string;
  pane: Pane;
  /** The one that is unfolded among the jobs. */
  job: string;
}

export const START: Place = { view: "incidents", id: "", pane: "evidence", job: "" };

/** Opens an incident or a job by its id, from anywhere, with a way back. */
export const OpenContext = createContext<(id: string, among?: "jobs") => void>(() => undefined);
