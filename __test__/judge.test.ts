// The judge through both real opencodes, and the guesses that stand in for one.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { VERSIONS } from "./rig/programs.ts";
import { cases } from "./rig/projects.ts";
import { COST, MODELS, type Sandbox } from "./rig/sandbox.ts";
import { editedRun, favouring, heldRun } from "./rig/state.ts";

const EDITS = [{ code: "plain\n" }, { code: "fine\nwork by scripted/beta\n" }];
const judge = (box: Sandbox, args = {}) =>
  box.call("compare", { judge: "scripted/zeta", ...args }, { knownModels: MODELS });

test.each(VERSIONS)(
  "opencode %i: the judge sees no names, has no tools, and is asked in both orders, once",
  async (version) => {
    await using box = await editedRun(
      { code: "" },
      EDITS,
      { version, script: favouring("+fine") },
      { prompt: "Do the task" },
    );
    const leftovers = box.leftovers();
    const result = await judge(box);
    expect(result).toMatchObject({
      recommended: "beta",
      confidence: "judged",
      judge: { rulings: [{ order: ["beta", "alpha"] }] },
    });
    expect(result.judge.cost).toBeCloseTo(2 * COST);
    expect(result.output).toMatch(/beta: The best.*alpha: Worse than beta.*cost \$0.0090. beta is neater.*Take it/s);
    expect(box.provider.billed).toEqual(["zeta", "zeta"]);
    for (const { prompt, tools } of box.provider.turns) {
      expect([tools, prompt.includes("Do the task"), prompt.match(/alpha|beta/)]).toEqual([[], true, null]);
    }
    expect([(await judge(box)).recommended, box.provider.billed.length, box.leftovers()]).toEqual([
      "beta",
      2,
      leftovers,
    ]);

    box.provider.script = () => ({ fail: [401, "Key refused"] });
    expect(await judge(box, { rerun: true })).toMatchObject({
      ok: true,
      recommended: null,
      output: expect.stringContaining("Key refused"),
    });
  },
);

test("it may prefer a lane that breaks a test, and says so; otherwise the tests' ranking stands", async () => {
  const base = { "app.js": "exports.n = 1;\n", "test/a.test.js": cases({ old: "app.n === 1" }) };
  const edits = [{ "app.js": "exports.n = 1; // plain\n" }, { "app.js": "exports.n = 2; // fine\n" }];
  await using box = await editedRun(base, edits, { version: 2, script: favouring("// fine") });
  box.settings({ judge: "scripted/zeta", check: "node --test" });
  const result = await judge(box, { judge: null });
  expect(result).toMatchObject({ recommended: "beta", confidence: "judged", judge: { against: ["old"] } });
  expect(result.output).toMatch(/^Recommended: beta.*against the tests.*goes against these tests: old/s);
  expect(box.provider.turns[0].prompt).toMatch(/Breaks: old.\nIt fails the project's test old: .*app.n === 1/);

  const outcome = (args = {}) =>
    judge(box, { rerun: true, ...args }).then(
      (result) => `${result.recommended} ${result.confidence} ${result.output}`,
    );
  box.provider.script = () => ({ say: '{"ranking": [1, 2]}' });
  expect(await outcome()).toMatch(/^alpha unproven .*two orders disagreed/s);
  box.provider.script = () => ({ say: "Both are lovely." });
  expect(await outcome()).toMatch(/^alpha unproven .*holds no ranking: "Both are lovely/s);
  expect((await judge(box, { judge: "none" })).judge).toBe(null);
});

test("many lanes are judged in heats, and a huge diff is shortened", async () => {
  await using box = await editedRun({ code: "" }, [{}], { version: 2, script: favouring("+fine") });
  await box.call("clean");
  box.settings({ setup: "sleep 600" });
  const { run } = await box.launch(1, { samples: 10 });
  for (const { name, path } of run.lanes) box.write(join(path, "code"), `${name.length}${name.at(-1)}\n`);
  box.sh("echo fine >code; seq 200000 >large; seq 9 >yarn.lock", box.lane("alpha-7"));
  const { recommended, judge: found, lanes, output } = await judge(box);
  expect([recommended, found.rulings.length, found.shortened, found.leftOut]).toEqual([
    "alpha-7",
    3,
    ["alpha-7"],
    ["yarn.lock"],
  ]);
  expect([lanes.filter((lane) => lane.opinion).length, output]).toEqual([
    10,
    expect.stringContaining("only part of: alpha-7"),
  ]);
  expect(Math.max(...box.provider.turns.map((turn) => turn.prompt.length))).toBeLessThan(200_000);
});

test("with no judge, a tie goes to the user's record, before that to agreement, and stays a guess", async () => {
  await using box = await heldRun(3, { code: "" });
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
