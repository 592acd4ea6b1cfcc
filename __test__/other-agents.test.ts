// Lanes in the real Claude Code and Codex, with the scripted provider behind them.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { CLAUDE, CODEX, installAgents, signIn } from "./rig/agents.ts";
import { inLongRun } from "./rig/programs.ts";
import { PICTURE } from "./rig/projects.ts";
import { COST, Sandbox, type Setup } from "./rig/sandbox.ts";
import { reach } from "./rig/state.ts";

const LANES = { [CLAUDE]: "claude-sonnet-4-5", [CODEX]: "codex-omega" };

function signedIn(setup: Setup, isTrusting = true) {
  const box = new Sandbox({ version: 2, ...setup });
  installAgents(box);
  return Object.assign(box, { codexSettings: signIn(box, isTrusting) });
}

test("a missing program, a missing sign-in and a cap that cannot hold are refused before anything is made", async () => {
  await using box = new Sandbox({ version: 2 });
  const refusal = async (args: object, env = {}) => (await box.launch(0, args, { env })).output;
  const bare = { PATH: `${box.bin}:/usr/bin:/bin` };
  expect(await refusal({ models: [CODEX] }, bare)).toContain("`codex` was not found on PATH");
  installAgents(box);
  expect(await refusal({ models: [CLAUDE] })).toContain("Claude Code is not signed in.\nRun `claude auth login`");
  expect(await refusal({ models: [CODEX] })).toContain("Codex is not signed in.\nRun `codex login`");
  signIn(box);
  expect(await refusal({ models: [CLAUDE, CODEX], maxCost: 1 })).toContain(`no price for ${CODEX}, so`);
  expect(await refusal({ models: ["claude:opus#hihg"] })).toContain("It has low, medium, high");
  expect(await refusal({ models: ["claude:"] })).toContain("Did you mean claude:default?");
  expect(await refusal({ models: [CLAUDE], noWindows: true })).toContain("not for Claude Code");
  expect(box.leftovers()).toEqual([]);
  expect((await box.call("lineup", {}, { knownModels: [] })).agents).toEqual(["claude:default", "codex:default"]);
});

