// Builds the .foxe, and puts it and the layout where the wheel takes them from. The same source gives the same bytes.
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build, transform } from "esbuild";
import { strToU8, zipSync } from "fflate";

const project = path.join(import.meta.dirname, "..");
const out = path.join(project, "../sidecar/backtrail/viewers/extension");
const text = (file) => readFileSync(path.resolve(project, file), "utf8");
const target = "chrome111";

const cssAsText = {
  name: "css-as-text",
  setup: (builder) =>
    builder.onLoad({ filter: /\.css$/ }, async (file) => ({
      contents: (await transform(text(file.path), { loader: "css", minify: true, target })).code,
      loader: "text",
    })),
};

const { outputFiles, metafile } = await build({
  absWorkingDir: project,
  entryPoints: ["src/index.ts"],
  bundle: true,
  format: "cjs",
  // The viewer provides these two.
  external: ["react", "react-dom"],
  plugins: [cssAsText],
  target,
  metafile: true,
  write: false,
});
const foreign = Object.keys(metafile.inputs).filter((file) => !file.startsWith("src/"));
if (foreign.length) throw new Error(`The bundle is committed, so it holds only our own code: ${foreign.join(", ")}`);

const { name, displayName, publisher, description, license } = JSON.parse(text("package.json"));
const version = /^version = "(.+)"/m.exec(text("../rust_core/Cargo.toml"))[1];
const manifest = { name, displayName, publisher, description, license, version, main: "./dist/extension.js" };
const files = {
  "package.json": strToU8(`${JSON.stringify(manifest, null, 2)}\n`),
  "README.md": strToU8(text("README.md")),
  "dist/extension.js": outputFiles[0].contents,
};
// A zip holds local time, so this date is the same in every zone. Uncompressed, git stores only the changes.
writeFileSync(path.join(out, "backtrail.foxe"), zipSync(files, { level: 0, mtime: new Date(2020, 0, 1) }));
copyFileSync(path.join(project, "layout.json"), path.join(out, "backtrail-layout.json"));
