// Every git and tmux command of a launch and of a clean meets a fault in turn. Each time, no work may be
// lost, and clean must then leave nothing.

import { expect, test } from "bun:test";
import { inLongRun } from "../rig/programs.ts";
import { expectCleanToFinish, FAULTS, saboteur } from "../rig/saboteur.ts";
import { MODELS } from "../rig/sandbox.ts";
import { fingerprint, heldRun } from "../rig/state.ts";

const RUN = { run: "run" };
const [FAILS, KILLED_BEFORE, KILLED_AFTER] = Object.entries(FAULTS);
const TRIED = [KILLED_AFTER, ...inLongRun(FAILS, KILLED_BEFORE)];

test.each(TRIED)("each command of a three-lane launch %s", async (_, fault) => {
  await using box = await heldRun(0);
  box.terminal();
  const sabotage = saboteur(box, fault);
  const launch = { sessionName: "run", models: MODELS.slice(0, 3) };
  const targets = await sabotage("execute", launch);
  expect(targets.length).toBeGreaterThan(18);
  await expectCleanToFinish(box, "");

  for (const target of targets) {
    await sabotage("execute", launch, target);
    const made = ["alpha", "beta", "gamma"].filter((lane) => box.exists(box.lane(lane, ".git")));
    for (const lane of made) box.write(box.lane(lane, "work"), target);
    await expectCleanToFinish(box, target);
    const kept = [
      ...new Bun.Glob(".archive/*/lanes/*/remains/work").scanSync({ cwd: box.data, dot: true, absolute: true }),
    ];
    expect([target, kept.map(box.read)]).toEqual([target, made.map(() => target)]);
    await box.call("prune", { olderThan: 0 });
  }
  expect(box.processes().filter(({ command }) => command.includes("sleep"))).toEqual([]);
});

test.each(TRIED)("each command of a clean %s", async (_, fault) => {
  await using box = await heldRun(1);
  box.terminal();
  box.sh("echo 1 >a; git add a; git commit -qm One; echo 2 >a; git add a; echo 3 >a; echo new >new", box.lane("alpha"));
  const before = fingerprint(box, box.lane("alpha"));
  const sabotage = saboteur(box, fault);
  const bringBack = async (target: string) => {
    await box.call("restore", RUN);
    expect([target, fingerprint(box, box.lane("alpha"))]).toEqual([target, before]);
    await box.call("resume", RUN);
  };
  const targets = await sabotage("clean", RUN);
  expect(targets.length).toBeGreaterThan(18);
  await bringBack("");

  for (const target of targets) {
    await sabotage("clean", RUN, target);
    await expectCleanToFinish(box, target);
    await bringBack(target);
  }
});
