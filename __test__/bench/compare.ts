// What a comparison costs, in runs of the suite and in time.

import { join } from "node:path";
import { cases } from "../rig/projects.ts";
import { editedRun } from "../rig/state.ts";
import { withTools } from "../rig/tools.ts";
import { ms, succeed, timed } from "./rig.ts";

const [FILES, TESTS, LANES] = [12, 4, [0, 1, 2, 3]];
/** Each test is counted, and keeps a processor busy for a tenth of a second. */
const WORK = `require("fs").appendFileSync(process.env.HOME + "/ran", "."), ((end) => { while (Date.now() < end); })(Date.now() + 100)`;

function file(number: number, more = {}) {
  const old = [...Array(TESTS).keys()].map((test) => [`old ${number}.${test}`, `(${WORK}, true)`]);
  return { [`test/${number}.test.js`]: cases({ ...Object.fromEntries(old), ...more }) };
}

async function suites() {
  const base = Object.assign({ "app.js": "exports.n = 1;" }, ...[...Array(FILES).keys()].map((number) => file(number)));
  const lane = (n: number) => ({
    "app.js": `exports.n = 2; // ${n}`,
    ...file(n, { [`new ${n}`]: `(${WORK}, app.n === 2)` }),
  });
  await using box = await editedRun(base, LANES.map(lane));
  const check = "node --test --test-concurrency=1";
  const all = await timed(() => succeed(box.cli(["compare", "--check", check])));
  const runs = box.read(join(box.home, "ran")).length / (FILES * TESTS);
  const one = await timed(() => succeed(box.start(["sh", "-c", check])));
  return `${runs.toFixed(1)} runs of the suite; ${ms(all)}, or ${(all / one).toFixed(1)} times one run`;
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

export async function* verdict() {
  yield ["four lanes that each add a test", await suites()];
  yield ["compilations of a dependency", await compilations()];
}
