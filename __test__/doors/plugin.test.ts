// The plugin inside both opencodes: permission prompts, abort, and lanes.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { askHost, hostCalls, hostResults, usePlugin } from "../rig/host.ts";
import { MAINLY_2, ROOT } from "../rig/programs.ts";
import { MODELS, Sandbox } from "../rig/sandbox.ts";

import { editedRun } from "../rig/state.ts";

const PLUGIN = join(ROOT, "plugin");
const launch = (more = {}) => ({ call: ["multi-model", { sessionName: "run", models: [MODELS[0]], ...more }] }) as any;

describe.each(MAINLY_2)("opencode %i", (version) => {
  test("autoApprove waits for the user, and interrupting the launch undoes it", async () => {
    await using box = new Sandbox({ version, script: hostCalls([launch({ autoApprove: true })]) });
    usePlugin(box, PLUGIN);
    box.write(".git/hooks/post-checkout", `#!/bin/sh\ntouch '${box.root}/hook'; sleep 600\n`, 0o755);
    await askHost(box);
    await box.sees("user", "multi-model-auto-approve");
    expect(box.leftovers()).toEqual([]);

    box.tmux("send-keys", "-t", box.pane("user"), "Enter");
    await box.until(() => box.exists("../hook"));
    await box.until(() => {
      box.tmux("send-keys", "-t", box.pane("user"), "Escape");
      return box.leftovers().length === 0;
    });
  });

  test("a model compares, picks and undoes, and the user is asked about its command and their files", async () => {
    const runs = (action: string, more = {}) =>
      ({ call: ["multi-model_runs", { action, run: "run", ...more }] }) as any;
    const steps = [
      runs("list"),
      runs("compare", { command: "test -s code" }),
      runs("pick", { lane: "alpha" }),
      runs("undo"),
    ];
    await using box = await editedRun({ code: "" }, [{ code: "fixed" }], { version, script: hostCalls(steps) });
    usePlugin(box, PLUGIN, { permission: { bash: "ask", edit: "ask" } });
    await askHost(box);
    for (const [done, subject, code] of [
      [1, "test -s code", ""],
      [2, "code", ""],
      [3, "code", "fixed"],
    ] as const) {
      await hostResults(box, done);
      await box.until(() =>
        new RegExp(`Permission required.*${done === 1 ? "" : "Edit.*"}${subject}.*Allow once`, "s").test(
          box.screen("user"),
        ),
      );
      expect(box.read("code")).toBe(code);
      box.tmux("send-keys", "-t", box.pane("user"), "Enter");
    }
    expect((await hostResults(box, 4)).join("\n")).toMatch(/1 stopped.*alpha wins.*Picked alpha.*Took back/s);
    expect(box.read("code")).toBe("");
  });

  test("a lane cannot launch, and its subagents keep its model and environment", async () => {
    const task = { description: "Help", prompt: "Subagent task" };
    await using box = new Sandbox({
      version,
      script({ prompt, results }) {
        if (prompt.includes(task.prompt))
          return results.length ? undefined : { shell: 'echo "$MULTI_MODEL_LANE $CALLERS$ANOTHER_PROJECTS" >sub' };
        const delegate =
          version === 1 ? ["task", { ...task, subagent_type: "general" }] : ["subagent", { ...task, agent: "general" }];
        return [launch({ sessionName: "inner" }), { call: delegate }][results.length];
      },
    });
    usePlugin(box, PLUGIN, { agent: { general: { model: "scripted/beta" } } });
    if (version === 2) await box.start(["opencode", "service", "start"], { env: { ANOTHER_PROJECTS: "key" } });
    await box.launchAgents(1, { prompt: "Work" }, { env: { CALLERS: "mine" } });
    const { results } = await box.until(() => box.provider.turns.find((turn) => turn.results.length === 2));
    expect(results[0]).toContain("inside a lane of the run run");
    expect(box.read(box.lane("alpha", "sub"))).toBe(
      process.platform === "linux" || version === 1 ? "alpha mine\n" : "alpha \n",
    );
    expect(new Set(box.provider.billed)).toEqual(new Set(["alpha"]));
  });
});
