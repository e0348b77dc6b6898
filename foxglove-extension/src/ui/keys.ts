import { createContext, useContext, useEffect } from "react";

/** By `KeyboardEvent.key`. A key with no action is left to the viewer. */
export type Keys = Record<string, (() => void) | false | undefined>;

/** The keys of whatever the panel now shows. */
export const KeysContext = createContext(new Set<Keys>());

export function useKeys(keys: Keys): void {
  const all = useContext(KeysContext);
  useEffect(() => {
    all.add(keys);
    return () => void all.delete(keys);
  });
}

export const KEY_HELP = [
  ["j k ↓ ↑", "Next and previous incident"],
  ["Enter", "Open the incident"],
  ["/", "Search"],
  ["r", "Only those to review"],
  ["1 … 9", "Choose a lead and go to it"],
  ["g", "Go to the outcome"],
  ["c", "Confirm the chosen lead"],
  ["a", "Name another span"],
  ["o", "Cause outside the software"],
  ["x", "Exclude"],
  ["n", "Note at the playhead"],
  ["e b f", "Evidence; seen before; resolution"],
  ["l", "Copy a link to this moment"],
  ["s", "Save a clip now"],
  ["Esc", "Cancel, or go back"],
] as const;