describe.each([CLAUDE, CODEX])("%s", (model) => {
  const name = LANES[model];

  test("works confined on the whole task, takes a follow-up, and keeps its conversation through a stop", async () => {
    await using box = signedIn({});
    box.provider.script = ({ prompt, results }) =>
      results.length > 0
        ? { say: `Did: ${prompt.slice(0, 4)}` }
        : { shell: `echo $MULTI_MODEL_LANE >>who; echo x >${box.repo}/leak` };
    const settings = box.read(box.codexSettings);
    box.write("../shot.png", PICTURE);
    box.write("notes.txt", "Mind the gap");
    await box.launchAgents(0, { models: [model], prompt: "Work $(id)", file: ["../shot.png", "notes.txt"] });
    const cost = (turns: number) => (model === CLAUDE ? expect.closeTo(turns * 2 * COST) : null);
    expect(await reach(box, "idle")).toMatchObject([
      { name, lastWords: "Did: Work", tokens: 2200, cost: cost(1), answeredBy: model },
    ]);
    const first = JSON.stringify(box.provider.turns[0].body);
    for (const part of ["Work $(id)", "Mind the gap", "base64", "a complete copy of the project"])
      expect(first).toContain(part);

    await box.call("send", { text: "More" });
    expect((await box.call("wait")).run.lanes).toMatchObject([{ lastWords: "Did: More", tokens: 4400, cost: cost(2) }]);
    await box.call("stop");
    await reach(box, "stopped");
    await box.call("resume");
    await reach(box, "idle");
    box.type(name, "Last");
    await box.sees(name, "Did: Last");

    expect(box.provider.turns.at(-1).prompts.map((prompt) => prompt.slice(0, 4))).toEqual(["Work", "More", "Last"]);
    expect([box.read(box.lane(name, "who")), box.exists("leak")]).toEqual([`${name}\n`.repeat(3), false]);
    expect(box.read(box.codexSettings)).toBe(settings);
    expect(await box.call("clean")).toMatchObject({ ok: true, partial: false });
    expect(box.leftovers()).toEqual([]);
  });

  test("asks for what its own settings ask about, and does only what is allowed", async () => {
    const run = (command: string) =>
      model === CLAUDE
        ? { shell: command }
        : {
            call: [
              "exec_command",
              { cmd: command, login: false, sandbox_permissions: "require_escalated", justification: "To write" },
            ],
          };
    const steps: any[] = [run("touch a && touch b"), run("touch c")];
    await using box = signedIn({ script: ({ results }) => steps[results.length] }, false);
    await box.launchAgents(0, { models: [model], prompt: "Work" });
    expect((await reach(box, "needs-input"))[0].asked.text).toContain("touch a && touch b");
    expect(await box.call("answer", { lane: name, allow: true })).toMatchObject({ ok: true });
    await box.sees(name, "touch c");
    await reach(box, "needs-input");
    box.type(name, "n");
    await reach(box, "idle");
    expect(["b", "c"].map((file) => box.exists(box.lane(name, file)))).toEqual([true, false]);
  });

  test.each(inLongRun(401))("fails with its provider's %i, and is retried", async (status) => {
    await using box = signedIn({ script: () => ({ fail: [status, "The key is wrong"] }) });
    box.env.CLAUDE_CODE_MAX_RETRIES = "0";
    await box.launchAgents(0, { models: [model], prompt: "Work" });
    expect((await reach(box, "failed"))[0].error.message).toContain("The key is wrong");
    box.provider.script = () => undefined;
    await box.call("resume");
    expect(await reach(box, "idle")).toMatchObject([{ lastWords: "Done." }]);
  });

  test.each(inLongRun(0.1))(
    "is ended with its command at a cap of %d minutes, and goes on under a higher one",
    async (maxMinutes) => {
      await using box = signedIn({ script: ({ prompt }) => (prompt === "Work" ? { shell: "sleep 601" } : undefined) });
      await box.launchAgents(0, { models: [model], prompt: "Work", maxMinutes });
      expect(await reach(box, "failed")).toMatchObject([{ detail: "time-cap" }]);
      await box.until(() => !box.processes().some(({ command }) => command.includes("sleep 601")));
      await box.call("resume", { maxMinutes: 5 });
      expect(await reach(box, "idle")).toMatchObject([{ lastWords: "Done." }]);
    },
  );
});

test("Claude Code gets an answer to each of its questions, its untracked settings, and a cap on cost", async () => {
  const ask = (question: string) => ({
    question,
    header: "Pick",
    multiSelect: false,
    options: ["A", "B"].map((label) => ({ label, description: label })),
  });
  const questions = { call: ["AskUserQuestion", { questions: [ask("First?"), ask("Second?")] }] } as any;
  await using box = signedIn({ script: ({ results }) => (results.length > 0 ? { shell: "true" } : questions) });
  box.write(".git/info/exclude", "CLAUDE.local.md\n");
  box.write("CLAUDE.local.md", "Prefer tabs");
  await box.launchAgents(0, { models: [CLAUDE], prompt: "Work", maxCost: 2.5 * COST });
  await reach(box, "needs-input");
  expect((await box.call("answer", { lane: "sonnet", text: "B" })).output).toContain("Asks: Second? (A / B)");
  await box.call("answer", { lane: "sonnet", text: "A" });
  expect(await reach(box, "failed")).toMatchObject([{ detail: "cost-cap", cost: expect.closeTo(3 * COST) }]);
  expect(box.provider.turns[1].results[0]).toMatch(/First\?"="B".*Second\?"="A"/);
  expect(JSON.stringify(box.provider.turns[0].body)).toContain("Prefer tabs");
  expect(box.exists(join(box.lane(LANES[CLAUDE]), "CLAUDE.local.md"))).toBe(true);
});
