import React from "react";
import { printable } from "../incidents/words";

/** Named lines of text, without the empty ones. Children are further terms and descriptions. */
export function FactList({ facts, children }: React.PropsWithChildren<{ facts: Record<string, string | undefined> }>) {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, text]) =>
          text && (
            <React.Fragment key={name}>
              <dt>{name}</dt>
              <dd>{printable(text)}</dd>
            </React.Fragment>
          ),
      )}
      {children}
    </dl>
  );
}
