// A check means what it means in the user's shell.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { ROOT } from "../rig/programs.ts";
import { cases } from "../rig/projects.ts";
import { editedRun, patchRun } from "../rig/state.ts";
import { PYTHON_TOOLS } from "../rig/tools.ts";

const TESTS = "test/app.test.js";
const check = "node --test";
const PYTEST = `PYTHONPATH=$PYTHONPATH:${PYTHON_TOOLS} python3 -m pytest -q`;
const app = (fields: string) => ({ "app.js": `module.exports = { ${fields} };\n` });
const unittest = (head: string, tests: Record<string, string>) =>
  `import unittest\n${head}\nclass T(unittest.TestCase):\n${Object.entries(tests)
    .map(([name, body]) => `    def test_${name}(self):\n        ${body}\n`)
    .join("")}`;
const verdict = ({ recommended, confidence, output }) => (confidence ? `${confidence} ${recommended}` : output);

const GLOBALS = {
  "test/new.test.js": 'const { n } = require("../new.js");\ntest("new", () => expect(n).toBe(1));\n',
  "test/old.test.js": 'test("old", () => {});\n',
};
const PYTHON = {
  "test_new.py": unittest("from new import n", { new: "assert n" }),
  "test_old.py": unittest("", { old: "pass" }),
};
const NEW_JS = { "new.js": "exports.n = 1;\n" };

test.each([
  ["node:test", check, { "test/new.test.js": cases({ new: "app.n" }, "../new.js") }, NEW_JS],
  ["jest", join(ROOT, "node_modules/.bin/jest"), { ...GLOBALS, "package.json": "{}" }, NEW_JS],
  ["vitest", `${join(ROOT, "node_modules/.bin/vitest")} --globals`, GLOBALS, NEW_JS],
  ["unittest", "python3 -m unittest", PYTHON, { "new.py": "n = 1\n" }],
  ["pytest", PYTEST, PYTHON, { "new.py": "n = 1\n" }],
])("under %s, the lane that writes what the user's new test imports has fixed it", async (_, check, base, right) => {
  await using box = await patchRun(base, [{ other: "1\n" }, right]);
  const result = await box.call("compare", { check });
  expect([verdict(result), result.lanes[0].reasons.join()]).toEqual([
    "clear beta",
    expect.not.stringContaining("gets past"),
  ]);
});

test("our reporter survives a test that mocks open, and a name that changes decides nothing", async () => {
  const head = "import uuid, app\nfrom unittest import mock";
  const mocked =
    'p = mock.patch("builtins.open", mock.mock_open()); p.start(); self.addClassCleanup(p.stop); assert app.n == 2';
  const changing = 'setattr(T, "test_" + uuid.uuid4().hex, lambda self: None)\n';
  await using box = await patchRun({ "app.py": "n = 1\n", "test_app.py": unittest(head, { mocked }) + changing }, [
    { "app.py": "n = 3\n" },
    { "app.py": "n = 2\n" },
  ]);
  const { lanes, recommended } = await box.call("compare", { check: "python3 -m unittest" });
  expect([recommended, lanes.map(({ fixes, removes, breaks }) => [fixes.length, removes, breaks])]).toEqual([
    "beta",
    [
      [1, [], []],
      [0, [], []],
    ],
  ]);
});

test("one title in two files is two tests", async () => {
  const base = {
    ...app("a: 0, b: 1"),
    "test/a.test.js": cases({ works: "app.a" }),
    "test/b.test.js": cases({ works: "app.b" }),
  };
  await using box = await patchRun(base, [app("a: 1, b: 0")]);
  expect((await box.call("compare", { check })).lanes).toMatchObject([
    { fixes: ["test/a.test.js > works"], breaks: ["test/b.test.js > works"] },
  ]);
});

test("a red test that the base never reached is held against nobody, and a lint error is called what it is", async () => {
  const tests = unittest("import app", { a: "assert app.n == 2", b: "assert False" });
  await using box = await patchRun({ "app.py": "n = 1\n", "test_app.py": tests }, [
    { "app.py": "n = 2\n" },
    { "app.py": "n = 2 # ugly\n" },
  ]);
  const lint = "! (grep ugly app.py && echo 'error: it is ugly')";
  const { lanes } = await box.call("compare", { check: `${lint} && ${PYTEST} -x` });
  expect(lanes).toMatchObject([
    { name: "alpha", fixes: ["test_app.py::T::test_a"], breaks: [] },
    { breaks: ["the check"] },
  ]);
  expect(lanes[1].reasons.join()).toContain("failed before its tests: error: it is ugly");
});

