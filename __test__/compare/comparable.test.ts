// What is no dispute, and what is no `clear`, on the real runners.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { program, ROOT } from "../rig/programs.ts";
import { cases } from "../rig/projects.ts";
import { patchRun } from "../rig/state.ts";
import { PYTHON_TOOLS, withTools } from "../rig/tools.ts";

const TESTS = "test/app.test.js";
const app = (fields: string) => ({ "app.js": `module.exports = { ${fields} };\n` });
const BASE = { ...app("n: 1"), [TESTS]: cases({ kept: "true" }) };
const PYTEST = `PYTHONPATH=.:${PYTHON_TOOLS} python3 -m pytest -q`;
const JEST = join(ROOT, "node_modules/.bin/jest");
const named = (name: string) => ({
  ...app(`n: 1, ${name}: () => 2`),
  [TESTS]: cases({ works: `app.${name}() === 2` }),
});

test("a rival that calls the new function something else is not comparable, unless the task names it", async () => {
  for (const [prompt, disputes] of [
    ["Add a way to get two", 0],
    ["Add getTwo()", 1],
  ] as const) {
    await using box = await patchRun(BASE, [named("getTwo"), named("two")], {}, { prompt });
    const result = await box.call("compare", { check: "node --test" });
    expect([result.disputes.length, result.choice], result.output).toEqual([disputes, null]);
    expect(result.output.match(/Not comparable: .*/g)).toEqual([expect.stringContaining(`${2 - disputes} test`)]);
  }
});

test("an option or an error class of a lane's own is no dispute, and a parametrized test is one", async () => {
  const tests = (body: string) => ({ "test_new.py": `import pytest, app\n${body}` });
  await using box = await patchRun({ "app.py": "", "test_old.py": "def test_old(): pass\n" }, [
    {
      "app.py": "class Odd(Exception): pass\ndef half(n, places=0): return n / 2\n",
      ...tests(`def test_option(): assert app.half(4, places=1) == 2
def test_class(): assert app.Odd
@pytest.mark.parametrize("n", [1, 2, 3, 5])
def test_half(n): assert app.half(n) * 2 == n\n`),
    },
    { "app.py": "def half(n): return n // 2\n" },
  ]);
  const result = await box.call("compare", { check: PYTEST });
  expect(result.disputes).toMatchObject([{ test: "test_new.py::test_half", cases: 3, failing: ["beta"] }]);
  expect([result.checksRun, (await box.call("rule", { number: 1, right: true })).choice]).toEqual([6, "alpha"]);
});

test("a snapshot that a lane wrote chooses nothing", async () => {
  const snapshot = "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`page 1`] = `2`;\n";
  await using box = await patchRun({ ...app("n: 1"), "package.json": "{}", "a.test.js": 'test("old", () => {});' }, [
    {
      ...app("n: 2"),
      "b.test.js": 'test("page", () => expect(require("./app.js").n).toMatchSnapshot());',
      "__snapshots__/b.test.js.snap": snapshot,
    },
    app("n: 3"),
  ]);
  expect(await box.call("compare", { check: JEST })).toMatchObject({ disputes: [], choice: null });
  const none = await box.call("compare", { check: `${JEST} --onlyChanged` });
  expect([none.lanes.map((lane) => lane.check), none.output]).toEqual([
    [null, null],
    expect.stringContaining("no tests ran"),
  ]);
});

test("an old test that every lane fails is said once", async () => {
  await using box = await patchRun({ ...BASE, [TESTS]: cases({ one: "app.n === 1" }) }, [app("n: 2"), app("n: 3")]);
  const { disputes, choice, notes, output } = await box.call("compare", { check: "node --test" });
  expect([disputes, choice, notes]).toEqual([[], null, [expect.stringMatching(/^Every lane fails.*"one"/)]]);
  expect(output.match(/"one"/g)).toHaveLength(1);
});

test("auto runs both suites of a mixed project, and a winner whose other suite did not run is not clear", async () => {
  const base = {
    ...app("n: 1"),
    [TESTS]: cases({ task: "app.n === 2" }),
    "package.json": '{"scripts":{"test":"node --test"}}',
    "pyproject.toml": "",
    "lib.py": "N = 1\n",
    "test_lib.py": "import unittest, lib\nclass Lib(unittest.TestCase):\n  def test_one(self): assert lib.N == 1\n",
  };
  await using box = await patchRun(base, [{ ...app("n: 2"), "lib.py": "N = 2\n" }]);
  const half = await box.call("compare", { check: "npm test" });
  expect([half.confidence, half.output]).toEqual(["tie", expect.stringContaining("lib.py, whose tests did not run")]);
  const whole = await box.call("compare", { check: "auto" });
  expect(whole.lanes[0].breaks).toEqual(["test_lib.Lib.test_one"]);
});

const python = (expected: number) => ({
  "app.py": `def one():\n    """\n    >>> one()\n    ${expected}\n    """\n    return 1\n`,
});
const rust = (expected: number) => ({
  "src/lib.rs": `/// \`\`\`\n/// assert_eq!(app::one(), ${expected});\n/// \`\`\`\npub fn one() -> u8 { 1 }\n`,
});

