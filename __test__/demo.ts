// The whole way through the product, on real git, tmux and opencode. Only the models are scripted.
// With a file name, it also saves a picture of the comparison's page there.

import fs from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../index.js";
import { openBrowser } from "./rig/browser.ts";
import { JAVASCRIPT, TASK } from "./rig/projects.ts";
import { Sandbox } from "./rig/sandbox.ts";

const { base, cheating, half, right } = JAVASCRIPT;
const ATTEMPTS = { alpha: half, beta: right, gamma: cheating };
const [picture] = process.argv.slice(2);

await using box = new Sandbox({
  version: 2,
  files: base,
  script({ model, results }) {
    const [name, content] = Object.entries<string>(ATTEMPTS[model])[results.length] ?? [];
    return name ? { shell: `printf %s ${shellQuote(content)} >${name}` } : { say: "Fixed, and the tests pass." };
  },
});

async function show(...args: string[]) {
  console.log(`\n$ multi-model ${args.map((word) => (word.includes(" ") ? shellQuote(word) : word)).join(" ")}`);
  const { status, stdout, stderr } = await box.cli(args);
  console.log((stderr + stdout).trimEnd().replaceAll(box.home, "~"));
  if (status !== 0) throw new Error(`The demo stopped with status ${status}.`);
}

console.log("Three scripted models get one bug: one fixes half of it, one all of it, and one skips the test.");
const page = join(box.home, "median.html");
const models = ["alpha", "beta", "gamma"].flatMap((model) => ["-m", model]);
await show("race", TASK, ...models, ...(picture ? ["--html", page] : []));
await show("pick");
await show("clean");
console.log(`\n$ git status --short\n${box.git("status", "--short")}`);

if (picture) {
  await using browser = await openBrowser(box);
  await browser.send("Emulation.setScrollbarsHidden", { hidden: true });
  await browser.open(page, { width: 1060, height: 690 });
  fs.writeFileSync(picture, await browser.screenshot());
}
