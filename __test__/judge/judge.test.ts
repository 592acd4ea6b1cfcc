// The judge through both real opencodes, and the guesses that stand in for one.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { addAgents, CODEX } from "../rig/agents.ts";
import { VERSIONS } from "../rig/programs.ts";
import { cases, JAVASCRIPT } from "../rig/projects.ts";
import { COST, MODELS, type Sandbox } from "../rig/sandbox.ts";
import { editedRun, favouring, patchRun } from "../rig/state.ts";

const EDITS = [{ code: "plain\n" }, { code: "fine\nwork by scripted/beta\n" }];
const judge = (box: Sandbox, args = {}) =>
  box.call("compare", { judge: "scripted/zeta", ...args }, { knownModels: MODELS });

test.each(VERSIONS)(
  "opencode %i: the judge reads a clean base and nothing else, sees no names, and is asked in both orders, once",
  async (version) => {
    await using box = await editedRun(
      { code: "", notes: "the base's\n" },
      EDITS,
      { version },
      { prompt: "Do the task" },
    );
    const secret = box.write(".env", "KEY=never-to-be-read\n");
    const read = (path: string) => ({ call: ["read", { filePath: path, path }] });
    const steps = [
      read("notes"),
      read(secret),
      read(box.lane("beta", "code")),
      { call: ["grep", { pattern: "never", path: box.repo }] },
    ];
    box.provider.script = (turn) =>
      (!turn.prompt.includes("<candidate") && steps[turn.results.length]) || favouring("+fine")(turn);
    const leftovers = box.leftovers();
    const result = await judge(box);
    expect(result).toMatchObject({
      recommended: "beta",
      confidence: "judged",
      judge: {
        checklist: ["Is fine", "Is short"],
        meets: { alpha: [2], beta: [1, 2] },
        rulings: [{ order: ["beta", "alpha"] }],
      },
    });
    const { turns, billed } = box.provider;
    expect([turns.length, billed.length, result.judge.cost]).toEqual([8, 8, expect.closeTo(8 * COST)]);
    expect((await box.call("compare", { details: true })).output).toMatch(
      /beta: The best.*alpha: Worse than beta.*beta is neater.*Is short.*Take it/s,
    );
    const [found, ...refused] = turns[4].results;
    expect([found, refused.join()]).toEqual([
      expect.stringContaining("the base's"),
      expect.not.stringMatching(/to-be-read|work by/),
    ]);
    for (const { prompt, tools } of turns) {
      expect([tools.toSorted(), prompt.includes("Do the task"), prompt.match(/alpha|beta/)]).toEqual([
        ["glob", "grep", "read"],
        true,
        null,
      ]);
    }

    // The verdict stands, whether or not the judge is named again.
    for (const again of [{}, { judge: null }, { judge: null, html: "../page.html" }]) {
      expect((await judge(box, again)).confidence).toBe("judged");
    }
    expect([billed.length, box.leftovers(), (await box.call("pick")).lane]).toEqual([8, leftovers, "beta"]);
    expect(await box.call("stats")).toMatchObject({ judged: 1, agreed: 1 });

    box.provider.script = () => ({ fail: [401, "Key refused"] });
    const failed = await judge(box, { rerun: true });
    expect([failed.ok, failed.recommended, failed.output]).toEqual([
      true,
      null,
      expect.stringContaining("Key refused"),
    ]);
    expect(failed.output).not.toContain("$-");
  },
);

