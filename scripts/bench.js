// Sets up what the benchmarks need, workmux included, and runs those that are named.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { BROWSER, setUp } from "./setup.js";
import { ROOT, run, stop } from "./shell.js";

const named = process.argv.slice(2);
const isWanted = (/** @type {string} */ name) => named.length === 0 || named.includes(name);

if (process.platform !== "linux") stop("The benchmarks read /proc, and so need Linux.");
setUp(isWanted("page") ? [BROWSER] : []);
if (isWanted("peer") && !existsSync(join(ROOT, "target/peer/bin/workmux"))) {
  run(["cargo", "install", "workmux", "--locked", "--root", "target/peer"]);
}
run(["bun", "__test__/bench/main.ts", ...named]);
