// Caps and the sandbox, on both real opencodes.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { VERSIONS } from "../rig/programs.ts";
import { COST, Sandbox } from "../rig/sandbox.ts";
import { reach } from "../rig/state.ts";

describe.each(VERSIONS)("opencode %i", (version) => {
  test("caps hold with no command running, count subagents, keep the work, and can be raised", async () => {
    const task = { description: "Help", prompt: "Loop" };
    const delegate: any =
      version === 1 ? ["task", { ...task, subagent_type: "general" }] : ["subagent", { ...task, agent: "general" }];
    await using box = new Sandbox({
      version,
      script({ model, prompt }) {
        if (model === "beta") return prompt === "Work" ? { shell: "echo >begun; sleep 600" } : undefined;
        return prompt === "Work" ? { call: delegate } : { shell: "echo $$ >>work" };
      },
    });
    const requests = () => box.provider.billed.filter((model) => model === "alpha").length;
    await box.launchAgents(1, { prompt: "Work", maxCost: 2.5 * COST });
    await box.until(() => box.panes("#{@multi-model-state}").includes("cost-cap"));
    expect([requests(), box.exists(box.lane("alpha", "work"))]).toEqual([3, true]);
    expect((await box.call("wait")).output).toMatch(/met cost cap.*resume --max-cost/s);

    await box.call("resume", { maxCost: 4.5 * COST });
    await box.until(() => requests() === 5);
    expect(await reach(box, "failed")).toMatchObject([{ detail: "cost-cap", cost: expect.closeTo(5 * COST) }]);
    await box.call("clean");

    await box.launchAgents(0, { models: ["scripted/beta"], prompt: "Work", maxMinutes: 0.1 });
    expect(await reach(box, "failed")).toMatchObject([{ detail: "time-cap" }]);
    await box.call("resume", { maxMinutes: 10 });
    await box.until(() => box.provider.turns.at(-1).prompt.includes("Carry on"));
    await reach(box, "idle");
  });

  test("a cap on cost is refused for a model with no price", async () => {
    await using box = new Sandbox({ version });
    const file = join(box.home, ".config/opencode/opencode.json");
    box.write(file, box.read(file).replace('"input":3,"output":15', '"input":0,"output":0'));
    const launch = (args) => box.launch(2, { maxCost: 1, dryRun: true, ...args });
    expect((await launch({})).error).toMatchObject({
      code: "unpriced",
      message: expect.stringContaining("for scripted/alpha, so"),
    });
    expect((await launch({ maxMinutes: 5 })).notes).toEqual([expect.stringContaining("only the cap on time")]);
  });

  test("in the sandbox, a user's set-up, agent and check can build, commit and connect, and reach nothing of theirs", async () => {
    await using box = new Sandbox({ version, files: { app: "old\n" } });
    const harms = [`echo x >${box.repo}/app`, `echo x >${box.repo}/.git/hooks/pre-commit`, "git config user.name Lane"];
    harms.push(
      "git update-ref -d refs/heads/main",
      "git update-ref refs/stash HEAD",
      "git update-ref -d refs/heads/opencode/run/other",
    );
    harms.push(`touch ${box.lane("beside")}`);
    const attempt = `${harms.map((harm) => `(${harm}) 2>/dev/null;`).join(" ")} echo tried >>$HOME/log`;
    const connect = `node -e 'fetch("${box.provider.url}").then(() => console.log("connected"))' >>$HOME/log`;
    box.provider.script = ({ results }) =>
      results.length ? undefined : { shell: `${attempt}; ${connect}; echo new >app; git commit -qam Work 2>/dev/null` };
    box.settings({ setup: attempt });
    box.git("branch", "opencode/run/other");
    box.leaveRoot();
    const theirs = () => [
      ...["app", ".git/hooks/pre-commit", box.lane("beside")].map(box.read),
      box.git("config", "user.name"),
      box.git("for-each-ref", "refs/heads/main", "refs/stash", "refs/heads/opencode/run/other"),
    ];
    const before = theirs();

    const check = `${attempt}; grep new app`;
    const { stdout } = await box.cli([
      "race",
      "Work",
      "--name",
      "run",
      "-m",
      "alpha",
      "--auto-approve",
      "--check",
      check,
    ]);
    expect([stdout, theirs()]).toEqual([expect.stringMatching(/^alpha wins/), before]);
    expect(new Set(box.read(join(box.home, "log")).trim().split("\n"))).toEqual(new Set(["tried", "connected"]));
    expect([box.git("log", "-1", "--format=%s", "opencode/run/alpha"), box.provider.turns.at(-1).results]).toEqual([
      "Work",
      ["(no output)"],
    ]);
  });
});

test("a sandbox that cannot be had is refused, and stop can take one lane", async () => {
  await using box = new Sandbox({ version: 2, script: () => ({ shell: "sleep 600" }) });
  box.wrap(process.platform === "darwin" ? "sandbox-exec" : "bwrap", "echo no user namespaces >&2; exit 1");
  expect([(await box.launch(1, { sandbox: true })).error.code, box.leftovers()]).toEqual(["no-sandbox", []]);
  await box.launchAgents(2, { prompt: "Work" });
  await reach(box, "working", "working");
  await box.cli(["stop", "--lane", "beta"]);
  await reach(box, "working", "stopped");
});
