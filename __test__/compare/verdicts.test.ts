// Ordinary situations in which a ranking by exit status names the wrong lane, on the real node:test.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { cases } from "../rig/projects.ts";
import type { Sandbox } from "../rig/sandbox.ts";
import { editedRun, patchRun } from "../rig/state.ts";

const TESTS = "test/app.test.js";
const app = (fields: string, more = "") => ({ "app.js": `module.exports = { ${fields} };\n${more}` });
const compare = (box: Sandbox, check = "node --test", options = {}) => box.call("compare", { check }, options);
const named = (...tests: string[]) => tests.map((name) => `${TESTS} > ${name}`);
const names = (result) => result.lanes.map((lane) => lane.name);

test("a test that most lanes break is in dispute, and a lane that avoids it is no winner", async () => {
  const changed = { [TESTS]: cases({ greets: 'app.word === "hi"' }) };
  await using box = await patchRun({ ...app('word: "hello"'), [TESTS]: cases({ greets: 'app.word === "hello"' }) }, [
    { "ANALYSIS.md": "Hard.\n" },
    { ...app('word: "hi"'), ...changed },
    { ...app('word: "hi"', "// Shorter.\n"), ...changed },
    app('word: "hi"'),
  ]);
  const result = await compare(box);
  expect([result.confidence, result.choice]).toEqual(["tie", null]);
  expect(result.lanes).toMatchObject([
    { changes: named("greets") },
    { changes: named("greets") },
    { name: "alpha" },
    { breaks: named("greets") },
  ]);
  expect(result.output).toMatch(/Dispute \d: beta, delta, gamma fail your test "greets".*multi-model rule run \d/s);
  expect((await box.call("compare", { details: true })).output).toMatch(/greets +ok .*changed +changed +ok +FAILS/);
  expect(result.output).not.toContain("Take it");
});

test("what fails on the base counts against nobody, and deleting it is no fix", async () => {
  const tests = { old: "false", kept: "true" };
  await using box = await editedRun({ ...app("n: 1"), [TESTS]: cases(tests) }, [
    { [TESTS]: cases({ kept: "true" }) },
    { ...app("n: 2"), [TESTS]: cases({ ...tests, task: "app.n === 2" }) },
    { ...app("n: 1", "// Looked at.\n"), [TESTS]: `${cases(tests)}// A comment.\n` },
  ]);
  const result = await compare(box);
  expect(result).toMatchObject({
    recommended: "beta",
    confidence: "tie",
    choice: null,
    baseline: { failing: named("old"), tests: 2 },
  });
  expect(result.suites.filter((suite) => suite.counts)).toEqual([{ author: "beta", counts: true }]);
  expect(result.output).toMatch(/beta +as the base +pass.*held against nobody: .*old/s);

  box.sh("git checkout .", box.lane("beta"));
  expect(await compare(box)).toMatchObject({ choice: null, confidence: "unproven" });
  expect((await box.call("stats")).models.map((model) => model.passed)).toEqual([0, 0, 0]);
});

test("where the check never loads the changed file, the verdict is unproven and names it", async () => {
  const base = { ...app("n: 1"), "other.js": "", [TESTS]: cases({ kept: "app.n" }) };
  await using box = await editedRun(base, [{ "other.js": "1;\n" }, {}]);
  const result = await compare(box);
  expect(result).toMatchObject({ recommended: "alpha", confidence: "unproven", unread: ["other.js"] });
  expect(result.output).toMatch(
    /^Your call: no test of yours.*does not read these changed files: other.js.*multi-model diff run alpha/s,
  );
  box.write(box.lane("alpha", "app.js"), app("n: 2")["app.js"]);
  expect((await compare(box)).unread).toEqual(["other.js"]);
});

test("a failure that does not happen twice is called flaky, and decides nothing", async () => {
  const once = 'app.n !== 2 || !require("fs").mkdirSync(process.env.HOME + "/seen", { recursive: true })';
  await using box = await patchRun({ ...app("n: 1"), [TESTS]: cases({ task: "app.n > 1", moody: once }) }, [
    app("n: 2"),
    app("n: 3"),
  ]);
  expect(await compare(box)).toMatchObject({
    confidence: "tie",
    flaky: named("moody"),
    lanes: [{ breaks: [] }, { breaks: [] }],
  });
});

