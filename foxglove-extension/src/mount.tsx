import type { PanelExtensionContext } from "@foxglove/extension";
import React from "react";
import ReactDOM from "react-dom";
import type { createRoot } from "react-dom/client";
import { Session } from "./session";
import { reasonOf } from "./sidecar/services";
import base from "./styles/base.css";
import charts from "./styles/charts.css";
import detail from "./styles/detail.css";
import jobs from "./styles/jobs.css";
import list from "./styles/list.css";
import memory from "./styles/memory.css";
import stats from "./styles/stats.css";
import { Panel } from "./ui/Panel";

/** A fault in the panel must not leave it blank. */
class Boundary extends React.Component<React.PropsWithChildren, { error?: string }> {
  override state: { error?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error: reasonOf(error) };
  }

  override render() {
    if (this.state.error == undefined) return this.props.children;
    return <p role="alert">The Backtrail panel failed, which is a bug: {this.state.error}</p>;
  }
}

export function mount(context: PanelExtensionContext): () => void {
  // A viewer provides react-dom, and not react-dom/client.
  const root = (ReactDOM as { createRoot?: typeof createRoot }).createRoot?.(context.panelElement);
  if (!root)
    throw new Error(`The Backtrail panel needs a viewer that provides React 18, and this has ${React.version}.`);
  const session = new Session(context);
  root.render(
    <Boundary>
      <style>{base + list + detail + charts + memory + stats + jobs}</style>
      <Panel session={session} />
    </Boundary>,
  );
  return () => {
    session.close();
    // The viewer calls this while the same React is rendering.
    queueMicrotask(() => root.unmount());
  };
}
