// A race is stored, and whatever interrupts it, it goes on as it was asked for.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { JAVASCRIPT, TASK } from "../rig/projects.ts";
import { isAlive, MODELS, Sandbox } from "../rig/sandbox.ts";
import { attempting } from "../rig/screen.ts";
import { editedRun, favouring } from "../rig/state.ts";

test("killed as lanes work, as it checks, in a second round and as it judges, a race pays for nothing twice", async () => {
  await using box = new Sandbox({ version: 2, files: { code: "" } });
  const passed = new Set<string>();
  let driver: ReturnType<typeof box.cli>;
  /** The first time that the race gets here, its driver is killed. */
  const killAt = async (phase: string) => {
    if (passed.has(phase)) return;
    passed.add(phase);
    driver.child.kill("SIGKILL");
    await driver;
  };
  box.provider.script = async (turn) => {
    const { model, prompt, prompts, results } = turn;
    if (model === "zeta") {
      if (prompt.includes("<candidate")) await killAt("judging");
      return favouring("+good beta")(turn);
    }
    if (results.length > 0) return;
    if (prompts.length === 1) await box.until(() => passed.has("checking"));
    await killAt(prompts.length === 1 ? "working" : "revising");
    return { shell: `echo ${prompts.length === 1 ? "bad" : "good"} ${model} >code` };
  };
  const check = 'mkdir "$HOME/checking" 2>/dev/null && sleep 600; ! grep bad code';
  driver = box.cli(["race", "Work", "-m", "alpha", "-m", "beta", "--rounds", "1", "--judge", "zeta", "--check", check]);
  await box.until(() => box.exists(join(box.home, "checking")));
  driver.child.kill("SIGKILL");
  await driver;
  let ended: Awaited<typeof driver>;
  do {
    driver = box.cli(["race", "--continue", "--json"]);
    passed.add("checking");
    ended = await driver;
  } while (driver.child.signalCode);

  expect([JSON.parse(ended.stdout), [...passed]]).toMatchObject([
    { check, recommended: "beta", confidence: "judged" },
    ["checking", "working", "revising", "judging"],
  ]);
  const asked = (model: string) => box.provider.turns.filter((turn) => turn.model === model).length;
  // Two turns of two requests for a lane. For the judge a checklist, a probe, two orders, and the one that was cut off.
  expect(["alpha", "beta", "zeta"].map(asked)).toEqual([4, 4, 5]);
  const paid = box.provider.billed.length;
  expect(await box.call("race", { continue: true })).toMatchObject({ confidence: "judged", checksRun: 0 });
  expect(box.provider.billed.length).toBe(paid);
});

test("on a terminal a race asks once about a judge, and ends by asking about its dispute", async () => {
  await using box = new Sandbox({ version: 2, files: JAVASCRIPT.base, script: attempting });
  box.terminal("user", 100, 60);
  box.type("user", `${box.command} race '${TASK}' -m alpha -m beta --check 'node --test'`);
  await box.sees("user", "Have a judge, now and from now on?");
  expect([box.screen("user"), box.provider.billed]).toEqual([expect.stringContaining("roughly $0."), []]);
  box.type("user", "n");
  await box.sees("user", "Does the task ask for what this test demands?");
  box.type("user", "");
  await box.sees("user", "multi-model rule");
  box.type("user", `clear; ${box.command} race --continue`);
  await box.until(() => /\[y\]es.*\s*$/.test(box.screen("user")));
  box.type("user", "y");
  await box.sees("user", "beta wins");
  expect(box.provider.turns.filter(({ prompt }) => prompt !== TASK)).toEqual([]);
  box.type("user", `clear; ${box.command} race Again -m alpha`);
  await box.sees("user", "The check is `node --test`");
});

test.each(["stop", "clean"])("%s ends a running check and its race at once", async (verb) => {
  await using box = await editedRun({ code: "" }, [{ code: "1\n" }]);
  box.settings({ check: 'echo $$ >"$HOME/check"; exec sleep 600' });
  const race = box.cli(["race", "--continue"]);
  const pid = await box.until(() => Number(box.read(join(box.home, "check"))));
  expect(await box.call(verb)).toMatchObject({ ok: true, partial: false });
  const { stderr } = await race;
  expect([stderr, isAlive(pid)]).toEqual([expect.stringContaining(verb === "stop" ? "stopped" : "cleaned"), false]);
  expect(stderr).not.toContain("go on");
});

test("two races of one task both run, and a page that cannot be written is refused first", async () => {
  await using box = new Sandbox({ version: 2 });
  const race = (args = {}) =>
    box.call("race", { task: "Say it", models: [MODELS[0]], ...args }, { knownModels: MODELS });
  expect([(await race({ html: "." })).error.message, box.provider.billed]).toEqual([
    expect.stringContaining("is a folder"),
    [],
  ]);
  const raced = await Promise.all([race(), race()]);
  expect(raced.map((result) => result.run?.name ?? result.output).sort()).toEqual(["say", "say-2"]);
});

test("a run comes back after the data folder was moved and linked", async () => {
  await using box = await editedRun({ code: "" }, [{ code: "1\n" }]);
  fs.renameSync(box.data, join(box.root, "disk"));
  fs.symlinkSync(join(box.root, "disk"), box.data);
  for (const verb of ["clean", "restore"])
    expect(await box.call(verb, { run: "run" }), verb).toMatchObject({ ok: true, partial: false });
  expect(box.read(box.lane("alpha", "code"))).toBe("1\n");
});

test("a rival that is still at work keeps a verdict from being clear", async () => {
  await using box = await editedRun({ code: "" }, [{ code: "1\n" }]);
  box.settings({ setup: '[ "$MULTI_MODEL_LANE" != beta ] || sleep 600', check: "test -s code" });
  await box.call("add", { models: [MODELS[1]] }, { knownModels: MODELS });
  expect(await box.call("compare")).toMatchObject({ recommended: "alpha", confidence: "tie", choice: null });
  expect((await box.call("pick")).ok).toBe(false);
});