test("it may prefer a lane that breaks a test, and says so; otherwise the tests' ranking stands", async () => {
  const base = { "app.js": "exports.n = 1;\n", "test/a.test.js": cases({ old: "app.n === 1" }) };
  const edits = [{ "app.js": "exports.n = 1; // plain\n" }, { "app.js": "exports.n = 2; // fine\n" }];
  await using box = addAgents(await patchRun(base, edits, { script: favouring("// fine") }));
  box.settings({ judge: CODEX, check: "node --test" });
  const result = await judge(box, { judge: null, details: true });
  expect(result).toMatchObject({
    recommended: "beta",
    confidence: "judged",
    judge: { against: ["test/a.test.js > old"] },
  });
  expect(result.output).toMatch(/^beta wins.*though it fails a test.*goes against these tests: .*old/s);
  expect(box.provider.turns[1].prompt).toMatch(/It breaks "old".\nIt fails the project's test .*old: .*app.n === 1/);

  const outcome = (args = {}) =>
    judge(box, { judge: CODEX, rerun: true, details: true, ...args }).then(
      (result) => `${result.recommended} ${result.confidence} ${result.output}`,
    );
  box.provider.script = () => ({ say: '{"ranking": [1, 2]}' });
  expect(await outcome()).toMatch(/^alpha unproven .*two orders disagreed/s);
  box.provider.script = () => ({ say: "Both are lovely." });
  expect(await outcome()).toMatch(/^alpha unproven .*could not be read: "Both are lovely/s);
  box.provider.script = (turn) =>
    turn.prompt.includes("could not be read") ? favouring("// fine")(turn) : { say: "Hm." };
  expect(await outcome()).toStartWith("beta judged");
  box.provider.script = favouring("// fine", { candidates: { 1: { doesTask: false }, 2: { doesTask: false } } });
  expect(await outcome()).toMatch(/^alpha unproven .*no lane does the task/s);
  box.provider.script = favouring("// fine", { candidates: { 1: { doesTask: "partially" }, 2: {} } });
  expect(await outcome()).toStartWith("alpha unproven");
  expect((await judge(box, { judge: "none" })).judge).toBe(null);
});

test("auto is one of the lanes' models; it settles a dispute, the user overrules it, and trusted tests need no judge", async () => {
  const disputes = { 1: { right: true, reason: "The task names even lists." } };
  const { base, check, half, right } = JAVASCRIPT;
  await using box = await editedRun(base, [half, right], { version: 2, script: favouring("middle", { disputes }) });
  const result = await judge(box, { check, judge: "auto", details: true });
  expect(result).toMatchObject({
    recommended: "beta",
    confidence: "judged",
    judge: { model: MODELS[0] },
    disputes: [{ ruling: { isRight: true, by: "judge" }, reason: disputes[1].reason }],
  });
  expect(result.output).toMatch(/The judge ruled it right: The task names.*its own model's work/s);
  expect(box.provider.turns[1].prompt).toMatch(/<dispute number="1">.*\[1, 2, 3, 4\].*Candidate \d fails it/s);

  expect((await box.call("rule", { number: 1, right: true })).confidence).toBe("clear");
  const paid = box.provider.billed.length;
  expect([(await judge(box, { judge: "zet" })).confidence, box.provider.billed.length]).toEqual(["clear", paid]);
});

test("the best eight are judged, a huge diff is shortened, and code in a folder called coverage is seen", async () => {
  await using box = await editedRun({ code: "" }, [{}], { version: 2, script: favouring("+fine") });
  await box.call("clean");
  box.settings({ setup: "sleep 600" });
  const { run } = await box.launch(1, { samples: 9 });
  for (const { name, path } of run.lanes) box.write(join(path, "code"), `${name.at(-1)}\n`);
  box.sh(
    "mkdir -p src/coverage; echo fine >src/coverage/report.ts; seq 200000 >large; seq 9 >yarn.lock",
    box.lane("alpha-7"),
  );
  box.write(box.lane("alpha-3", "code"), "");
  const { recommended, judge: found, output } = await judge(box, { details: true });
  expect([recommended, found.rulings[0].lanes.length, found.shortened, found.leftOut]).toEqual([
    "alpha-7",
    8,
    ["alpha-7"],
    ["yarn.lock"],
  ]);
  expect(output).toContain("only part of: alpha-7");
  expect(Math.max(...box.provider.turns.map((turn) => turn.prompt.length))).toBeLessThan(200_000);
});

test("with no judge, a tie goes to the user's record, before that to agreement, and stays a guess", async () => {
  await using box = await editedRun({ code: "" }, [{}, {}, {}]);
  const edits = { alpha: "one", beta: "sort the list", gamma: "sort the list first" };
  for (const [lane, text] of Object.entries(edits)) box.write(box.lane(lane, "code"), `${text}\n`);
  box.settings({ check: "grep -q . code" });
  const past = (id: number) => {
    const lanes = MODELS.slice(0, 3).map((model) => ({ model, picked: model.endsWith("gamma") }));
    box.write(
      join(box.data, `.history/${id}.json`),
      JSON.stringify({ version: 1, id: `${id}`, repository: "/other", lanes }),
    );
  };
  [1, 2].forEach(past);
  expect((await box.call("compare")).lanes.map((lane) => lane.name)).toEqual(["beta", "gamma", "alpha"]);
  past(3);
  expect(await box.call("compare")).toMatchObject({
    recommended: "gamma",
    confidence: "tie",
    guess: expect.stringContaining("you have picked"),
  });
});