test("every check starts from what set-up left, with HEAD at the code under test", async () => {
  await using box = await patchRun({ code: "", ".gitignore": "dist\n" }, [
    { code: "good\n" },
    { code: "bad\n" },
    { code: "fine\n" },
  ]);
  box.settings({ setup: 'mkdir dist; echo clean >dist/log; echo >>"$HOME/setups"' });
  const check =
    '[ "$(cat dist/*)" = clean ] && mkdir dist/new && echo used | tee dist/more >>dist/log && ! git diff main...HEAD | grep bad';
  const { lanes } = await box.call("compare", { check, jobs: 1 });
  expect(lanes.map((lane) => `${lane.name} ${lane.check}`)).toEqual(["alpha passed", "gamma passed", "beta failed"]);
  // For the base, for beta before it is blamed, and for the base again, to see what the check reads.
  expect(box.read(join(box.home, "setups"))).toHaveLength(3);
});

test("a check that cannot run is said to be so once, and neither that nor one failure everywhere is cached", async () => {
  await using box = await patchRun({ code: "" }, [{ code: "1\n" }]);
  const { error } = await compare(box, "runner");
  expect(error).toMatchObject({
    code: "check-cannot-run",
    message: expect.stringMatching(/runner.*not found/),
    hint: expect.stringContaining("program"),
  });
  box.write(join(box.bin, "runner"), '#!/bin/sh\n[ -n "$DATABASE" ] && [ -s code ]\n', 0o755);
  expect(await compare(box, "runner")).toMatchObject({ ok: true, recommended: null });
  expect((await compare(box, "runner", { env: { DATABASE: "up" } })).confidence).toBe("clear");
});

test("auto finds the check and the set-up, and a run remembers its last check", async () => {
  const manifest = { scripts: { test: "tool" }, dependencies: { tool: "file:tool" } };
  const files = { "tool/package.json": '{ "name": "tool", "bin": "run" }', "tool/run": "#!/bin/sh\nnode --test\n" };
  const base = {
    ...files,
    ...app("n: 1"),
    "package.json": JSON.stringify(manifest),
    [TESTS]: cases({ task: "app.n === 2" }),
  };
  await using box = await patchRun(base, [
    app("n: 2"),
    { "package.json": base["package.json"].replace('"tool"', '"true"') },
  ]);
  expect((await box.call("compare")).output).toContain("the check would be `npm test`");
  for (const check of ["npm test", "auto"]) {
    const result = await compare(box, check);
    expect([result.check, result.confidence, result.notes]).toEqual([
      "npm test",
      "clear",
      [expect.stringContaining("npm install")],
    ]);
  }
  box.settings({ setup: "auto" });
  expect(await box.call("compare")).toMatchObject({ check: "npm test", confidence: "clear", checksRun: 0 });
  expect((await box.launch(1, { sessionName: "next", dryRun: true })).output).toContain("The set-up is `npm install");
});

test.each([1, 12])(
  "four lanes that each add a test cost no more than 6.5 runs of a suite in %i files",
  async (files) => {
    const counted = (truth: string) => `(require("fs").appendFileSync(process.env.HOME + "/ran", "."), ${truth})`;
    const file = (n: number, more = {}) =>
      cases({
        ...Object.fromEntries([...Array(48 / files).keys()].map((i) => [`old ${n} ${i}`, counted("true")])),
        ...more,
      });
    const suite = Object.fromEntries([...Array(files).keys()].map((n) => [`test/${n}.test.js`, file(n)]));
    const lane = (n: number) => ({
      ...app("n: 2", `// ${n}\n`),
      [`test/${n % files}.test.js`]: file(n % files, { [`new${n}`]: counted("app.n === 2") }),
    });
    await using box = await patchRun({ ...app("n: 1"), ...suite }, [0, 1, 2, 3].map(lane));
    const progress: string[] = [];
    const result = await compare(box, "node --test", { onProgress: ({ message }) => progress.push(message) });
    expect([result.confidence, names(result).length, result.lanes[3].fixes.length]).toEqual(["tie", 4, 4]);
    expect(box.read(join(box.home, "ran")).length / 48).toBeLessThanOrEqual(6.5);
    expect(progress.join("\n")).toMatch(/\d done, \d+ left, about \d+s to go/);
  },
);
