// `--screenshot`, with real Vite and real Chromium.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { openBrowser } from "../rig/browser.ts";
import { MAINLY_2 } from "../rig/programs.ts";
import { MODELS, Sandbox } from "../rig/sandbox.ts";
import { DARK_MODES, INSTALL, SITE, TASK } from "../rig/site.ts";
import { favouring, patchRun } from "../rig/state.ts";

test("pictures tell a dead dark mode from a live one, and the page leads with them", async () => {
  await using box = await patchRun(SITE, DARK_MODES, {}, { prompt: TASK });
  box.settings({ setup: INSTALL });
  expect((await box.call("compare")).output).toEndWith("multi-model compare run --screenshot /");

  const { screenshots, lanes, html } = await box.call("compare", { screenshot: ["/"] });
  const taken = (name: string | null) =>
    screenshots
      .filter(({ lane }) => lane === name)
      .map(({ file, isDark }) => `${fs.readFileSync(file).readUInt32BE(16)}${isDark ? " dark" : ""}`);
  expect([null, "alpha", "beta"].map(taken)).toEqual([
    ["1280", "390"],
    ["1280", "390"],
    ["1280", "1280 dark", "390", "390 dark"],
  ]);
  expect(Object.fromEntries(lanes.map(({ name, remarks }) => [name, remarks]))).toEqual({
    alpha: ["It looks the same as the base at /."],
    beta: [],
    gamma: [`It has 1 new error in the page's console ("ReferenceError: toggle is not defined").`],
  });
  expect(lanes.at(-1).name).toBe("alpha");
  expect(box.processes().filter(({ command }) => /vite|chrom/i.test(command))).toEqual([]);

  await using browser = await openBrowser(box);
  await browser.open(html, { width: 400 });
  expect(await browser.ask('[...document.querySelectorAll("h2")].map((one) => one.textContent)')).toEqual([
    "How / looks",
    "Changes",
    "More",
  ]);
  expect(await browser.ask("[...document.images].filter((one) => one.naturalWidth > 0).length")).toBe(16);
  expect(browser.requests.filter((url) => !url.startsWith("data:"))).toEqual([`file://${html}`]);
  expect(await browser.ask("document.documentElement.scrollWidth <= innerWidth")).toBe(true);
});

test.each(MAINLY_2)(
  "opencode %i: a judge that takes images gets them, unnamed, and another gets none",
  async (version) => {
    const page = (text: string) => ({ "index.html": text });
    await using box = await patchRun(page("old"), [page("one"), page("two")], { version, script: favouring("+two") });
    const { provider } = JSON.parse(box.read(`${box.home}/.config/opencode/opencode.json`));
    provider.scripted.models.zeta.modalities = { input: ["text", "image"], output: ["text"] };
    provider.scripted.models.delta.modalities = { input: ["text"], output: ["text"] };
    box.configure({ provider });
    const lastQuestion = async (judge: string) => {
      const result = await box.call("compare", { screenshot: ["/"], judge }, { knownModels: MODELS });
      expect(result.recommended).toBe("beta");
      return JSON.stringify(box.provider.turns.at(-1).body.messages);
    };
    const question = await lastQuestion("scripted/zeta");
    expect([question.split("data:image/png").length - 1, question.match(/alpha|beta/)]).toEqual([6, null]);
    expect(await lastQuestion("scripted/delta")).not.toMatch(/image\/png|Screenshots/);
  },
);

test("a result that cannot be served is said to be, and the others are pictured", async () => {
  await using box = await patchRun({ "index.html": "old" }, [{ "index.html": null, note: "" }]);
  const { screenshots, lanes } = await box.call("compare", { screenshot: ["index.html"] });
  expect([screenshots.map(({ lane, path }) => `${lane} ${path}`), lanes[0].remarks[0]]).toEqual([
    ["null /index.html", "null /index.html"],
    expect.stringContaining("could not be shown"),
  ]);
});

test("a missing page, or the top of a long one, is not taken for a page that is unchanged", async () => {
  const long = (text: string) => ({ "index.html": `<p style="margin-top: 4000px">${text}` });
  await using box = await patchRun(long("old"), [long("new")]);
  expect((await box.call("compare", { screenshot: ["/", "/typo"] })).lanes[0].remarks).toEqual([
    "It answers /typo with 404.",
    "It looks the same as the base at the top 3000 pixels of /.",
  ]);
});

test("a dev server's toolbar is no part of a picture", async () => {
  const page = (timing: string) => ({ "index.html": `<p>Same</p><div id="nuxt-devtools-container">${timing}</div>` });
  await using box = await patchRun(page("12 ms"), [page("34 ms")]);
  expect((await box.call("compare", { screenshot: ["/"] })).lanes[0].remarks).toEqual([
    "It looks the same as the base at /.",
  ]);
});

test("with no browser, or a whole address, a race is refused before it spends", async () => {
  await using box = new Sandbox({ files: SITE });
  const race = async (path: string) => {
    const args = { task: TASK, models: [MODELS[0]], screenshot: [path] };
    return (await box.call("race", args, { knownModels: MODELS, env: { CHROME_PATH: "/none" } })).error.code;
  };
  expect([await race("/"), await race("http://localhost/"), box.leftovers()]).toEqual([
    "no-browser",
    "bad-argument",
    [],
  ]);
});
