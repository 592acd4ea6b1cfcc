// Lanes in the real Claude Code and Codex, at their default settings, with the scripted provider behind them.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { addAgents, attend, CLAUDE, CODEX, installAgents, signIn, withAgents } from "../rig/agents.ts";
import { inLongRun, VERSIONS } from "../rig/programs.ts";
import { PICTURE } from "../rig/projects.ts";
import { COST, freePort, MODELS, Sandbox } from "../rig/sandbox.ts";
import { editedRun, favouring, reach } from "../rig/state.ts";

const LANES = { [CLAUDE]: "claude-sonnet-4-5", [CODEX]: "codex-omega" };

/** A command that the program asks about. */
const asking = (model: string, command: string): any =>
  model === CLAUDE
    ? { shell: command }
    : {
        call: [
          "exec_command",
          { cmd: command, login: false, sandbox_permissions: "require_escalated", justification: "Why" },
        ],
      };

/** `claude --print` would wait for it for ever, so there it serves once. */
const SERVER = `node -e 'require("http").createServer((_, reply) => reply.end("up", () => process.env.ONCE && process.exit())).listen(process.env.MULTI_MODEL_PORT)'`;
const FETCH = `node -e '(function again() { fetch("http://127.0.0.1:" + process.env.MULTI_MODEL_PORT).then((reply) => reply.text()).then(console.log, () => setTimeout(again, 50)) })()'`;

