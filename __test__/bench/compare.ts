// What a comparison costs, in runs of the suite and in time.

import { join } from "node:path";
import { shellQuote } from "../../index.js";
import { cases } from "../rig/projects.ts";
import { MODELS, Sandbox } from "../rig/sandbox.ts";
import { editedRun } from "../rig/state.ts";
import { withTools } from "../rig/tools.ts";
import { launchFlags, ms, succeed, timed } from "./rig.ts";

const [TESTS, LANES] = [48, [0, 1, 2, 3]];
/** In milliseconds. Any real agent takes longer. */
const TIME_AT_WORK = 15_000;
/** Each test is counted, and keeps a processor busy for a tenth of a second. */
const WORK = `require("fs").appendFileSync(process.env.HOME + "/ran", "."), ((end) => { while (Date.now() < end); })(Date.now() + 100)`;

function file(number: number, layout: number, more = {}) {
  const old = [...Array(TESTS / layout).keys()].map((test) => [`old ${number}.${test}`, `(${WORK}, true)`]);
  return { [`test/${number}.test.js`]: cases({ ...Object.fromEntries(old), ...more }) };
}

/** A race in which the last lane ends `lag` milliseconds after the others, on a suite in `layout` files. */
async function suites(lag: number, layout: number) {
  const files = Object.assign(
    { "app.js": "exports.n = 1;" },
    ...[...Array(layout).keys()].map((number) => file(number, layout)),
  );
  let ended: number;
  const script = async ({ model, results }) => {
    const n = MODELS.indexOf(`scripted/${model}`);
    const edits = {
      "app.js": `exports.n = 2; // ${n}`,
      ...file(n % layout, layout, { [`new ${n}`]: `(${WORK}, app.n === 2)` }),
    };
    const writes = Object.entries(edits).map(([name, text]) => `printf %s ${shellQuote(text)} >${name}`);
    if (results.length === 0) return { shell: writes.join("; ") };
    await Bun.sleep(TIME_AT_WORK + (n === LANES.at(-1) ? lag : 0));
    ended = performance.now();
  };
  await using box = new Sandbox({ version: 2, files, script, hasCatalogue: true });
  const check = "node --test --test-concurrency=1";
  await succeed(box.cli(["race", "Make n 2", ...launchFlags(LANES.length), "--check", check]));
  const wait = performance.now() - ended;
  const runs = box.read(join(box.home, "ran")).length / TESTS;
  const one = await timed(() => succeed(box.start(["sh", "-c", check])));
  return `${ms(wait)}, or ${(wait / one).toFixed(1)} times one run; ${runs.toFixed(1)} runs of the suite in all`;
}

async function compilations() {
  const manifest = (name: string, more = "") =>
    `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n${more}`;
  const code = (n: number) =>
    `pub const N: u8 = ${n};\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_${n}() { assert!(super::N >= ${n}) }\n}\n`;
  const base = {
    "Cargo.toml": manifest("own", '[dependencies]\nother = { path = "other" }\n'),
    "src/lib.rs": code(0),
    "other/Cargo.toml": manifest("other"),
    "other/src/lib.rs": "",
  };
  await using box = withTools(
    await editedRun(
      base,
      LANES.map((n) => ({ "src/lib.rs": code(n + 1) })),
    ),
  );
  const check = 'cargo build 2>&1 | grep "Compiling other" >>"$HOME/compiled"; cargo test --lib';
  const { checksRun } = await box.call("compare", { check, jobs: 2 });
  return `${box.read(join(box.home, "compiled")).trim().split("\n").length} in ${checksRun} checks on 2 workers`;
}

/** The check builds only when the code is not what it last built, as an incremental build does. */
async function builds() {
  const lane = (n: number) => ({
    "app.js": `exports.n = 2; // ${n}`,
    [`test/${n}.test.js`]: cases({ [n]: "app.n === 2" }),
  });
  const base = { "app.js": "exports.n = 1;", ".gitignore": "built\n", "test/old.test.js": cases({ old: "true" }) };
  await using box = await editedRun(base, LANES.map(lane));
  const check = 'cmp -s app.js built || { cp app.js built; echo >>"$HOME/builds"; }; node --test';
  const { checksRun } = await box.call("compare", { check });
  return `${box.read(join(box.home, "builds")).length} in ${checksRun} checks`;
}

export async function* verdict() {
  for (const layout of [12, 1]) {
    yield [`to the verdict on ${layout} files, when four lanes end together`, await suites(0, layout)];
    yield [`to the verdict on ${layout} files, when one ends half a minute later`, await suites(30_000, layout)];
  }
  yield ["builds of the base and four results", await builds()];
  yield ["compilations of a dependency", await compilations()];
}
