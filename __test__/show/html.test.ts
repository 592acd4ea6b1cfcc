// The page that compare writes, in headless Chromium.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { openBrowser } from "../rig/browser.ts";
import { JAVASCRIPT } from "../rig/projects.ts";
import { patchRun } from "../rig/state.ts";

const MARKUP = '</pre><img src="x"><script>document.title="pwned"</script>';

test("the page keeps text as text, loads nothing, folds what is huge, and works by keyboard, in the dark and on paper", async () => {
  const { base, check, half, right } = JAVASCRIPT;
  const extra = { "<b>bold<.js": `${MARKUP}\x1b[2J\n`, binary: "\0", huge: "line\n".repeat(200_000), z: "last\n" };
  await using box = await patchRun(base, [{ ...half, ...extra }, right], {}, { prompt: `Task ${MARKUP}` });
  box.sh("ln -sf median.js link; git mv package.json real.json; ln -s real.json package.json", box.lane("alpha"));
  const file = join(box.root, "page.html");
  expect((await box.cli(["compare", "run", "--check", `echo '${MARKUP}'; ${check}`, "--html", file])).status).toBe(0);

  await using browser = await openBrowser(box);
  await browser.open(file);
  const texts = (selector: string) =>
    browser.ask(`[...document.querySelectorAll(${JSON.stringify(selector)})].map((found) => found.textContent)`);
  expect(await texts("h1, h2, .more:not([open]) > summary")).toEqual([
    "Your call: your tests do not choose between alpha, beta.",
    "Changes",
    "More",
    "The task",
    "Disputes",
    "The tests that tell them apart",
    "Whose code passes whose tests",
  ]);
  expect([await texts("img, script, b"), browser.requests]).toEqual([[], [`file://${file}`]]);
  expect(await texts("ins")).toEqual(expect.arrayContaining([`+${MARKUP}␛[2J`, "+last"]));
  const files = await texts(".file summary code");
  expect([files[0], files.at(-1)]).toEqual(["median.js", "test/median.test.js"]);
  expect(await texts(".file:not([open]) summary code")).toEqual(["binary", "huge"]);
  expect(await texts(".diff .keyword")).toContain("const");
  expect(await texts(".matrix tbody tr:nth-child(2) > *")).toEqual(["alpha", "passed", "passed", "failed"]);
  const places = await browser.ask(`[...document.querySelectorAll(".file:has(section + section) section")]
    .map((column) => column.getBoundingClientRect()).map(({ top, left }) => ({ top, left }))`);
  expect([places[1].top, places[1].left > places[0].left]).toEqual([places[0].top, true]);

  await browser.ask('document.querySelector(".more:has(.matrix) > summary").focus()');
  await browser.press("Enter");
  while ((await browser.ask("document.activeElement.tagName")) !== "A") await browser.press("Tab");
  await browser.press("Enter");
  await box.until(() => browser.ask('document.querySelector(":target + pre")?.checkVisibility()'));
  expect((await texts(":target + pre"))[0]).toContain(`\n${MARKUP}\n`);

  const paper = "getComputedStyle(document.documentElement).backgroundColor";
  const light = await browser.ask(paper);
  await browser.open(file, { scheme: "dark", width: 400 });
  expect(await browser.ask(paper)).not.toBe(light);
  expect(await browser.ask("document.documentElement.scrollWidth <= innerWidth")).toBe(true);
  await browser.send("Emulation.setEmulatedMedia", {
    media: "print",
    features: [{ name: "prefers-color-scheme", value: "dark" }],
  });
  expect(await browser.ask(paper)).toBe(light);
});
