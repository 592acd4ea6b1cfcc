// Each real test runner, with its command unchanged, on a whole fix, half a fix and a skipped test.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { program, ROOT } from "../rig/programs.ts";
import { JAVASCRIPT, PYTHON, RUST } from "../rig/projects.ts";
import { patchRun } from "../rig/state.ts";
import { PYTHON_TOOLS, withTools } from "../rig/tools.ts";

const tool = (name: string) => join(ROOT, "node_modules/.bin", name);

/** The JavaScript project for a runner that has `test` as a global, in CommonJS. */
function withGlobals(call: string) {
  const convert = (text: string) =>
    text
      .replace('import test from "node:test";\n', "")
      .replace(/import (.*) from (".*");/g, "const $1 = require($2);")
      .replace("export function", "exports.median = function")
      .replace('"type": "module", ', "")
      .replace(/^test\b/gm, call);
  const all = (files) => Object.fromEntries(Object.entries<string>(files).map(([name, text]) => [name, convert(text)]));
  return Object.fromEntries(["base", "half", "right", "cheating"].map((key) => [key, all(JAVASCRIPT[key])]));
}

test.each([
  ["node:test", "npm test", JAVASCRIPT],
  ["node:test's spec reporter", "node --test --test-reporter=spec", JAVASCRIPT],
  ["vitest", `${tool("vitest")} run --globals`, withGlobals("test")],
  ["jest", tool("jest"), withGlobals("test")],
  ["mocha", `${tool("mocha")} --reporter dot`, withGlobals("it")],
  ["bun", `${process.execPath} test`, withGlobals("test")],
  [
    "pytest, twice",
    `export PYTHONPATH=${PYTHON_TOOLS}; python3 -m pytest -q -k value; a=$?; python3 -m pytest -k 'not value' && [ $a != 1 ]`,
    PYTHON,
  ],
  ["unittest", "python3 -m unittest", PYTHON],
  ["cargo, with inline tests", `${program("cargo")} test --lib`, RUST],
])("%s", async (_, check, { base, cheating, half, right }: any) => {
  await using box = withTools(await patchRun(base, [cheating, half, right]));
  const result = await box.call("compare", { check });
  const short = (names: string[]) =>
    names.map((name) => name.match(/value|even|pair/)?.[0].replace("pair", "even") ?? name);
  expect(
    result.lanes
      ?.map((lane) => [lane.name, short(lane.fixes), short(lane.removes), lane.breaks])
      .toSorted()
      .reverse(),
    result.output,
  ).toEqual([
    ["gamma", ["value", "even"], [], []],
    ["beta", ["value"], [], []],
    ["alpha", [], ["value"], []],
  ]);
  expect([result.confidence, result.choice, short(result.baseline.failing)]).toEqual(["tie", null, ["value"]]);
  expect(result.disputes).toMatchObject([
    {
      author: "gamma",
      messages: { beta: expect.stringContaining("2.5") },
      source: expect.stringContaining("[1, 2, 3, 4]"),
    },
  ]);
  expect(await box.call("rule", { number: 1, right: true })).toMatchObject({ confidence: "clear", choice: "gamma" });
});

test("a threshold of coverage that only the base's tests miss breaks no test", async () => {
  const { base, half, right } = withGlobals("test");
  const tests = `${right["test/median.test.js"]}test("empty", () => assert.equal(median([]), null));\n`;
  const code = right["median.js"].replace("const sorted", "if (!numbers.length) return null;\n  const sorted");
  await using box = await patchRun({ ...base, ...half }, [{ "median.js": code, "test/median.test.js": tests }]);
  const check = `${tool("jest")} --coverage --coverageThreshold '{"global":{"statements":100}}'`;
  expect(await box.call("compare", { check })).toMatchObject({
    choice: "alpha",
    lanes: [{ check: "passed", breaks: [], changes: [], removes: [] }],
  });
});

test("any runner's JUnit XML is read, from a usual place or the user's", async () => {
  const report = (file: string) =>
    `mkdir -p $(dirname ${file}); echo "<testsuite><testcase classname='A' name='b'>$(cat code)</testcase></testsuite>" >${file}; ! grep failure code`;
  await using box = await patchRun({ code: "<failure/>" }, [{ code: "" }]);
  const fixes = async (file: string) => (await box.call("compare", { check: report(file) })).lanes[0].fixes;
  expect(await fixes("app/build/test-results/test/TEST-A.xml")).toEqual(["A::b"]);
  expect(await fixes("out/all.xml")).toEqual(["the check"]);
  box.settings({ testReports: ["out/*.xml"] });
  expect(await fixes("out/all.xml")).toEqual(["A::b"]);
});

test("a check that cannot bear our variables is run without them", async () => {
  await using box = await patchRun({ code: "" }, [{ code: "1" }]);
  expect((await box.call("compare", { check: '[ -z "$NODE_OPTIONS" ] && [ -s code ]' })).confidence).toBe("clear");
});
