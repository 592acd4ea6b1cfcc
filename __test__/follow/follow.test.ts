// Following real agents of both versions: states, follow-ups, stop and resume.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { VERSIONS } from "../rig/programs.ts";
import { COST, isAlive, Sandbox } from "../rig/sandbox.ts";
import { reach } from "../rig/state.ts";

const RUN = { run: "run" };
const QUESTION = {
  questions: [{ question: "Which?", header: "Choice", options: [{ label: "A", description: "This" }] }],
};

describe.each(VERSIONS)("opencode %i", (version) => {
  test("status follows a lane through a retry, a permission prompt and a question, and counts its subagent", async () => {
    const task = { description: "Help", prompt: "Subagent task" };
    const delegate =
      version === 1 ? ["task", { ...task, subagent_type: "general" }] : ["subagent", { ...task, agent: "general" }];
    const steps: any[] = [
      { shell: "printf 'a\\nb\\n' >new" },
      { call: ["question", QUESTION] },
      { call: delegate },
      { say: "All \u001b[2Jset." },
    ];
    let limited = true;
    await using box = new Sandbox({
      version,
      files: { "opencode.json": '{ "permission": { "bash": "ask" } }' },
      script: ({ prompt, results }) =>
        limited ? { fail: [429, "Slow down"] } : prompt === "Work" ? steps[results.length] : undefined,
    });
    await box.launchAgents(1, { prompt: "Work" });
    await box.until(() => box.provider.turns.length > 0);
    expect(await box.call("wait", { ...RUN, timeout: 0.5 })).toMatchObject({
      error: { code: "timeout" },
      run: { lanes: [{ state: "working", cost: null, tokens: null }] },
    });

    await box.until(async () => (await box.call("status")).output.includes("rate limited"));

    limited = false;
    expect((await box.cli(["wait", "run"])).status).toBe(3);
    for (const shown of ["Allow once", "Which?"]) {
      await box.sees("alpha", shown);
      await reach(box, "needs-input");
      box.tmux("send-keys", "-t", box.pane("alpha"), "Enter");
    }
    const [lane] = await reach(box, "idle");
    expect(lane).toMatchObject({
      answeredBy: "scripted/alpha",
      tokens: 5500,
      changes: { files: 1, added: 2, removed: 0 },
    });
    expect(lane.cost).toBeCloseTo(5 * COST);
    expect(lane.seconds).toBeGreaterThan(0);
    const { status, stdout } = await box.cli(["wait", "run"]);
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(/alpha +idle .* \$0.0225 +5.5k +1 file \+2 -0 +scripted\/alpha\n\nalpha: All ␛\[2Jset\./),
    ]);
  });

  test("follow-ups queue behind set-up and a busy agent, arrive unaltered, and leave a draft alone", async () => {
    const { promise: released, resolve: release } = Promise.withResolvers<undefined>();
    await using box = new Sandbox({ version, script: () => released });
    box.settings({ setup: 'until [ -e "$HOME/go" ]; do sleep 0.05; done' });
    await box.launchAgents(1);
    const texts = ["/first @README.md\r\n$(id) ", "exit"];
    await box.call("send", { ...RUN, text: texts[0] });
    box.write(join(box.home, "go"), "");
    await box.sees("alpha", "$(id)");
    await box.until(() => box.provider.turns.length === 1);
    box.tmux("send-keys", "-t", box.pane("alpha"), "-l", "my draft");
    await box.sees("alpha", "my draft");

    expect((await box.cli(["send", "run", texts[1], "--lane", "alpha"])).status).toBe(0);
    const waited = box.call("wait", RUN);
    release(undefined);
    expect(await waited).toMatchObject({ ok: true, partial: false });
    expect(box.provider.turns.map((turn) => turn.prompts)).toEqual([[texts[0]], texts]);
    expect(box.screen("alpha")).toContain("my draft");
  });

  test("stop ends all that agents started; resume reopens each conversation and retries a refused key", async () => {
    let refusing = true;
    const daemon =
      '(trap \'\' HUP TERM; cd /; exec sleep 600) >/dev/null 2>&1 & echo $! >"$HOME/daemon"; echo $$ >"$HOME/job"; sleep 600';
    await using box = new Sandbox({
      version,
      config: { permission: { external_directory: "allow" } },
      script({ model, prompt, results }) {
        if (model === "beta") return refusing ? { fail: [401, "Key refused"] } : undefined;
        return prompt === "Work" && results.length === 0 ? { shell: daemon } : undefined;
      },
    });
    await box.launchAgents(2, { prompt: "Work" });
    expect((await reach(box, "working", "failed"))[1].error.message).toContain("Key refused");
    const started = [
      Number(await box.until(() => box.read(join(box.home, "job")))),
      Number(box.read(join(box.home, "daemon"))),
    ];

    expect((await box.call("stop", RUN)).ok).toBe(true);
    expect(started.map(isAlive)).toEqual([false, false]);
    await reach(box, "stopped", "stopped");
    expect((await box.call("send", { ...RUN, text: "Hello" })).output).toContain("resume");

    box.tmux("kill-server");
    await box.until(() => box.panes().length === 0);
    refusing = false;
    expect((await box.call("resume", RUN)).output).toStartWith("alpha: resumed\nbeta: resumed");
    await box.call("send", { ...RUN, text: "More", lanes: ["alpha"] });
    expect(await box.call("wait", RUN)).toMatchObject({ ok: true, partial: false });
    const asked = (model) => box.provider.turns.filter((turn) => turn.model === model).map((turn) => turn.prompts);
    expect(asked("alpha")).toEqual([["Work"], ["Work", "More"]]);
    expect(asked("beta").at(-1)).toEqual(["Work"]);
    await box.sees("alpha", "More");

    box.tmux("kill-pane", "-t", box.pane("beta"));
    await reach(box, "idle", "stopped");
    expect(await box.call("clean", RUN)).toMatchObject({ ok: true, partial: false });
    expect(box.leftovers()).toEqual([]);
    expect(box.processes().filter(({ command }) => /--session|--model|sleep/.test(command))).toEqual([]);
  });

  test("a failed set-up is tried again, and a turn that fails half way carries on", async () => {
    let refusing = true;
    await using box = new Sandbox({
      version,
      script: ({ prompt, results }) =>
        prompt === "Work" && !results.length ? { shell: "true" } : refusing ? { fail: [401, "No credit"] } : undefined,
    });
    box.settings({ setup: "exit 7" });
    await box.launchAgents(1, { prompt: "Work" });
    expect((await reach(box, "failed"))[0].error.code).toBe("setup-failed");

    box.settings({ setup: 'echo once >>"$HOME/setup"' });
    await box.call("resume", RUN);
    expect((await box.call("wait", RUN)).run.lanes[0].error.message).toContain("No credit");
    refusing = false;
    await box.call("resume", RUN);
    expect((await box.call("wait", RUN)).run.lanes[0]).toMatchObject({ state: "idle", tokens: 2200 });
    expect(box.provider.turns.at(-1)?.prompts).toEqual(["Work", expect.stringContaining("Carry on")]);
    expect([box.read(join(box.home, "setup")), box.panes()]).toEqual(["once\n", ["run/alpha"]]);
  });

  test.each([
    ["model", { models: ["scripted/gone"] }, "scripted/gone"],
    ["agent", { agent: "nobody" }, "nobody"],
  ])("a lane whose %s opencode does not have fails, and spends nothing", async (_, args, named) => {
    await using box = new Sandbox({ version });
    await box.launch(1, { prompt: "Work", ...args }, { knownModels: ["scripted/alpha", "scripted/gone"] });
    const [lane] = (await box.call("wait", RUN)).run.lanes;
    expect([lane.state, lane.error.message, box.provider.billed]).toEqual([
      "failed",
      expect.stringContaining(named),
      [],
    ]);
  });
});

test("in opencode 2, a lane works on with its window closed, and stop spares a service that a window restarted", async () => {
  await using box = new Sandbox({
    version: 2,
    script: ({ prompt }) => (prompt === "Work" ? new Promise(() => {}) : undefined),
  });
  await box.launchAgents(1, { prompt: "Work" });
  await box.sees("alpha", "Build");
  const service = () => JSON.parse(box.read(join(box.env.XDG_STATE_HOME, "opencode/service.json")) ?? "{}").pid;
  const first = service();
  process.kill(first, "SIGKILL");
  const second = await box.until(() => service() !== first && service());
  await reach(box, "working");
  box.tmux("kill-server");
  await reach(box, "working");
  await box.call("stop", RUN);
  await reach(box, "stopped");
  expect(isAlive(second)).toBe(true);
});
