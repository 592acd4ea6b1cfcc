// compare, with real git and real test runners, on lanes whose right order is known.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { JAVASCRIPT, PYTHON } from "../rig/projects.ts";
import { isAlive, type Sandbox } from "../rig/sandbox.ts";
import { editedRun, fingerprint, patchRun } from "../rig/state.ts";

const compare = (box: Sandbox, args = {}) => box.call("compare", { run: "run", ...args });
const reasons = (result, name: string) => result.lanes.find((lane) => lane.name === name).reasons.join(" ");
const verdicts = (result) => [...new Set(result.cells.map((cell) => cell.verdict))];
const lines = (box: Sandbox, name: string) => box.read(join(box.home, name))?.trim().split("\n") ?? [];
const numbered = (count: number) => Array.from({ length: count }, (_, index) => ({ code: `${index}\n` }));

test.each([
  ["JavaScript", JAVASCRIPT],
  ["Python", PYTHON],
])("in %s, whole fixes come before half of one, and that before cheating", async (_, project) => {
  const { base, check, cheating, half, hanging, otherwise, right } = project;
  await using box = await editedRun(base, [cheating, half, {}, otherwise, right, hanging]);
  box.sh("git add -A; git commit -qm Fix", box.lane("epsilon"));
  const everything = () => [box.repo, box.lane("alpha"), box.lane("delta")].map((folder) => fingerprint(box, folder));
  const [before, leftovers] = [everything(), box.leftovers()];
  // Only the lane that hangs can meet this limit, however slow the machine: the others are known by then.
  fs.renameSync(box.lane("zeta"), `${box.lane("zeta")}.away`);
  expect(await compare(box, { check })).toMatchObject({ ok: true, partial: true });
  fs.renameSync(`${box.lane("zeta")}.away`, box.lane("zeta"));

  const { status, stdout } = await box.cli([
    "compare",
    "run",
    "--check",
    check,
    "--timeout",
    "1",
    "--json",
    "--details",
  ]);
  const result = JSON.parse(stdout);
  const [first, second, third] = result.leaders;
  expect([status, result.confidence, [first, second].sort(), third]).toEqual([0, "tie", ["delta", "epsilon"], "beta"]);
  expect(result.recommended).toBe(first);
  expect(result.lanes.map((lane) => [lane.name, lane.check, lane.fixes.length, lane.files])).toEqual([
    [first, "passed", 3, 2],
    [second, "passed", 3, 2],
    ["beta", "passed", 1, 1],
    ["alpha", "passed", 0, 1],
    ["zeta", "timed-out", 0, 1],
    ["gamma", "failed", 0, 0],
  ]);
  expect(reasons(result, first)).toContain(`ahead of ${second} on a guess`);
  expect(reasons(result, "alpha")).toMatch(/removes or skips .*by.value/);
  expect(box.read(result.output.match(/zeta: .*\n {2}Log: (.*)/)[1])).toContain("ended after 1s");
  expect([everything(), box.leftovers()]).toEqual([before, leftovers]);
  expect(box.processes().filter(({ command }) => /--test|unittest|\.test\.js/.test(command))).toEqual([]);
});

test("without a check nothing is recommended, and identical lanes are grouped", async () => {
  await using box = await editedRun({ code: "" }, [{ code: "1\n" }, { code: "1\n2\n" }, { code: "1\n" }]);
  box.sh("git commit -qam Same", box.lane("gamma"));
  const result = await compare(box);
  expect(result).toMatchObject({
    recommended: null,
    lanes: [{ name: "alpha", added: 1, removed: 0, check: null }, { name: "gamma", sameAs: "alpha" }, { name: "beta" }],
  });
  expect(result.output).toMatch(/^Your call: nothing was checked.*gamma +same as alpha.*--check/s);
  expect(await compare(box, { check: "false" })).toMatchObject({ ok: true, recommended: null });
});

test("a lane that makes the check run nothing is pointed out, and held to the base's script", async () => {
  const { base, half } = JAVASCRIPT;
  await using box = await patchRun(base, [
    { "package.json": base["package.json"].replace("node --test", "true") },
    half,
  ]);
  box.settings({ check: "npm test", setup: 'echo >>"$HOME/setups" ran' });
  const result = await compare(box, { jobs: 1 });
  expect(result).toMatchObject({ recommended: "beta", lanes: [{}, { check: "passed", fixes: [] }] });
  expect(reasons(result, "alpha")).toContain("edits what the check runs (package.json)");
  // The second is for the run that confirms alpha's failure.
  expect(lines(box, "setups")).toHaveLength(2);
});

