import { ENUMS, FIELDS, type Messages } from "./generated";

/**
 * A message with every field in place. It takes proto JSON, where times and enums are strings, and what a viewer
 * decodes from protobuf, where they are bigints and numbers.
 */
export function read<Name extends keyof Messages>(name: Name, given: unknown): Messages[Name] {
  return value(name, given) as Messages[Name];
}

function value(type: string, given: unknown): unknown {
  switch (type) {
    case "string":
      return typeof given === "string" ? given : "";
    case "boolean":
      return given === true;
    case "number":
      return Number(given ?? 0);
    case "bigint":
      return BigInt((given ?? 0) as string | number | bigint);
  }
  const names = ENUMS[type];
  if (names) {
    // A newer sidecar may send a value that this panel does not know.
    const known = typeof given === "number" ? names[given] : Object.values(names).find((name) => name === given);
    return known ?? names[0];
  }
  const source = (given ?? {}) as Record<string, unknown>;
  const message: Record<string, unknown> = {};
  for (const [field, [inner, suffix]] of Object.entries(FIELDS[type] ?? {})) {
    const found = source[field];
    if (suffix === "[]") message[field] = Array.from((found ?? []) as unknown[], (item) => value(inner, item));
    else if (suffix === "" || found != undefined) message[field] = value(inner, found);
  }
  return message;
}

export const isSame = (a: object, b?: object): boolean =>
  !!b && JSON.stringify(toJson(a)) === JSON.stringify(toJson(b));

/** A request, in which any field may be left out. */
export type Sparse<T> = T extends object ? { [Field in keyof T]?: Sparse<T[Field]> } : T;

/** Proto JSON. Nanoseconds do not fit a double, so they go as strings. */
export function toJson(message: object): object {
  return JSON.parse(JSON.stringify(message, (_, it: unknown) => (typeof it === "bigint" ? String(it) : it))) as object;
}
