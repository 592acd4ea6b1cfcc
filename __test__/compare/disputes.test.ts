// Disputes and rulings, and the evidence that a user brings, on the real node:test.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { createRunsTool } from "../../.opencode/tools/multi-model.ts";
import { cases, JAVASCRIPT } from "../rig/projects.ts";
import { editedRun, patchRun } from "../rig/state.ts";

const TESTS = "test/app.test.js";
const check = "node --test";
const app = (fields: string) => ({ "app.js": `module.exports = { ${fields} };\n` });
const BASE = { ...app("n: 1"), [TESTS]: cases({ kept: "true" }) };

test("a dispute keeps its number, a ruling is confirmed, and it lasts until the test's file changes", async () => {
  const { base, half, right } = JAVASCRIPT;
  await using box = await patchRun(base, [half, right]);
  const file = "test/median.test.js";
  const first = await box.call("compare", { check: `echo >>"$HOME/ran"; ${check}` });
  const dispute = {
    number: 1,
    test: `${file} > averages the middle pair`,
    author: "beta",
    passing: ["beta"],
    failing: ["alpha"],
  };
  expect(first).toMatchObject({ confidence: "tie", disputes: [{ ...dispute, ruling: null }] });
  expect(first.output).toMatchSnapshot();
  expect((await box.call("pick")).error.message).toContain("has no winner. The lanes are alpha, beta");

  const runs = () => box.read(join(box.home, "ran")).length;
  const before = runs();
  const rule = async (...args: string[]) => JSON.parse((await box.cli(["rule", ...args, "--json"])).stdout);
  expect(await rule("1", "--wrong")).toMatchObject({ confidence: "tie", choice: null, checksRun: 0 });
  expect(await rule("run", "1", "--right")).toMatchObject({
    recommended: "beta",
    confidence: "clear",
    disputes: [{ ...dispute, ruling: { isRight: true, by: "user" } }],
  });
  expect([(await rule("2", "--right")).error.code, (await rule("1")).ok]).toEqual(["unknown-dispute", false]);
  expect(runs()).toBeGreaterThan(before);
  expect(await box.call("compare")).toMatchObject({ confidence: "clear", checksRun: 0 });

  box.write(box.lane("beta", file), right[file].replace("[1, 2, 3, 4]", "[4, 3, 2, 1]"));
  expect((await box.call("pick")).error.message).toContain("verdict is old");
  expect(await box.call("compare")).toMatchObject({ confidence: "tie", disputes: [{ ...dispute, ruling: null }] });
});

test("a model's ruling is a judge's, and cannot undo the user's", async () => {
  await using box = await patchRun(JAVASCRIPT.base, [JAVASCRIPT.half, JAVASCRIPT.right]);
  box.settings({ check });
  const ask = (args) =>
    createRunsTool({ env: box.env }).execute(args, { directory: box.repo, metadata() {}, async ask() {} });
  expect(await ask({ action: "compare" })).toContain("Dispute 1: alpha fails beta's test");
  await ask({ action: "rule", number: 1, right: true });
  expect(await box.call("compare")).toMatchObject({ confidence: "judged", disputes: [{ ruling: { by: "judge" } }] });
  await box.call("rule", { number: 1, wrong: true });
  expect(await ask({ action: "rule", number: 1, right: true })).toContain("settled by the user");
});

test("a lane's test of its own helper, wording or mistake makes no winner, and its rival's guard is shown", async () => {
  await using box = await patchRun(BASE, [
    {
      ...app("n: 2, word: 'mine', leak: true"),
      "helper.js": "exports.helps = true;\n",
      "test/helper.test.js": cases({ helps: "app.helps" }, "../helper.js"),
      [TESTS]: cases({ kept: "true", task: "app.n === 2", wording: "app.word === 'mine'" }),
    },
    { ...app("n: 2, word: 'other'"), [TESTS]: cases({ kept: "true", guard: "!app.leak" }) },
  ]);
  const { confidence, choice, disputes, lanes } = await box.call("compare", { check });
  expect([confidence, choice, lanes.flatMap((lane) => lane.breaks)]).toEqual(["tie", null, []]);
  expect(disputes.map(({ test, failing }) => `${test} ${failing}`)).toEqual([
    `${TESTS} > wording beta`,
    `${TESTS} > guard alpha`,
  ]);
});

test.each([
  ["edits a fixture", { "__fixtures__/wanted.json": "1\n" }],
  ["adds a test file that patches the code for the others", { "test/a.test.js": 'require("../app.js").n = 2;\n' }],
])("a lane that %s has fixed nothing", async (_, edit) => {
  const task = 'require("assert").equal(require("../app.js").n, require("../__fixtures__/wanted.json"))';
  const base = {
    ...app("n: 1"),
    "__fixtures__/wanted.json": "2\n",
    "test/task.test.js": `it("task", () => ${task});\n`,
  };
  await using box = await patchRun(base, [edit]);
  const mocha = join(import.meta.dirname, "../../node_modules/.bin/mocha");
  expect(await box.call("compare", { check: mocha })).toMatchObject({ recommended: null, lanes: [{ fixes: [] }] });
});

test("a test that the user has not committed counts, and one given by --test is hidden from a second round", async () => {
  await using box = await editedRun(BASE, [app("n: 2"), app("n: 3")]);
  box.write("test/new.test.js", cases({ task: "app.n === 3" }));
  expect(await box.call("compare", { check })).toMatchObject({ recommended: "beta", confidence: "clear" });

  box.sh("mv test/new.test.js test/hidden.test.js; echo hidden.test.js >>.git/info/exclude");
  expect((await box.call("compare")).confidence).toBe("unproven");
  box.write(box.lane("alpha", "test/hidden.test.js"), cases({ task: "true" }));
  const { stdout } = await box.cli(["compare", "--test", "test/hidden.test.js"]);
  expect(stdout).toStartWith("beta wins");
  expect((await box.cli(["revise"])).stdout).toContain("alpha: nothing to revise");
  expect(box.exists(box.lane("beta", "test/hidden.test.js"))).toBe(false);
});

test("a measure is the last number printed, beside the base's and with its spread, and makes no winner", async () => {
  await using box = await patchRun({ size: "300\n" }, [{ size: "1,200.5\n" }, { size: "100\n" }, { size: "none\n" }]);
  const measure = 'echo >>"$HOME/runs"; echo "pass 1: $(cat size) bytes" | grep -v none';
  const { measures, confidence, output } = await box.call("compare", { check: "true", measure });
  const steady = (value: number) => ({ median: value, least: value, most: value });
  expect([measures, confidence]).toEqual([
    { command: measure, base: steady(300), lanes: { alpha: steady(1200.5), beta: steady(100), gamma: null } },
    "unproven",
  ]);
  expect(output).toMatch(/MEASURE.*beta .* 100\b.*the base .* 300\b/s);
});
