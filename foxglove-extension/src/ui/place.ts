import { createContext } from "react";

export type View = "incidents" | "stats" | "ask" | "status";
export type Pane = "evidence" | "before" | "resolution";

/** Where in the panel a person is. */
export interface Place {
  view: View;
  id: string;
  pane: Pane;
}

export const START: Place = { view: "incidents", id: "", pane: "evidence" };

/** Opens an incident by its id, from anywhere, with a way back. */
export const OpenContext = createContext<(id: string) => void>(() => undefined);
