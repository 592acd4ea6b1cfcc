// The whole way through the product, on real git, tmux and opencode. Only the models are scripted.

import { shellQuote } from "../index.js";
import { JAVASCRIPT, TASK } from "./rig/projects.ts";
import { Sandbox } from "./rig/sandbox.ts";
import { attempting } from "./rig/screen.ts";

await using box = new Sandbox({ version: 2, files: JAVASCRIPT.base, script: attempting });

async function show(...args: string[]) {
  console.log(`\n$ multi-model ${args.map((word) => (word.includes(" ") ? shellQuote(word) : word)).join(" ")}`);
  const { status, stdout, stderr } = await box.cli(args);
  console.log((stderr + stdout).trimEnd().replaceAll(box.home, "~"));
  if (status !== 0) throw new Error(`The demo stopped with status ${status}.`);
}

console.log("Three scripted models get one bug: one fixes half of it, one all of it, and one skips the test.");
const models = ["alpha", "beta", "gamma"].flatMap((model) => ["-m", model]);
await show("race", TASK, ...models);
console.log("\nThe task does speak of even lengths, so that test is right.");
await show("rule", "1", "--right");
await show("pick");
await show("clean");
console.log(`\n$ git status --short\n${box.git("status", "--short")}`);
