// The judge, through both real opencodes.

import { expect, test } from "bun:test";
import { VERSIONS } from "./rig/programs.ts";
import { COST, MODELS, type Sandbox } from "./rig/sandbox.ts";
import { editedRun } from "./rig/state.ts";

const EDITS = [{ code: "plain\n" }, { code: "fine\nwork by scripted/beta\n" }];
const judge = (box: Sandbox, args = {}) =>
  box.call("compare", { run: "run", judge: "scripted/zeta", ...args }, { knownModels: MODELS });
const favouringFine = ({ prompt }) => ({
  say: `Well. {"ranking": ${prompt.indexOf("+fine") < prompt.indexOf("+plain") ? "[1, 2]" : "[2, 1]"}, "reason": "Neater."}`,
});

test.each(VERSIONS)(
  "opencode %i: the judge sees no names, has no tools, and is asked in both orders, once",
  async (version) => {
    await using box = await editedRun(
      { code: "" },
      EDITS,
      { version, script: favouringFine },
      { prompt: "Do the task" },
    );
    const leftovers = box.leftovers();
    const result = await judge(box);
    expect(result).toMatchObject({ recommended: "beta", judge: { rulings: [{ order: ["beta", "alpha"] }] } });
    expect(result.judge.cost).toBeCloseTo(2 * COST);
    expect(result.output).toMatch(/the judge preferred it.*cost \$0.0090.*Neater/s);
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

test("an opinion that follows the order, cannot be read, or has nothing to settle changes nothing", async () => {
  await using box = await editedRun({ code: "" }, EDITS, {
    version: 2,
    script: () => ({ say: '{"ranking": [1, 2]}' }),
  });
  const outcome = (args) =>
    judge(box, { rerun: true, ...args }).then((result) => `${result.recommended} ${result.output}`);
  expect(await outcome({})).toMatch(/^null .*two orders disagreed/s);
  box.provider.script = () => ({ say: "Both are lovely." });
  expect(await outcome({ check: "true" })).toMatch(/^alpha .*holds no ranking: "Both are lovely/s);

  box.provider.script = favouringFine;
  const asked = box.provider.billed.length;
  expect(await outcome({ check: "grep -q plain code" })).toMatch(/^alpha .*was not asked/s);
  box.sh("seq 20000 >>code", box.lane("beta"));
  expect(await outcome({})).toMatch(/^null .*diff of beta is past the limit/s);
  expect(box.provider.billed).toHaveLength(asked);
});