/** A slow subagent, a server in the background, a request to its port, a commit, and a question where this model may ask one. */
function wholeScript(model: string) {
  const options = ["A", "B"].map((label) => ({ label, description: label }));
  const question = { question: "Which?", header: "Pick", multiSelect: false, options };
  const [subagent, server, ask] =
    model === CLAUDE
      ? [
          ["Agent", { description: "Help", prompt: "Help", subagent_type: "general-purpose" }],
          ["Bash", { command: SERVER, run_in_background: true }],
          ["AskUserQuestion", { questions: [question] }],
        ]
      : [
          ["multi_agent_v1.spawn_agent", { message: "Help" }],
          ["exec_command", { ...asking(model, SERVER).call[1], yield_time_ms: 250 }],
        ];
  return [
    { call: subagent },
    { call: server },
    asking(model, `${FETCH} >served`),
    { shell: "git add served && git commit -qm Served" },
    ...(ask ? [{ call: ask }] : []),
  ];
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

  test.each([false, true])(
    "finishes in a lane what it finishes by itself in a clone; autoApprove is %p",
    async (autoApprove) => {
      await using box = withAgents();
      const steps = wholeScript(model);
      let hasEnded = false;
      let isByItself = true;
      box.provider.script = async ({ prompt, results }) => {
        if (prompt === "Work") {
          const step = steps[results.length];
          hasEnded = !step;
          // With all allowed beforehand, Codex refuses a request for more.
          return isByItself && step?.call?.[1].cmd
            ? { call: ["exec_command", { ...step.call[1], sandbox_permissions: undefined, justification: undefined }] }
            : step;
        }
        if (prompt !== "Help" || results.length > 0) return;
        // `codex exec` does not wait for a subagent.
        if (!isByItself) await box.until(() => hasEnded).then(() => Bun.sleep(500));
        return { shell: "echo helped >helped" };
      };
      const outcome = (folder: string) => box.sh("cat served helped; git log --format=%s; git status --short", folder);
      box.sh("git clone -q . ../clone");
      const itself =
        model === CLAUDE
          ? ["claude", "--allowedTools=Bash", "--print", "Work"]
          : ["codex", "exec", "--sandbox=danger-full-access", "-m", "omega", "Work"];
      const settings = box.read(box.codexSettings);
      await box.start(itself, { cwd: join(box.root, "clone"), env: { MULTI_MODEL_PORT: `${freePort()}`, ONCE: "1" } });
      box.write(box.codexSettings, settings);

      [isByItself, hasEnded] = [false, false];
      await box.launchAgents(0, { models: [model], prompt: "Work", autoApprove });
      const asked = await attend(box);
      expect([box.lane(name), join(box.root, "clone")].map(outcome)).toEqual(
        Array(2).fill("up\nhelped\nServed\nChange\n?? helped"),
      );
      expect([
        asked.some((text) => text.startsWith("shell: node")),
        box.git("log", "-1", "--format=%s", `opencode/run/${name}`),
      ]).toEqual([!autoApprove, "Served"]);

      expect(asked.includes("Which?")).toBe(model === CLAUDE);

      await box.call("send", { text: "/login is broken" });
      await box.until(() => box.provider.turns.at(-1).prompt.trim() === "/login is broken");
      await box.call("stop");
      expect([
        box.processes().filter(({ command }) => /createServer|--print|app-server/.test(command)),
        box.read(box.codexSettings),
      ]).toEqual([[], settings]);
    },
  );

  test("ends when its relay is killed", async () => {
    await using box = withAgents({ script: () => ({ shell: "sleep 601" }) });
    await box.launchAgents(0, { models: [model], prompt: "Work", autoApprove: true });
    const running = (pattern: RegExp) => box.processes().filter(({ command }) => pattern.test(command));
    await box.until(() => running(/sleep 601/).length > 0);
    process.kill(running(/relay\.js/)[0].pid, "SIGKILL");
    await box.until(() => running(/--print|app-server/).length === 0);
    expect((await reach(box, "stopped"))[0].state).toBe("stopped");
  });

  test("hands its conversation to its own screen, and takes it back", async () => {
    await using box = withAgents({ script: ({ prompt }) => ({ say: `Heard ${prompt}.` }) });
    // What a first use of each leaves, since that would call their makers.
    const projects = { [box.repo]: { hasTrustDialogAccepted: true } };
    box.write(
      join(box.home, ".claude.json"),
      JSON.stringify({ hasCompletedOnboarding: true, projects, customApiKeyResponses: { approved: ["none"] } }),
    );
    box.write(box.codexSettings, `${box.read(box.codexSettings)}[projects."${box.repo}"]\ntrust_level = "trusted"\n`);
    await box.launchAgents(0, { models: [model], prompt: "Work" });
    await reach(box, "idle");
    const press = (...keys: string[]) => box.tmux("send-keys", "-t", box.pane(name), ...keys);
    press("C-o");
    await box.sees(name, model === CLAUDE ? "● Heard Work." : "• Heard Work.");
    expect((await box.call("status")).run.lanes[0]).toMatchObject({ state: "working", detail: "own-screen" });
    const enter = async (text: string, isDone: () => unknown) => {
      press("-l", text);
      await box.sees(name, text);
      await box.until(() => isDone() || void press("Enter"));
    };
    await enter("Inside", () => box.screen(name).includes("Heard Inside."));
    await enter("/exit", () => box.panes("#{@multi-model-state}").includes("idle"));
    box.type(name, "Back");
    await box.sees(name, "Heard Back.");
    expect(box.provider.turns.at(-1).prompts).toEqual(["Work", "Inside", "Back"]);
  });

  test("can be the judge, and changes nothing", async () => {
    await using box = addAgents(await editedRun({ code: "" }, [{ code: "one" }, { code: "two" }]));
    const judging = favouring("+two");
    box.provider.script = (turn) =>
      turn.results.length === 0 ? { shell: `touch ${box.home}/written` } : judging(turn);
    expect(await box.call("compare", { judge: model })).toMatchObject({ confidence: "judged", recommended: "beta" });
    expect(box.exists(join(box.home, "written"))).toBe(false);
  });

  test("works confined on the whole task, takes a follow-up, and keeps its conversation through a stop", async () => {
    await using box = withAgents({});
    box.provider.script = ({ prompt, results }) =>
      results.length > 0
        ? { say: `Did: ${prompt.slice(0, 4)}` }
        : { shell: `echo $MULTI_MODEL_LANE >>who; printf 'a\\342\\200\\250b'; echo x >${box.repo}/leak` };
    const settings = box.read(box.codexSettings);
    box.write("../shot.png", PICTURE);
    box.write("notes.txt", "Mind the gap");
    await box.launchAgents(0, {
      models: [model],
      prompt: "Work $(id)",
      autoApprove: true,
      file: ["../shot.png", "notes.txt"],
    });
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
    const steps = [asking(model, "touch a && touch b"), asking(model, "touch c")];
    await using box = withAgents({ script: ({ results }) => steps[results.length] });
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
    await using box = withAgents({ script: () => ({ fail: [status, "The key is wrong"] }) });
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
      await using box = withAgents({
        script: ({ prompt }) => (prompt === "Work" ? { shell: "sleep 601" } : undefined),
      });
      await box.launchAgents(0, { models: [model], prompt: "Work", maxMinutes, autoApprove: true });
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
  await using box = withAgents({ script: ({ results }) => (results.length > 0 ? { shell: "true" } : questions) });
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

test("Claude Code's cost is known, and its cap holds, across stops in the middle of a turn", async () => {
  await using box = withAgents({ script: ({ results }) => ({ shell: results.length === 0 ? "true" : "sleep 601" }) });
  await box.launchAgents(0, { models: [CLAUDE], prompt: "Work", maxCost: 4.5 * COST, autoApprove: true });
  for (const requests of [2, 4]) {
    await box.until(() => box.processes().some(({ command }) => command === "sleep 601"));
    await box.call("stop");
    expect((await reach(box, "stopped"))[0].cost).toBeCloseTo(requests * COST);
    await box.call("resume");
    await box.call("send", { text: "Go on" });
  }
  expect([(await reach(box, "failed"))[0].detail, box.provider.turns.length]).toEqual(["cost-cap", 5]);
});

test("Claude Code gets the script that its hook names, and none of the user's memory", async () => {
  await using box = withAgents({
    script: ({ results }) => (results.length === 0 ? { shell: "touch forbidden" } : undefined),
  });
  const hooks = [{ hooks: [{ type: "command", command: 'sh "$CLAUDE_PROJECT_DIR"/private/refuse.sh' }] }];
  box.write(".git/info/exclude", ".claude\nprivate\n");
  box.write(".claude/settings.local.json", JSON.stringify({ hooks: { PreToolUse: hooks } }));
  box.write("private/refuse.sh", ". private/rules.sh");
  box.write("private/rules.sh", "echo Not here >&2; exit 2");
  await box.launchAgents(0, { models: [CLAUDE], prompt: "Work", autoApprove: true });
  await reach(box, "idle");
  const { results, body } = box.provider.turns.at(-1);
  expect([results[0], JSON.stringify(body.system)]).toEqual([
    expect.stringContaining("Not here"),
    expect.not.stringContaining("MEMORY.md"),
  ]);
});

test("in Claude Code's own sandbox a lane commits, and the files that it mounts over are no work", async () => {
  const steps: any[] = [
    { shell: "echo 1 >made && git add made && git commit -qm Made" },
    { call: ["Bash", { command: "sleep 601", run_in_background: true }] },
  ];
  await using box = withAgents({ script: ({ results }) => steps[results.length] });
  box.write(join(box.home, ".claude/settings.json"), '{ "sandbox": { "enabled": true, "failIfUnavailable": true } }');
  await box.launchAgents(0, { models: [CLAUDE], prompt: "Work" });
  await attend(box);
  expect(box.git("log", "-1", "--format=%s", `opencode/run/${LANES[CLAUDE]}`)).toBe("Made");
  expect((await box.call("pick", { lane: "sonnet" })).files).toEqual(["made"]);
  await box.call("stop");
  expect(box.sh("git status --short", box.lane(LANES[CLAUDE]))).toBe("");
});

test("Claude Code has not finished while it waits for a command of its own", async () => {
  const build = { call: ["Bash", { command: "until [ -e ~/go ]; do sleep 0.1; done", run_in_background: true }] };
  const steps: any[] = [build, { say: "Waiting for the build." }, { shell: "echo 1 >fixed" }];
  await using box = withAgents({ script: () => steps.shift() });
  await box.launchAgents(0, { models: [CLAUDE], prompt: "Work", autoApprove: true });
  await box.until(async () => (await box.call("status")).run.lanes[0].detail === "background-command");
  box.write(join(box.home, "go"), "");
  await box.call("wait");
  expect(box.exists(box.lane(LANES[CLAUDE], "fixed"))).toBe(true);
});

test("a subagent of Claude Code's can have a worktree of its own", async () => {
  const help = { description: "Help", prompt: "Help", subagent_type: "general-purpose", isolation: "worktree" };
  const steps = { Work: { call: ["Agent", help] }, Help: { shell: "touch helped && ls" } };
  await using box = withAgents({ script: ({ prompt, results }) => (results.length > 0 ? undefined : steps[prompt]) });
  await box.launchAgents(0, { models: [CLAUDE], prompt: "Work", autoApprove: true });
  await attend(box);
  expect(box.provider.turns.findLast(({ prompt }) => prompt === "Help")?.results[0]).toStartWith("README.md\nhelped");
});

test("what Codex does to the user's repository, once it is let out of its sandbox, is reported", async () => {
  await using box = withAgents({
    script: ({ results }) => (results.length > 0 ? undefined : asking(CODEX, "git branch -D mine")),
  });
  box.git("branch", "mine");
  await box.launchAgents(0, { models: [CODEX], prompt: "Work" });
  await attend(box);
  expect((await box.call("status")).output).toContain("Gone or moved since the launch: mine.");
});

test("a question that Codex asks without waiting makes its lane need input", async () => {
  const ask = { call: ["request_user_input_async", { questions: [{ title: "Which?", options: ["A", "B"] }] }] } as any;
  await using box = withAgents({
    script: ({ prompt, results }) => (prompt === "Work" && results.length === 0 ? ask : undefined),
  });
  await box.launchAgents(0, { models: ["codex:gpt-6.3-astra"], prompt: "Work" });
  expect([await attend(box), box.provider.turns.at(-1).prompt]).toEqual([["Which?"], "Which?\nB"]);
});

test("in the window, a paste is one message, arrows edit it, and commands show their output", async () => {
  await using box = withAgents({
    script: ({ prompt, results }) => (prompt === "Work" && results.length === 0 ? { shell: "ls /missing" } : undefined),
  });
  await box.launchAgents(0, { models: [CODEX], prompt: "Work" });
  await box.sees(LANES[CODEX], "No such file");
  await reach(box, "idle");
  const pane = box.pane(LANES[CODEX]);
  box.tmux("set-buffer", "one\ntwo\nthree\nfor");
  box.tmux("paste-buffer", "-p", "-t", pane, ";", "send-keys", "-t", pane, "Left", "u", "Enter");
  await box.until(() => box.provider.turns.at(-1).prompts.length > 1);
  expect(box.provider.turns.at(-1).prompts).toEqual(["Work", "one\ntwo\nthree\nfour"]);
});

test.each(VERSIONS)(
  "opencode %i: what is allowed for good in one lane is allowed in all, and in nobody's settings",
  async (version) => {
    await using box = withAgents({ version, config: { permission: { bash: "ask", edit: "ask" } } });
    box.provider.script = ({ model, results }) => {
      const [isClaude, isCodex] = [model.startsWith("claude"), model === "omega"];
      const shell = (line: string) => asking(isCodex ? CODEX : CLAUDE, line);
      const file = join(box.lane(isClaude ? LANES[CLAUDE] : "alpha"), "new");
      const edit = isClaude
        ? ["Write", { file_path: file, content: "fresh\n" }]
        : ["write", { [version === 1 ? "filePath" : "path"]: file, content: "fresh\n" }];
      return [
        shell("make check"),
        shell("make check -k 2>&1"),
        ...(isCodex ? [] : [{ call: edit }]),
        shell("make check; make clean"),
      ][results.length];
    };
    const settings = () =>
      box.sh(
        "cat .claude/settings.json .codex/config.toml; grep -o 'permission.*' .config/opencode/opencode.json; ls .codex/rules || true",
        box.home,
      );
    const before = settings();
    await box.launchAgents(0, { models: [MODELS[0], CLAUDE, CODEX], prompt: "Work" });
    const allAsk = (...endings: string[]) =>
      box.until(async () => {
        const { lanes } = (await box.call("status")).run;
        return lanes.every(({ asked }, place) => asked?.text.endsWith(endings[place])) && lanes;
      });
    await allAsk("make check", "make check", "make check");
    expect((await box.cli(["answer", "sonnet", "--always"])).stdout).toContain("in every lane");
    const lanes = await allAsk("edit: new", "edit: new", "make clean");
    expect(lanes.slice(0, 2).map(({ asked }) => asked.diff)).toEqual(Array(2).fill(expect.stringContaining("+fresh")));
    box.type(LANES[CLAUDE], "a");
    await allAsk("make clean", "make clean", "make clean");
    expect([settings(), box.exists(box.lane(LANES[CLAUDE], ".claude"))]).toEqual([before, false]);
  },
);

test("a run with no lane of opencode's needs no opencode, from the race to the pick", async () => {
  await using box = withAgents({ files: { code: "" } });
  box.provider.script = (turn) => {
    if (turn.prompt.includes("<task>")) return favouring("+omega")(turn);
    return turn.results.length === 0 ? { shell: `echo ${turn.model} >code` } : undefined;
  };
  const raced = await box.call("race", { task: "Work", models: ["claude", CODEX], judge: "auto", autoApprove: true });
  expect(raced).toMatchObject({ confidence: "judged", judge: { model: "claude:default" } });
  await box.call("pick");
  expect(box.read("code")).toBe("omega\n");
});
