// Lanes in the real opencode, both versions, with the scripted provider behind them.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { VERSIONS } from "../rig/programs.ts";
import { Sandbox } from "../rig/sandbox.ts";

const AWKWARD = `/init "q" 'q' $(id) \`id\` @README.md !ls\r\n\t日本語 \\n {env:HOME} \u001b[2J\r\n `;

describe.each(VERSIONS)("opencode %i", (version) => {
  test("with no prompt, each window shows an opencode that works on its own model in its own worktree", async () => {
    await using box = new Sandbox({
      version,
      script: ({ model, results }) => (results.length ? undefined : { shell: `echo ${model} >who` }),
    });
    await box.launchAgents(2, {}, { knownModels: undefined });
    for (const lane of ["alpha", "beta"]) {
      await box.until(() => new RegExp(`Build · ${lane}`).test(box.screen(lane)));
      box.tmux("send-keys", "-t", box.pane(lane), "-l", "typed by hand");
      await box.sees(lane, "typed by hand");
      box.tmux("send-keys", "-t", box.pane(lane), "Enter");
      await box.until(() => box.read(box.lane(lane, "who")) === `${lane}\n`);
    }
    expect(box.exists("who")).toBe(false);
  });

  test("each prompt reaches the provider byte for byte, once, and no other model is called", async () => {
    await using box = new Sandbox({ version, config: { small_model: "scripted/zeta" } });
    const prompts = ["exit", `-${"é".repeat((1 << 19) - 1)}!`, AWKWARD];
    for (const [index, prompt] of prompts.entries()) {
      const args = ["launch", `run${index}`, "-m", "scripted/alpha", "--prompt-file", "-", "--json"];
      const { stdout } = await box.cli(args, { input: prompt });
      expect(stdout).not.toContain("$(id)");
      await box.sees("alpha", "Done.");
      box.tmux("kill-server");
    }
    expect(box.provider.turns.map((turn) => Bun.hash(turn.prompts.join("|")))).toEqual(prompts.map((p) => Bun.hash(p)));
    expect(new Set(box.provider.billed)).toEqual(new Set(["alpha"]));
  });

  test("set-up runs first, and it and the agent's commands see the lane's and the caller's variables", async () => {
    const report = 'echo "$MULTI_MODEL_RUN $MULTI_MODEL_LANE $MULTI_MODEL_PORT $CALLERS"';
    await using box = new Sandbox({
      version,
      script: ({ results }) => (results.length ? undefined : { shell: `cat setup >agent; ${report} >>agent` }),
    });
    box.settings({ setup: `until [ -e "$HOME/go" ]; do sleep 0.05; done; ${report} >setup` });
    if (version === 2) await box.start(["opencode", "service", "start"]);
    const env = { CALLERS: "mine", OPENCODE_FAST_BOOT: "1" };
    const { run } = await box.launchAgents(1, { prompt: "Work", samples: 2 }, { env });
    expect(box.provider.billed).toEqual([]);

    box.write(join(box.home, "go"), "");
    for (const { name, port, path } of run.lanes) {
      await box.until(() => box.read(join(path, "agent")) === `run ${name} ${port} mine\n`.repeat(2));
    }
    expect(run.lanes.map((lane) => lane.name)).toEqual(["alpha", "alpha-2"]);
  });

  test("a failed set-up stays on screen, leaves the lane's shell and spends nothing", async () => {
    await using box = new Sandbox({ version });
    box.settings({ setup: "echo no such package; exit 7" });
    await box.launchAgents(1, { prompt: "Work" });
    await box.sees("alpha", "set-up failed with status 7");
    box.type("alpha", "echo shell of $MULTI_MODEL_LANE");
    await box.sees("alpha", "shell of alpha");
    expect(box.screen("alpha")).toContain("no such package");
    expect(box.provider.billed).toEqual([]);
  });

  test("the chosen agent works on the lane's model, not on its own", async () => {
    const agent = { tester: { mode: "primary", prompt: "You are the tester.", model: "scripted/zeta" } };
    await using box = new Sandbox({ version, config: { agent } });
    await box.launchAgents(1, { prompt: "Work", agent: "tester" });
    await box.sees("alpha", "Done.");
    expect(JSON.stringify(box.provider.turns[0].body)).toContain("You are the tester.");
    expect(box.provider.billed).toEqual(["alpha"]);
  });

  test("autoApprove answers what would be asked, and leaves denials in force", async () => {
    const steps = [{ shell: "touch asked" }, { shell: "rm README.md" }];
    const config = { permission: { bash: { "*": "ask", "rm *": "deny" } } };
    await using box = new Sandbox({ version, config, script: ({ results }) => steps[results.length] });
    await box.launchAgents(1, { prompt: "Work", autoApprove: true });
    await box.sees("alpha", "Done.");
    expect(["asked", "README.md"].map((file) => box.exists(box.lane("alpha", file)))).toEqual([true, true]);
  });
});
