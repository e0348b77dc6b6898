export interface Moment {
  id: string;
  ns: bigint;
}

/** The moment that a link names. */
export function momentOf(link: string): Moment | undefined {
  const [, id, ns] = /#backtrail=(\w+)@(\d{1,19})\s*$/.exec(link) ?? [];
  return id && ns ? { id, ns: BigInt(ns) } : undefined;
}

export function withoutToken(address: string): string {
  try {
    const url = new URL(address);
    url.searchParams.delete("token");
    url.username = url.password = "";
    return url.href;
  } catch {
    return "";
  }
}

/**
 * A link that opens this viewer on the same source and moment. It holds no token. A file on this machine has no
 * address, so there the link names the sidecar.
 */
export function linkTo({ id, ns }: Moment, page: { href: string; userAgent: string }, sidecar: string): string {
  const here = new URL(page.href);
  const desktop = /lichtblick/i.test(page.userAgent) ? "lichtblick://open" : "foxglove://open";
  const link = new URL(here.protocol.startsWith("http") ? here.origin + here.pathname : desktop);
  const source = withoutToken(here.searchParams.get("ds.url") ?? "");
  if (source || sidecar) {
    link.searchParams.set("ds", (source && here.searchParams.get("ds")) || "foxglove-websocket");
    link.searchParams.set("ds.url", source || withoutToken(sidecar));
  }
  const second = new Date(Number(ns / 1_000_000n)).toISOString().slice(0, 19);
  link.searchParams.set("time", `${second}.${String(ns % 1_000_000_000n).padStart(9, "0")}Z`);
  link.hash = `backtrail=${id}@${ns}`;
  return link.href;
}
