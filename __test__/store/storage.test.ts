// What runs keep in the user's repository.

import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { editedRun, heldRun } from "../rig/state.ts";

const packs = (box) => box.sh("ls .git/objects/pack").split("\n");

test("a large file is stored once, however often it is picked, under git's own names, and is counted", async () => {
  await using box = await editedRun({ app: "" }, [{ app: "work\n" }]);
  box.write("large", randomBytes(2 << 20));
  for (let times = 0; times < 3; times++) {
    expect((await box.call("pick", { lane: "alpha" })).ok).toBe(true);
    await box.call("undo");
  }
  expect(Number.parseInt(box.sh("du -sk .git/objects"), 10)).toBeLessThan(3 << 10);
  expect((await box.call("list")).runs[0].size).toBeGreaterThan(2 << 20);
  await box.call("clean");
  expect((await box.call("list")).cleaned[0].size).toBeGreaterThan(2 << 20);
  expect(packs(box).filter((name) => !/^pack-[0-9a-f]{40}\.\w+$/.test(name))).toEqual([]);
  await box.call("prune", { olderThan: 0 });
  expect(packs(box).filter((name) => name.endsWith(".keep"))).toEqual([]);
});

test("packs that have the run's id in their names are renamed, and released with it", async () => {
  await using box = await editedRun({ app: "" }, [{ app: "work\n" }]);
  await box.call("pick", { lane: "alpha" });
  const { id } = (await box.call("status")).run;
  box.sh(
    `cd .git/objects/pack; echo multi-model run >$(ls *.keep); for f in pack-*; do mv $f multi-model-${id}-\${f#pack-}; done`,
  );
  await box.call("clean");
  expect(packs(box).filter((name) => !name.startsWith("pack-"))).toEqual([]);
  box.git("gc", "-q", "--prune=now");
  await box.call("restore");
  expect([(await box.call("undo")).ok, box.read("app")]).toEqual([true, ""]);
});

test("a sparse clone without blobs is picked into, and cleaned, with its remote out of reach", async () => {
  await using box = await heldRun(0, { "near/app": "one\n", "far/data": "far\n" });
  box.sh(`git config uploadpack.allowFilter true; cd ..; mv repo up
    git clone -q --sparse --filter=blob:none file://$PWD/up repo; git -C repo sparse-checkout set near; mv up away`);
  await box.launch(1);
  box.write(box.lane("alpha", "near/app"), "two\n");
  box.write("near/draft", "mine\n");
  expect((await box.call("pick", { lane: "alpha" })).output).toContain("near/app");
  expect([box.read("near/app"), (await box.call("clean")).ok]).toEqual(["two\n", true]);
});
