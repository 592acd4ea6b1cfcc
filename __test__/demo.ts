// The whole way through the product, on real git, tmux and opencode. Only the models are scripted.

import { shellQuote } from "../index.js";
import { Sandbox } from "./rig/sandbox.ts";
import { BASE, racing, TASK } from "./rig/usual.ts";

await using box = new Sandbox({ version: 2, files: BASE, script: racing });

async function show(...args: string[]) {
  console.log(`\n$ multi-model ${args.map((word) => (word.includes(" ") ? shellQuote(word) : word)).join(" ")}`);
  const { status, stdout, stderr } = await box.cli(args);
  console.log((stderr + stdout).trimEnd().replaceAll(box.home, "~"));
  if (status !== 0) throw new Error(`The demo stopped with status ${status}.`);
}

console.log("Three scripted models get one task, and each passes its own tests. The judge is scripted too.");
const models = ["alpha", "beta", "gamma"].flatMap((model) => ["-m", model]);
await show("race", TASK, ...models, "--judge", "auto");
await show("pick");
await show("clean");
console.log(`\n$ git status --short\n${box.git("status", "--short")}`);
