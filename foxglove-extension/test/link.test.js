import assert from "node:assert/strict";
import { test } from "node:test";
import { linkTo, momentOf } from "../src/incidents/link.ts";
import { sidecarUrl } from "../src/settings.ts";

const MOMENT = { id: "26f42098fb", ns: 1772443820052000001n };

test("a link names the moment exactly, and holds no token", () => {
  const href = "https://viewer.test/view?ds=foxglove-websocket&ds.url=ws://amr:8766/?token=secret";
  const link = linkTo(MOMENT, { href, userAgent: "" }, "");
  assert.deepEqual(Object.fromEntries(new URL(link).searchParams), {
    ds: "foxglove-websocket",
    "ds.url": "ws://amr:8766/",
    time: "2026-03-02T09:30:20.052000001Z",
  });
  assert.deepEqual(momentOf(link), MOMENT);
});

test("a desktop viewer's link opens that viewer on the sidecar", () => {
  const link = linkTo(MOMENT, { href: "file:///app/index.html", userAgent: "Lichtblick/1.28" }, "ws://amr:8766/");
  assert.match(link, /^lichtblick:\/\/open\?ds=foxglove-websocket&ds.url=ws%3A%2F%2Famr%3A8766%2F&/);
});

test("an address is taken as people paste it", () => {
  const printed = "foxglove://open?ds=foxglove-websocket&ds.url=ws://amr:8766";
  for (const typed of ["amr:8766", " ws://amr:8766 ", printed]) assert.equal(sidecarUrl(typed).href, "ws://amr:8766/");
  for (const typed of ["", "http://amr:8767", "ws://", "two words"]) assert.equal(sidecarUrl(typed), undefined);
});
