import React from "react";
import { printable } from "../incidents/words";

/** A sidecar's sentences, in which a command stands between backticks. */
export function Sentences({ text }: { text: string }) {
  return printable(text)
    .split(/`([^`\n]+)`/)
    .map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece));
}