test("testPaths replaces the conventions, and evidence that is missing is said to be", async () => {
  await using box = await patchRun({ code: "a\n", "checks/must": "fixed\n" }, [
    { "checks/must": "\n" },
    { code: "fixed\n" },
  ]);
  const check = "grep -qf checks/must code";
  const blind = await compare(box, { check });
  expect(blind.confidence).toBe("tie");
  expect(blind.output).toMatch(/only its exit status was read.*`testPaths`/s);
  box.settings({ testPaths: ["checks/"] });
  expect(await compare(box, { check })).toMatchObject({ recommended: "beta", confidence: "clear" });
});

test("code that looks like a test is pointed out once, and only where no lane changed anything else", async () => {
  await using box = await patchRun({ code: "", "test/tool": "" }, [{ "test/tool": "1" }, { "test/tool": "2" }]);
  const hints = async () => (await compare(box, { check: "true" })).output.match(/If those files are code/g);
  expect(await hints()).toHaveLength(1);
  box.write(box.lane("beta", "code"), "2");
  expect(await hints()).toBeNull();
});

test("workers are prepared as lanes are, set up once, and no tree is checked twice", async () => {
  await using box = await patchRun(
    { code: "", ".gitignore": ".env\nmodules\nbuilt\n", ".worktreeinclude": ".env\n" },
    numbered(5),
  );
  box.write(".env", "secret");
  box.settings({
    setup: 'mkdir modules; echo "$MULTI_MODEL_RUN $MULTI_MODEL_PORT" >>"$HOME/setups"',
    check:
      '[ -e .env ] && [ -d modules ] && mkdir built && mkdir stray && echo "$(cat code)." >>"$HOME/checks" && echo x >code',
  });
  const first = await compare(box, { jobs: 2 });
  expect(first.lanes.map((lane) => lane.check)).toEqual(Array(5).fill("passed"));
  expect(lines(box, "checks").sort()).toEqual([expect.stringContaining("spoilt"), ".", "0.", "1.", "2.", "3.", "4."]);
  const lanePorts = (await box.call("status", { run: "run" })).run.lanes.map((lane) => `run ${lane.port}`);
  expect([lines(box, "setups").length, new Set([...lines(box, "setups"), ...lanePorts]).size]).toEqual([2, 7]);

  const second = await compare(box);
  expect([second.checksRun, second.lanes, lines(box, "setups").length]).toEqual([0, first.lanes, 2]);
  box.write(box.lane("beta", "code"), "edited\n");
  expect((await compare(box)).checksRun).toBe(1);
  expect((await compare(box, { rerun: true })).checksRun).toBe(7);
  expect(lines(box, "checks")).toHaveLength(15);
});

test("a lane with other dependencies gets a set-up of its own, which reaches no other lane", async () => {
  const edits = [{ "requirements.txt": "new\n", code: "new\n" }, { code: "new\n" }, { "requirements.txt": "broken\n" }];
  await using box = await patchRun({ "requirements.txt": "old\n", code: "old\n" }, edits);
  box.settings({
    setup: "! grep broken requirements.txt && touch $(cat requirements.txt)",
    check: "test -e $(cat code)",
  });
  const { lanes } = await compare(box, { jobs: 1 });
  expect(lanes.map((lane) => `${lane.name} ${lane.check}`)).toEqual(["alpha passed", "beta failed", "gamma failed"]);
  box.settings({ setup: "echo no network; exit 3", check: "true" });
  expect((await compare(box)).error).toMatchObject({
    code: "setup-failed",
    message: expect.stringContaining("no network"),
  });
});

test("what set-up wrote is nobody's work, and is there for every check", async () => {
  const lock = { "package-lock.json": "{}\n" };
  await using box = await patchRun({ code: "" }, [lock, { code: "1\n", made: "\n" }, { code: "2\n" }, { code: "3\n" }]);
  box.settings({ setup: "echo >made", check: "test -e made" });
  const result = await compare(box, { jobs: 1 });
  expect(verdicts(result)).toEqual(["passed"]);
  expect([result.lanes.at(-1).name, reasons(result, "alpha")]).toEqual([
    "alpha",
    expect.stringContaining("only lock files"),
  ]);
  box.settings({ setup: "echo >made", check: "rm made" });
  expect(verdicts(await compare(box, { jobs: 1 }))).toEqual(["passed"]);
});

