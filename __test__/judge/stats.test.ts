import { expect, test } from "bun:test";
import { COST, Sandbox } from "../rig/sandbox.ts";

const RUN = { run: "run" };

test("stats count real runs through clean and prune, but no undone pick, and no other repository", async () => {
  await using box = new Sandbox({
    version: 2,
    script: ({ model, results }) => (results.length ? undefined : { shell: `echo ${model} >${model}` }),
  });
  const stats = async (args = {}, options = {}) => (await box.call("stats", args, options)).models;
  expect((await box.cli(["stats"])).stdout).toStartWith("0 runs in ");

  await box.launchAgents(2, { prompt: "Work" });
  await box.call("wait", RUN);
  await box.call("compare", { ...RUN, check: "test ! -e alpha" });
  await box.call("pick", { ...RUN, lane: "beta" });
  await box.call("pick", { ...RUN, lane: "alpha" });
  await box.call("undo", RUN);
  const live = await stats();
  expect(live).toMatchObject([
    { model: "scripted/beta", runs: 1, picked: 1, checked: 1, passed: 1, costPerPick: expect.closeTo(2 * COST, 5) },
    { model: "scripted/alpha", runs: 1, picked: 0, checked: 1, passed: 0, costPerPick: null },
  ]);
  await box.call("clean", RUN);
  expect(await stats()).toEqual(live);
  await box.call("prune", { olderThan: 0 });
  expect(await stats()).toEqual(live);

  box.sh("git clone -q . ../other");
  const other = { cwd: `${box.root}/other` };
  await box.launch(1, {}, other);
  expect(await stats({}, other)).toMatchObject([{ model: "scripted/alpha", runs: 1, checked: 0 }]);
  expect(await stats()).toEqual(live);
  expect((await box.cli(["stats", "--all"])).stdout).toMatch(/scripted\/alpha +2 +0 of 1 +0 of 2 /);
});
