import type { PanelExtensionContext } from "@foxglove/extension";
import { Cell } from "./cell";
import { withoutToken } from "./incidents/link";

const REVIEWER = "backtrail.reviewer";
const tokenKey = (address: string) => `backtrail.token.${new URL(address).origin}`;
const WRONG_ADDRESS = "Give the viewer port that backtrail serve prints, as in ws://127.0.0.1:8766.";

/** The address as a URL, or nothing if it is none. It also takes a bare HOST:PORT, and the link that `serve` prints. */
export function sidecarUrl(typed: string): URL | undefined {
  try {
    const url = new URL(typed.includes("://") ? typed.trim() : `ws://${typed.trim()}`);
    const inner = url.searchParams.get("ds.url");
    if (inner) return sidecarUrl(inner);
    url.hash = "";
    return /^wss?:$/.test(url.protocol) ? url : undefined;
  } catch {
    return undefined;
  }
}

/** Layouts get shared, so a layout holds only the sidecar's address. Its token and the name stay in this browser. */
export class Settings {
  readonly address = new Cell("");
  /** Rises with each address given, since the same one may come with another token. */
  readonly connected = new Cell(0);
  readonly reviewer = new Cell("");
  private readonly unstored = new Map<string, string>();

  constructor(private readonly context: PanelExtensionContext) {
    const { sidecar } = (context.initialState ?? {}) as { sidecar?: unknown };
    this.reviewer.set(this.recall(REVIEWER));
    if (typeof sidecar === "string" && sidecar) this.connect(sidecar, withoutToken(sidecar) !== sidecar);
    this.offer();
  }

  /** With its token. */
  url(): string {
    if (!this.address.get()) return "";
    const url = new URL(this.address.get());
    const token = this.recall(tokenKey(url.href));
    if (token) url.searchParams.set("token", token);
    return url.href;
  }

  /** Returns what is wrong with the address, if anything is. An empty one disconnects. */
  connect(typed: string, isSaved = true): string | undefined {
    const url = sidecarUrl(typed);
    if (!url && typed.trim()) return WRONG_ADDRESS;
    const token = url?.searchParams.get("token");
    if (url && token) this.keep(tokenKey(url.href), token);
    const sidecar = url ? withoutToken(url.href) : "";
    if (isSaved) this.context.saveState({ sidecar });
    this.address.set(sidecar);
    this.connected.set(this.connected.get() + 1);
    this.offer();
    return undefined;
  }

  sign(name: string): void {
    this.keep(REVIEWER, name);
    this.reviewer.set(name);
    this.offer();
  }

  // The editor reports each keystroke, and half an address is some other host. So it applies on request.
  private offer(typed = this.address.get(), error?: string): void {
    const help = "For verdicts and notes on an opened clip. A ?token= is kept in this browser, not in the layout.";
    this.context.updatePanelSettingsEditor({
      nodes: {
        you: {
          label: "Reviewer",
          fields: { name: { label: "Your name", input: "string", value: this.reviewer.get() } },
        },
        sidecar: {
          label: "Sidecar",
          actions: [{ type: "action", id: "connect", label: "Connect", display: "inline" }],
          fields: {
            address: {
              label: "Address",
              input: "string",
              value: typed,
              placeholder: "ws://127.0.0.1:8766",
              help,
              error,
            },
          },
        },
      },
      actionHandler: ({ action, payload }) => {
        if (action === "update") {
          const text = typeof payload.value === "string" ? payload.value : "";
          if (payload.path[0] === "you") this.sign(text);
          else this.offer(text);
        } else if (action === "perform-node-action") {
          const wrong = this.connect(typed);
          if (wrong) this.offer(typed, wrong);
        }
      },
    });
  }

  // A browser may forbid storage. Then these last as long as the panel.
  private keep(key: string, value: string): void {
    try {
      localStorage.setItem(key, value);
    } catch {
      this.unstored.set(key, value);
    }
  }

  private recall(key: string): string {
    try {
      return this.unstored.get(key) ?? localStorage.getItem(key) ?? "";
    } catch {
      return "";
    }
  }
}
