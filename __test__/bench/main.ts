// Runs the benchmarks that are named, or all of them. docs/performance.md has the method.

import { verdict } from "./compare.ts";
import { page, sidebar, status, watch } from "./follow.ts";
import { agents, peer } from "./launch.ts";
import { preview } from "./preview.ts";
import { memory, report, scale } from "./size.ts";

const ALL = { peer, agents, sidebar, status, watch, verdict, preview, page, memory, report, scale };
const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(ALL, name));
if (unknown) throw new Error(`There is no benchmark ${unknown}. Choose from ${Object.keys(ALL).join(", ")}.`);

for (const name of named.length > 0 ? named : Object.keys(ALL)) {
  for await (const [what, figures] of ALL[name]()) console.log(`${what}: ${figures}`);
}