test.each([
  ["a Python doctest", `${PYTEST} --doctest-modules`, python(2), python(1)],
  [
    "a Rust doctest",
    `${program("cargo")} test`,
    { ...rust(2), "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n' },
    rust(1),
  ],
  [
    "a fixture",
    "cmp out fixtures/expected.json",
    { out: "1", "fixtures/expected.json": "2" },
    { "fixtures/expected.json": "1" },
  ],
  [
    "the script that make calls",
    "make test",
    { Makefile: "test:\n\tsh ci/all.sh\n", "ci/all.sh": "false" },
    { "ci/all.sh": "true" },
  ],
  ["the check's script in a subfolder", "cd web && sh all.sh", { "web/all.sh": "false" }, { "web/all.sh": "true" }],
])("a lane that changes only %s has fixed nothing", async (_, check, base, edit) => {
  await using box = withTools(await patchRun(base, [edit]));
  expect(await box.call("compare", { check })).toMatchObject({ ok: true, choice: null, lanes: [{ fixes: [] }] });
});

test("a lane that only mends the base's lint is the user's call", async () => {
  await using box = await patchRun({ ...BASE, lint: "bad" }, [{ lint: "fine" }, app("n: 2")]);
  const result = await box.call("compare", { check: "node --test && grep -q fine lint" });
  expect([result.confidence, result.choice]).toEqual(["unproven", null]);
});

test("a check that watches stops the comparison at the base", async () => {
  await using box = await patchRun(BASE, [app("n: 2"), app("n: 3")]);
  const { error } = await box.call("compare", { check: 'echo >>"$HOME/ran"; node --test --watch', timeout: 1 });
  expect([error.hint, box.read(join(box.home, "ran"))]).toEqual([expect.stringContaining("runs the tests once"), "\n"]);
});

test("tests keep their names under a PYTHONPATH of the check's, and one can start pytest itself", async () => {
  const inner = `import subprocess, sys
def test_outer(tmp_path):
    (tmp_path / "test_in.py").write_text("def test_in(): assert 0\\ndef test_later(): open('ran', 'w')")
    ran = subprocess.run([sys.executable, "-m", "pytest", "-p", "no:junitxml", "-x"], cwd=tmp_path)
    assert ran.returncode == 1 and not (tmp_path / "ran").exists()\n`;
  const runner = "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): pass\nunittest.main()\n";
  const base = {
    "test_outer.py": inner,
    "runtests.py": runner,
    Makefile: "test:\n\tPYTHONPATH=. python3 runtests.py\n",
  };
  await using box = await patchRun(base, [{ "app.py": "1\n" }]);
  for (const check of [`PYTHONPATH=. ${program("python3")} runtests.py`, "make test", PYTEST]) {
    expect((await box.call("compare", { check })).baseline, check).toEqual({ check: "passed", tests: 1, failing: [] });
  }
});

test("code that set-up generates from a lane's schema is made afresh", async () => {
  const base = { "schema.json": "1", ".gitignore": "app.js\n", [TESTS]: cases({ task: "app === 2" }) };
  await using box = await patchRun(base, [{ "schema.json": "2" }, { "schema.json": "3" }]);
  box.settings({ setup: 'echo "module.exports = $(cat schema.json)" >app.js' });
  expect(await box.call("compare", { check: "node --test" })).toMatchObject({ choice: "alpha", flaky: [] });
});

test("in JavaScript too, an option of a lane's own is no dispute", async () => {
  const cutting = (option: string) => ({
    ...app(`n: 1, cut: (text, options) => text.slice(0, options.${option})`),
    "test/cut.test.js": cases({ cuts: `app.cut("abc", { ${option}: 1 }) === "a"` }),
  });
  await using box = await patchRun(BASE, [cutting("maxUnits"), cutting("most")]);
  const { disputes, output } = await box.call("compare", { check: "node --test" });
  expect([disputes, output]).toEqual([[], expect.stringMatching(/Not comparable: 2 tests.*maxUnits,\s+most/s)]);
});

const TASK = { "test/first/a.test.js": cases({ task: "app.n === 2" }, "../../app.js") };
const LATER = { "test/later/b.test.js": cases({ kept: "app.kept" }, "../../app.js") };
const withGlobals = (tests: string) => tests.replace(/.*\n/, "const test = it;");
const IN_TURN = "node --test test/first/*.js && node --test test/later/*.js";

test.each([
  ["fails a later step's test", { ...TASK, ...LATER }, IN_TURN, 'fails 1 of your tests ("kept")'],
  ["fails a later linter", TASK, "node --test && grep -q kept app.js", "failed with no test failing"],
  [
    "stops at an old failure",
    { ...TASK, ...LATER, "test/first/red.test.js": cases({ red: "false" }, "../../app.js") },
    IN_TURN,
    "ran no test in test/later",
  ],
  ...["mocha --bail", "jest --bail --runInBand", "vitest run --globals --bail 1"].map((runner) => [
    `breaks a test that comes after a failure, under ${runner}`,
    {
      "package.json": "{}",
      "test/a.test.js": withGlobals(cases({ task: "app.n === 2", red: "false" })),
      "test/b.test.js": withGlobals(cases({ kept: "app.kept" })),
    },
    join(ROOT, "node_modules/.bin", runner),
    'breaks "kept"',
  ]),
])("a lane that fixes the user's test is not clear if it %s", async (_, tests, check, words) => {
  await using box = await patchRun({ ...app("n: 1, kept: true"), ...tests }, [app("n: 2"), app("n: 3, kept: true")]);
  const { confidence, output } = await box.call("compare", { check });
  expect([confidence, output.replaceAll("\n  ", " ")]).toEqual([
    expect.not.stringMatching("clear"),
    expect.stringContaining(words),
  ]);
});

test("a lane that changes the data which a failing test reads is not clear", async () => {
  const base = { ...app("n: 1"), "want.json": "2", [TESTS]: cases({ task: 'app.n === require("../want.json")' }) };
  await using box = await patchRun(base, [{ "want.json": "1" }, app("n: 3")]);
  expect((await box.call("compare", { check: "node --test" })).headline).toEndWith("changed what a test expects.");
});