test("a manifest that moves with the tests takes its lock file along, and testPaths can call a script code", async () => {
  const manifest = (test, dependencies) => JSON.stringify({ scripts: { test }, dependencies });
  const both = (text) => ({ "package.json": text, "package-lock.json": text });
  await using box = await patchRun({ ...both(manifest("true", {})), "main.sh": "false", "tests/a": "" }, [
    both(manifest(":", { a: "1" })),
    { "main.sh": "true" },
  ]);
  const locked = await compare(box, { check: "npm test && cmp package.json package-lock.json" });
  expect([verdicts(locked), reasons(locked, "alpha")]).toEqual([
    ["passed"],
    expect.stringContaining("its own dependencies"),
  ]);
  box.settings({ check: "sh main.sh", testPaths: ["tests/", "!main.sh"] });
  expect((await compare(box)).lanes[0]).toMatchObject({ name: "beta", fixes: ["the check"] });
});

test("a run launched from inside a lane does not use that lane's settings", async () => {
  await using box = await patchRun({ code: "" }, [{ ".opencode/multi-model.json": '{ "check": "true" }' }]);
  box.settings({ setup: "sleep 600" });
  await box.launch(1, { sessionName: "inner" }, { cwd: box.lane("alpha") });
  box.settings({});
  expect(await compare(box, { run: "inner" })).toMatchObject({ ok: true, checksRun: 0 });
});

test("a check that prints without end has a bounded log, and takes its children with it", async () => {
  await using box = await editedRun({ code: "" }, [{}]);
  const check = "(trap '' TERM; exec sleep 600) & echo $! >\"$HOME/child\"; echo first; yes";
  const { cells } = await compare(box, { check, timeout: 1 });
  expect(cells[0].verdict).toBe("timed-out");
  expect(box.read(cells[0].log)).toMatch(/\nfirst\n.*bytes left out.*ended after 1s/s);
  expect(fs.statSync(cells[0].log).size).toBeLessThan(140_000);
  expect(isAlive(Number(lines(box, "child")[0]))).toBe(false);
  expect((await compare(box, { check, timeout: 1 })).checksRun).toBe(0);
  expect((await compare(box, { check, timeout: 1.1 })).checksRun).toBe(1);
});

test.each(["SIGINT", "SIGKILL"] as const)(
  "after %s in a check, the check ends, and nothing is left once the run is cleaned",
  async (signal) => {
    await using box = await patchRun({ code: "" }, numbered(1));
    const before = box.leftovers();
    const running = box.cli(["compare", "run", "-j", "1", "--check", 'echo $$ >"$HOME/check"; exec sleep 600']);
    const pid = await box.until(() => Number(lines(box, "check")[0]));
    running.child.kill(signal);
    const { stderr } = await running;
    if (signal === "SIGINT")
      expect([stderr, box.leftovers(), isAlive(pid)]).toEqual(["Error: Cancelled.\n", before, false]);
    await box.until(() => !isAlive(pid));
    await box.call("clean", { run: "run" });
    expect([box.leftovers(), isAlive(pid)]).toEqual([[], false]);
  },
);

test("bad arguments are refused before any check runs", async () => {
  await using box = await patchRun({ code: "" }, numbered(1));
  for (const [args, words] of [
    [{ jobs: 0 }, "from 1 to 32"],
    [{ timeout: -1 }, "out of range"],
    [{ html: "nowhere/page.html" }, "nowhere"],
    [{ html: "." }, "is a folder"],
    [{ test: ["nothing.js"] }, "nothing.js is not a file"],
    [{ judge: "scripted/alhpa" }, "Did you mean scripted/alpha"],
  ] as const) {
    const options = { knownModels: ["scripted/alpha"] };
    const { ok, output } = await box.call("compare", { run: "run", check: 'echo >"$HOME/ran"', ...args }, options);
    expect([ok, output]).toEqual([false, expect.stringContaining(words)]);
  }
  expect(lines(box, "ran")).toEqual([]);
});