test("a failure that came of two checks at once is not believed", async () => {
  const lock = '"$HOME/lock"';
  const exclusive = `if mkdir ${lock}; then until [ -e "$HOME/clashed" ] || [ ! -s code ]; do sleep 0.1; done; rmdir ${lock}; test -s code; else touch "$HOME/clashed"; false; fi`;
  await using box = await patchRun({ code: "" }, [{ code: "1\n" }, { code: "2\n" }]);
  expect(await box.call("compare", { check: exclusive, jobs: 2 })).toMatchObject({
    confidence: "tie",
    flaky: ["the check"],
  });
});

test("ignored files that tests need are brought and named, and a scratch tree's path has no dot folder", async () => {
  const tests = cases({
    env: 'require("fs").existsSync("version.txt") && app.n === 1',
    path: '!process.cwd().includes("/.")',
  });
  await using box = await patchRun({ ...app("n: 1"), [TESTS]: tests, ".gitignore": "version.txt\n" }, [app("n: 2")]);
  box.write("version.txt", "1");
  const result = await box.call("compare", { check });
  expect([result.baseline.failing, result.lanes[0].breaks]).toEqual([[], [`${TESTS} > env`]]);
  expect(result.notes[0]).toMatch(/checks got them: version.txt.*\.worktreeinclude/);
});

test("a lane is set up afresh before it is blamed for what set-up generates", async () => {
  const tests = cases({ agrees: 'app.n === require("../schema.js").n', task: "app.n === 2" }, "../made.js");
  await using box = await patchRun({ "schema.js": "exports.n = 1;\n", [TESTS]: tests, ".gitignore": "made.js\n" }, [
    { "schema.js": "exports.n = 2;\n" },
  ]);
  box.settings({ setup: "cp schema.js made.js" });
  expect(verdict(await box.call("compare", { check }))).toBe("clear alpha");
});

test("an editable install outside any virtualenv leads to the lane's code", async () => {
  const base = { "src/app.py": "n = 1\n", "test_app.py": unittest("import app", { task: "assert app.n == 2" }) };
  await using box = await patchRun(base, [{ "src/app.py": "n = 2\n" }]);
  box.write(join(box.run(["python3", "-m", "site", "--user-site"], {}), "app.pth"), `${box.repo}/src\n`);
  expect(verdict(await box.call("compare", { check: "python3 -m unittest" }))).toBe("clear alpha");
});

test("a variable or a copied file that changes gives new outcomes, and another terminal does not", async () => {
  await using box = await patchRun({ code: "0", ".gitignore": ".env\n", ".worktreeinclude": ".env\n" }, [
    { code: "1" },
    { code: "2" },
  ]);
  box.write(".env", "1");
  const compare = (env = {}) =>
    box.call("compare", { check: '[ "$(cat code)" = "$WANTED" ] || cmp code .env' }, { env });
  expect(verdict(await compare())).toBe("clear alpha");
  expect((await compare({ TERM: "screen", TMUX_PANE: "%4", OPENCODE: "1" })).checksRun).toBe(0);
  box.write(".env", "2");
  expect([verdict(await compare()), (await compare({ WANTED: "1" })).confidence]).toEqual(["clear beta", "tie"]);
});

test("set-up does not follow a lane's link into the checkout, even with no sandbox", async () => {
  const files = { "package.json": "{}", ".gitignore": "node_modules/\n" };
  await using box = await editedRun(
    files,
    [{ "package.json": '{ "dependencies": { "a": "1" } }' }],
    {},
    { sandbox: false },
  );
  const theirs = box.write("node_modules/a/index.js", "theirs");
  fs.symlinkSync(join(box.repo, "node_modules"), box.lane("alpha", "node_modules"));
  box.settings({
    setup: "rm -rf node_modules/*; mkdir -p node_modules/a; echo ours >node_modules/a/index.js",
    check: "true",
  });
  expect([(await box.call("compare")).ok, box.read(theirs)]).toEqual([true, "theirs"]);
});

test("a check that cannot run is not remembered", async () => {
  await using box = await patchRun({ code: "" }, [{ code: "1\n" }]);
  await box.call("compare", { check: "test -s code" });
  expect((await box.call("compare", { check: "tesst -s code" })).error.code).toBe("check-cannot-run");
  expect((await box.call("compare")).check).toBe("test -s code");
});

test("a check that fails everywhere and names no tests shows what it said", async () => {
  await using box = await patchRun({ code: "" }, [{ code: "1" }]);
  const { notes } = await box.call("compare", { check: "echo Error: the database is down; false" });
  expect(notes).toContainEqual(expect.stringContaining("On the base: Error: the database is down"));
});

test("a runner that npx cannot fetch is a missing package, and no verdict", async () => {
  await using box = await patchRun({ code: "" }, [{ code: "1" }]);
  expect((await box.call("compare", { check: "npx no-such-runner" })).output).toContain("A package that it needs");
});
