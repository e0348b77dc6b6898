// Writes src/contract/generated.ts from proto/: types, and the table by which read.ts fills them.
// The usual generators need their runtime in the bundle, and none takes what a viewer has already decoded.
import { writeFileSync } from "node:fs";
import path from "node:path";
import protobuf from "protobufjs";

const CALLS = [
  ["CatchUp", "Play", "GetIncident", "AddReview", "AddNote", "Save", "GetStatus"],
  ["Resolve", "FindSimilar", "GetStats", "Ask", "Pin", "GetDiskUse", "DownloadBundle"],
  ["StartJob", "GetJob", "ListJobs", "CancelJob", "ResumeJob", "GetValue", "ListRobots"],
].flat();
const ROOTS = ["Update", ...CALLS.flatMap((call) => [`${call}Request`, `${call}Response`])];
const FILES = ["viewer", "service", "memory", "ask", "retention", "bundle", "job", "hub"].map(
  (name) => `backtrail/v1/${name}.proto`,
);

const here = import.meta.dirname;
const root = new protobuf.Root();
root.resolvePath = (_, file) => path.join(here, "../../proto", file);
root.loadSync(FILES, { keepCase: true }).resolveAll();

const reached = new Set(ROOTS.map((name) => root.lookupType(`backtrail.v1.${name}`)));
for (const type of reached) {
  for (const field of type.fieldsArray ?? []) if (field.resolvedType) reached.add(field.resolvedType);
}
const sorted = [...reached].sort((a, b) => (a.name < b.name ? -1 : 1));
const messages = sorted.filter((type) => type instanceof protobuf.Type);
const enums = sorted.filter((type) => type instanceof protobuf.Enum);

function typeOf(field) {
  if (field.map) throw new Error(`${field.fullName}: read.ts has no maps yet.`);
  // Only services carry bytes, and their JSON has them in base64.
  if (field.type === "bytes") return "string";
  if (field.resolvedType) return field.resolvedType.name;
  return field.type.endsWith("64") ? "bigint" : ({ string: "string", bool: "boolean" }[field.type] ?? "number");
}

function suffixOf(field) {
  if (field.repeated) return "[]";
  return field.resolvedType instanceof protobuf.Type || field.partOf ? "?" : "";
}

function member(field) {
  const suffix = suffixOf(field);
  return suffix === "?" ? `  ${field.name}?: ${typeOf(field)};` : `  ${field.name}: ${typeOf(field)}${suffix};`;
}

const row = (field) => `${field.name}: ["${typeOf(field)}", "${suffixOf(field)}"]`;
const names = (type) => Object.keys(type.values).map((name) => `"${name}"`);
const lines = [
  "// Generated from proto/ by scripts/generate.",
  ...enums.map((type) => `export type ${type.name} = ${names(type).join(" | ")};`),
  ...messages.flatMap((type) =>
    type.fieldsArray.length
      ? [`export interface ${type.name} {`, ...type.fieldsArray.map(member), "}"]
      : [`export type ${type.name} = Record<string, never>;`],
  ),
  "export interface Messages {",
  ...messages.map((type) => `  ${type.name}: ${type.name};`),
  "}",
  "export const ENUMS: Record<string, Record<number, string>> = {",
  ...enums.map((type) => `  ${type.name}: ${JSON.stringify({ ...type.valuesById })},`),
  "};",
  'export const FIELDS: Record<string, Record<string, [type: string, suffix: "" | "?" | "[]"]>> = {',
  ...messages.map((type) => `  ${type.name}: { ${type.fieldsArray.map(row).join(", ")} },`),
  "};",
];
writeFileSync(path.join(here, "../src/contract/generated.ts"), `${lines.join("\n")}\n`);
