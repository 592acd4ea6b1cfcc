// `npm run test:sweep`: each git and tmux command of each verb that changes a run meets a fault in turn.
// After each fault the user's and the lanes' work is as it was, and clean leaves nothing.

import { describe, expect, test } from "bun:test";
import { JAVASCRIPT, TASK } from "./rig/projects.ts";
import { cleanWithEachFault, expectCleanToFinish, FAULTS, saboteur } from "./rig/saboteur.ts";
import { MODELS, Sandbox } from "./rig/sandbox.ts";
import { attempting } from "./rig/screen.ts";
import { editedRun, fingerprint, heldRun, reach } from "./rig/state.ts";

const LIMIT = 1_800_000;
const KILLED = FAULTS["has just run as its caller is killed"];
/** The first time that each different command comes. */
const firsts = (targets: string[]) => targets.filter((target) => !target.endsWith("+"));

const CALLS = {
  add: { models: [MODELS[2]], from: "alpha", prompt: "More" },
  compare: { check: "grep -q 1 code", rerun: true, jobs: 1 },
  pick: { lane: "alpha", branch: "taken", message: "Take it" },
  stop: { lanes: ["alpha"] },
};

test.each(Object.entries(FAULTS))(
  "each command of a three-lane launch %s",
  async (_, fault) => {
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
  },
  LIMIT,
);

test.each(Object.entries(FAULTS))("each command of a clean %s", (_, fault) => cleanWithEachFault(fault), LIMIT);

describe.each(Object.entries(CALLS))("each command of %s", (verb, args) => {
  test.each(Object.entries(FAULTS))(
    "%s",
    async (_, fault) => {
      const attempt = async (target?: string) => {
        await using box = await editedRun({ code: "", "test/a.test.js": "" }, [
          { code: "1\n", "test/a.test.js": "1" },
          { code: "2\n" },
        ]);
        if (verb === "add") box.settings({ setup: "sleep 600" });
        box.write("mine", "uncommitted");
        const work = () => [box.repo, box.lane("alpha"), box.lane("beta")].map((folder) => fingerprint(box, folder));
        const before = work();
        const targets = await saboteur(box, fault)(verb, args, target);
        expect([target, work()]).toEqual([target, before]);
        await expectCleanToFinish(box, target);
        await box.call("restore", { run: "run" });
        expect([target, work()]).toEqual([target, before]);
        return targets;
      };
      for (const target of firsts(await attempt())) await attempt(target);
    },
    LIMIT,
  );
});

test(
  "a race that is killed at each command can be cleaned, and leaves the checkout alone",
  async () => {
    await using box = new Sandbox({ version: 2, files: JAVASCRIPT.base, script: attempting });
    box.terminal();
    const [sabotage, before] = [saboteur(box, KILLED), fingerprint(box, box.repo)];
    const args = { task: TASK, name: "run", models: [MODELS[1]], check: JAVASCRIPT.check };
    const targets = await sabotage("race", args);
    await expectCleanToFinish(box, "");
    for (const target of firsts(targets)) {
      // Which worker gets a check varies, so a target may not come.
      await sabotage("race", args, target, false);
      await expectCleanToFinish(box, target);
      expect([target, fingerprint(box, box.repo)]).toEqual([target, before]);
    }
  },
  LIMIT,
);

test(
  "a revise or an answer that is killed at each command can be given again",
  async () => {
    const script = (turn) =>
      turn.prompt === TASK
        ? attempting(turn)
        : turn.prompt === "Ask" && !turn.results.length
          ? { shell: "touch asked" }
          : undefined;
    await using box = new Sandbox({
      version: 2,
      files: JAVASCRIPT.base,
      script,
      config: { permission: { bash: { "touch *": "ask" } } },
    });
    box.settings({ check: JAVASCRIPT.check });
    await box.launchAgents(2, { prompt: TASK });
    await reach(box, "idle", "idle");
    const sabotage = saboteur(box, KILLED);
    await sabotage("revise", {});
    for (const target of firsts(await sabotage("revise", {}))) await sabotage("revise", {}, target);
    expect((await box.call("revise")).output).toBe("alpha: sent\nbeta: nothing to revise");

    const answer = { run: "run", lane: "alpha", allow: true };
    const ask = async () => {
      await reach(box, "idle", "idle");
      await box.call("send", { run: "run", lanes: ["alpha"], text: "Ask" });
      await reach(box, "needs-input", "idle");
    };
    await ask();
    for (const target of await sabotage("answer", answer)) {
      await ask();
      await sabotage("answer", answer, target);
      expect((await box.call("answer", answer)).ok).toBe(true);
    }
    await expectCleanToFinish(box, "");
  },
  LIMIT,
);
