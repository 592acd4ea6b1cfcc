// `preview`, with real Vite.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { openBrowser } from "../rig/browser.ts";
import type { Sandbox } from "../rig/sandbox.ts";
import { DARK_MODES, INSTALL, SITE } from "../rig/site.ts";
import { fingerprint, patchRun } from "../rig/state.ts";

const get = async (url: string) => (await fetch(url)).text();
const servers = (box: Sandbox) => box.processes().filter(({ command }) => /vite|server/.test(command));

const SERVER = `const fs = require("fs");
const text = fs.readFileSync("text", "utf8");
if (text === "broken") throw new Error("No text for " + process.env.API_KEY);
fs.writeFileSync("text", "written");
fs.writeFileSync("server.log", "");
try { fs.writeFileSync(process.env.SANDBOX + "/repo/text", "escaped"); } catch {}
require("http").createServer((_, reply) => reply.end(text)).listen(process.env.MULTI_MODEL_PORT, process.env.HOST);`;

async function servedRun(...texts: string[]) {
  const box = await patchRun(
    { "server.js": SERVER, text: "base" },
    texts.map((text) => ({ text })),
  );
  box.settings({ preview: "node server.js" });
  return box;
}

test("with no setting, Vite serves the base and each lane on loopback, and one page shows them on one path", async () => {
  await using box = await patchRun(SITE, DARK_MODES.slice(0, 2));
  box.sh(INSTALL, box.lane("alpha"));
  const { previews, page, notices } = await box.call("preview");
  const styles = await Promise.all(previews.map(({ url }) => get(`${url}/style.css`)));
  expect(previews.map(({ lane }, place) => [lane, styles[place].match(/\.dark|prefers/)?.[0]])).toEqual([
    [null, undefined],
    ["alpha", ".dark"],
    ["beta", "prefers"],
  ]);
  expect([notices, previews[0].url]).toEqual([undefined, expect.stringMatching(/^http:..127.0.0.1:\d+$/)]);
  expect((await box.call("status")).output).toContain(previews[2].url);

  await using browser = await openBrowser(box);
  await browser.open(page);
  await browser.ask('document.forms[0].path.value = "about"; document.forms[0].requestSubmit()');
  expect(await browser.ask('[...document.querySelectorAll("iframe")].map(({ src }) => src)')).toEqual(
    previews.map(({ url }) => `${url}/about`),
  );
});

test("a server that fails shows the end of its output, and leaves the others running", async () => {
  await using box = await servedRun("broken", "fine");
  const { status, stdout } = await box.cli(["preview"], { env: { API_KEY: "hunter2hunter2" } });
  expect([status, stdout]).toEqual([3, expect.stringMatching(/alpha:\n.*status 1.*No text for \[hidden\]/s)]);
  const { previews } = await box.call("status");
  expect(await Promise.all(previews.map(({ url }) => get(url)))).toEqual(["base", "fine"]);
});

test("a server that shows a loading screen is waited for", async () => {
  const server = `let asked = 0;
require("http").createServer((_, reply) => reply.writeHead(asked++ < 5 ? 503 : 200).end()).listen(process.env.PORT, process.env.HOST);`;
  await using box = await patchRun({ "server.js": server }, [{ text: "" }]);
  box.settings({ preview: "node server.js" });
  const [{ url }] = (await box.call("preview")).previews;
  expect((await fetch(url)).status).toBe(200);
});

test("what a server writes reaches neither its lane nor the checkout", async () => {
  await using box = await servedRun("one");
  const state = () => [box.repo, box.lane("alpha")].map((folder) => fingerprint(box, folder));
  const before = state();
  expect([(await box.call("preview")).previews.length, state()]).toEqual([2, before]);
});

test("a second preview restarts only the lanes that have changed, at the same address", async () => {
  await using box = await servedRun("one", "two");
  const { previews } = await box.call("preview");
  const before = servers(box).map(({ pid }) => pid);
  box.write(box.lane("beta", "text"), "three");
  expect([(await box.call("preview")).previews, await get(previews[2].url)]).toEqual([previews, "three"]);
  expect(servers(box).filter(({ pid }) => before.includes(pid))).toHaveLength((before.length * 2) / 3);
});

test.each([[["preview", "--stop"]], [["stop"]], [["stop", "--lane", "alpha"]], [["clean"]]])(
  "nothing outlives %p",
  async (command) => {
    await using box = await servedRun("one");
    expect((await box.call("preview")).previews).toHaveLength(2);
    expect([(await box.cli(command)).status, servers(box)]).toEqual([0, []]);
    expect([box.exists(join(box.home, "multi-model-checks")), box.git("worktree", "list")]).toEqual([
      false,
      expect.not.stringContaining("preview"),
    ]);
  },
);

test("a project's own command needs consent, and with no command the next step is named", async () => {
  await using box = await servedRun("one");
  box.settings({});
  expect((await box.call("preview")).error.code).toBe("no-preview");
  box.write(".opencode/multi-model.json", '{ "preview": "node server.js" }');
  expect((await box.call("preview")).error.code).toBe("not-allowed");
});

test("a plain index.html is served, and on a desktop the page is opened", async () => {
  await using box = await patchRun({ "index.html": "old" }, [{ "index.html": "new" }]);
  box.write(join(box.bin, "xdg-open"), '#!/bin/sh\nprintf %s "$1" >"$HOME/opened"', 0o755);
  box.write(join(box.bin, "open"), box.read(join(box.bin, "xdg-open")), 0o755);
  const { previews, page } = await box.call("preview", {}, { attended: true, env: { DISPLAY: ":0" } });
  expect([await get(previews[1].url), await box.until(() => box.read(join(box.home, "opened")))]).toEqual([
    "new",
    page,
  ]);
});

test("the server of a plain page hands out no hidden file", async () => {
  await using box = await patchRun({ "index.html": "old", ".gitignore": ".env" }, [{ "index.html": "new" }]);
  box.write(".env", "API_KEY=0123456789abcdef");
  const [{ url }] = (await box.call("preview")).previews;
  const statuses = ["/.env", "/%2eenv", "/index.html"].map(async (path) => (await fetch(url + path)).status);
  expect(await Promise.all(statuses)).toEqual([404, 404, 200]);
});
