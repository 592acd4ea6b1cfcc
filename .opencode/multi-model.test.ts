// The launch's specification: which commands run, in which order, and what the tool answers.
// Commands are scripted here; __test__ runs the real ones.

import { afterEach, beforeEach, describe, expect, mock, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import multiModel, { __testing_helpers as helpers, runs } from "./tools/multi-model.ts";

const GPT = "openai/gpt-4o";
const CLAUDE = "anthropic/claude-sonnet";
const LONG = "local/a-model-with-a-very-long-name-indeed";
const AVAILABLE = [GPT, CLAUDE, "anthropic/gpt-4o", LONG];
const BASE = "1234567890abcdef1234567890abcdef12345678";

const yes = (stdout = "") => ({ ok: true, stdout, stderr: "" });
const no = (stderr = "") => ({ ok: false, stdout: "", stderr });

let home: string;
beforeEach(() => {
  home = fs.mkdtempSync("/tmp/mm-");
});
afterEach(() => fs.rmSync(home, { recursive: true }));

const preflight = (run = "test-session") => [
  "git rev-parse --is-inside-work-tree",
  "command -v tmux",
  "command -v opencode",
  "opencode models",
  `tmux has-session -t ${run}`,
];

/** The commands of one lane, step by step. */
function lane(name: string, position: number, run = "test-session") {
  const folder = join(home, ".local/share/opencode/multi-model", run);
  const [path, branch, pane, first] = [join(folder, name), `opencode/${run}/${name}`, `%${position}`, position === 0];
  const start = ` exec /bin/sh '${folder}/.run/lanes/${name}/start' typed`;

  const plan = {
    check: `git show-ref --verify --quiet refs/heads/${branch}`,
    add: `git worktree add -b ${branch} ${path}${first ? "" : ` ${BASE}`}`,
    open: first
      ? `tmux new-session -d -s ${run} -n ${name} -c ${path}`
      : `tmux new-window -d -t =${run}: -n ${name} -c ${path} -P -F #{pane_id}`,
    type: `tmux send-keys -t ${pane} -l -- ${start} ; send-keys -t ${pane} Enter ; set-option -p -t ${pane} @multi-model ID-${position}`,
    undo: [`git worktree remove -f ${path}`, `git branch -D ${branch}`],
  };
  // Every command that the launch adds to the plan's is in this one list.
  const ours = {
    learn: first
      ? [
          `tmux -u list-panes -t =${run}: -F #{pane_id} #{socket_path} ; copy-mode -q -t =${run}:`,
          `git rev-parse --path-format=absolute --show-toplevel --git-common-dir refs/heads/${branch}`,
          "opencode --version",
        ]
      : [],
    // No starter takes its start file here, so the launch makes sure that the server is still up.
    answer: ["tmux wait-for multi-model-ID-typed", `tmux list-panes -t ${pane}`],
    close: first ? `tmux kill-session -t =${run}:` : `tmux kill-pane -t ${pane}`,
    explain: [
      ...(first ? ["git rev-parse -q --verify --end-of-options HEAD^{commit}"] : []),
      `git rev-parse -q --verify --end-of-options refs/heads/${branch}^{commit}`,
      "git for-each-ref --format=%(refname) refs/heads/opencode",
    ],
    confirmSession: `tmux has-session -t =${run}:`,
    finish: "git status --porcelain --untracked-files=normal",
  };
  const upToTyping = [plan.check, plan.add, plan.open, ...ours.learn, plan.type];
  return { ...plan, ...ours, path, branch, upToTyping, all: [...upToTyping, ...ours.answer] };
}

async function launch(args: object, answers = {}) {
  const script = {
    "git rev-parse --is-inside-work-tree": yes("true\n"),
    "command -v tmux": yes("/bin/tmux\n"),
    "command -v opencode": yes("/bin/opencode\n"),
    "opencode models": yes(AVAILABLE.join("\n")),
    "opencode --version": yes("1.19.5\n"),
    "git show-ref": no(),
    "git rev-parse --path-format": yes(`${home}\n${home}/.git\n${BASE}\n`),
    "git rev-parse -q --verify --end-of-options HEAD": yes(BASE),
    "git rev-parse -q --verify": no(),
    "tmux has-session": no(),
    "tmux -u list-panes": yes("%0 /socket\n"),
    "tmux new-window": yes("%1\n"),
    ...Object.fromEntries(["worktree", "branch -D", "for-each-ref", "status"].map((verb) => [`git ${verb}`, yes()])),
    ...Object.fromEntries(
      ["new-session", "send-keys", "wait-for", "list-panes", "kill-"].map((verb) => [`tmux ${verb}`, yes()]),
    ),
    ...answers,
  };
  const context = { metadata: mock() };
  const tool = helpers.createTool({ script, cwd: home, env: { HOME: home } });
  const output = await tool.execute({ sessionName: "test-session", ...args }, context as any);
  const result = context.metadata.mock.lastCall?.[0].metadata;
  const commands = result?.commands.map(({ line }) => line.replace(/\b[0-9a-f]{12}(?=-(\d+|typed)\b)/, "ID"));
  return { output, result, commands };
}

describe("__testing_helpers", () => {
  const plans = (models: string[]) => helpers.createWindowPlans(models).map((plan) => plan.windowName);
  const cases: Record<string, [unknown[], unknown][]> = {
    shellQuote: [
      [[""], "''"],
      [["a b $HOME `id`"], "'a b $HOME `id`'"],
      [["it's"], "'it'\\''s'"],
      [["a\\b"], "'a'\\\\'b'"],
    ],
    normalizeModels: [
      [[[]], []],
      [[[" b ", "", "\t\r\n", "a", "b"]], ["b", "a", "b"]],
    ],
    findDuplicates: [
      [[[]], []],
      [[["a", "A"]], []],
      [[["a", "b", "a", "a", "b", "c"]], ["a", "b"]],
    ],
    sanitizeName: [
      [["my task!"], "my-task"],
      [["../v1.2:fix_it.lock"], "v1-2-fix_it-lock"],
      [["修复登录"], "修复登录"],
      [["!?"], ""],
      [[""], ""],
    ],
    createWindowBaseName: [
      [[GPT], "gpt-4o"],
      [["router/meta/llama-3.1:free"], "llama-3-1-free"],
      [[`p/${"x".repeat(25)}`], "x".repeat(24)],
      [[`p/${"x".repeat(23)}.y`], "x".repeat(23)],
      [["p/???"], "model"],
      [[""], "model"],
    ],
    createWindowPlans: [
      [[[]], []],
      [[[GPT]], [{ model: GPT, windowName: "gpt-4o" }]],
    ],
    levenshtein: [
      [["", ""], 0],
      [["", "abc"], 3],
      [["kitten", "sitting"], 3],
      [["日本", "日本語"], 1],
    ],
    suggestModels: [
      [
        ["openai/gpt4o", AVAILABLE],
        [GPT, "anthropic/gpt-4o"],
      ],
      [["Claude-Sonnet", AVAILABLE], [CLAUDE]],
      [["p/abcdef", ["p/abcxyz", "p/abcdyz"]], ["p/abcdyz"]],
      [
        ["p/m-1", ["p/m-5", "p/m-4", "p/m-3", "p/M-1"]],
        ["p/M-1", "p/m-3", "p/m-4"],
      ],
      [["openai/banana", AVAILABLE], []],
      [[GPT, []], []],
    ],
    formatInvalidModelError: [
      [[[], AVAILABLE], ""],
      [
        [["claude-sonet", "x/y"], AVAILABLE],
        `Invalid model "claude-sonet". Did you mean ${CLAUDE}?\nInvalid model "x/y".`,
      ],
    ],
  };
  for (const [name, rows] of Object.entries(cases)) {
    test.each(rows)(`${name} of %j`, (args, expected) => expect(helpers[name](...args)).toEqual(expected));
  }

  test("window names stay unique across letter case, truncation and real suffixes", () => {
    const long = "x".repeat(24);
    expect(plans(["a/m", "b/M", "c/m"])).toEqual(["m", "M-2", "m-3"]);
    expect(plans([`a/${long}1`, `a/${long}2`])).toEqual([long, `${"x".repeat(22)}-2`]);
    expect(plans(["a/m", "b/m", "c/m-2"])).toEqual(["m", "m-3", "m-2"]);
  });
});

describe("a launch stops early", () => {
  test.each([
    ["for an empty session name", { sessionName: " " }, {}, 0, "has no letters or digits"],
    ["for no models", { models: [] }, {}, 0, "No models"],
    ["for duplicate models", { models: [GPT, ` ${GPT}`] }, {}, 0, `more than once: ${GPT}`],
    ["outside a repository", {}, { "git rev-parse --is-inside-work-tree": no("fatal: no") }, 1, "git repository"],
    ["without tmux", {}, { "command -v tmux": no() }, 2, "`tmux` was not found"],
    ["without opencode", {}, { "command -v opencode": no() }, 3, "`opencode` was not found"],
    ["when the models cannot be listed", {}, { "opencode models": no("bad config") }, 4, "bad config"],
    ["for a model that is nearly right", { models: ["openai/gpt4o"] }, {}, 4, `Did you mean ${GPT}`],
    [
      "for several invalid models",
      { models: ["x/y", GPT, "x/z"] },
      {},
      4,
      'Invalid model "x/y".\nInvalid model "x/z".',
    ],
  ])("%s", async (_, args, answers, ran, message) => {
    const { output, commands } = await launch({ models: [GPT], ...args }, answers);
    expect(output).toContain(message);
    expect(commands).toEqual(preflight().slice(0, ran));
  });

  test("when the tmux session exists", async () => {
    const { output, commands } = await launch({ models: [GPT] }, { "tmux has-session": yes() });
    expect(output).toContain("already exists");
    expect(commands).toEqual([...preflight(), lane("gpt-4o", 0).confirmSession]);
  });
});

/** Each way in which a lane can fail: how to cause it, the commands that follow, and what is said. */
const failures: [string, (step: ReturnType<typeof lane>) => [object, string[], string]][] = [
  [
    "its worktree path exists",
    (step) => {
      fs.mkdirSync(step.path, { recursive: true });
      return [{}, [], `${step.path} already exists`];
    },
  ],
  ["its branch exists", (step) => [{ [step.check]: yes() }, [step.check], `${step.branch} already exists`]],
  [
    "git worktree add fails",
    (step) => [{ [step.add]: no("no space") }, [step.check, step.add, ...step.explain, ...step.undo], "no space"],
  ],
  [
    "tmux cannot open its window",
    (step) => [{ [step.open]: no("no pty") }, [step.check, step.add, step.open, ...step.undo], "no pty"],
  ],
  [
    "tmux send-keys fails",
    (step) => [{ [step.type.slice(0, 20)]: no("no pane") }, [...step.upToTyping, step.close, ...step.undo], "no pane"],
  ],
];

describe("the first model ends the launch when", () => {
  test.each(failures)("%s", async (_, arrange) => {
    const [answers, expected, message] = arrange(lane("gpt-4o", 0));
    const { output, result, commands } = await launch({ models: [GPT, CLAUDE] }, answers);
    expect(output).toContain(message);
    expect(result.ok).toBe(false);
    expect(commands).toEqual([...preflight(), ...expected]);
  });

  test("tmux new-session fails, in exactly ten commands", async () => {
    const path = `${home}/.local/share/opencode/multi-model/test-session/gpt-4o`;
    const { output, commands } = await launch({ models: [GPT] }, { "tmux new-session": no("tmux error") });
    expect(output).toContain("Failed to create tmux session");
    expect(commands).toEqual([
      "git rev-parse --is-inside-work-tree",
      "command -v tmux",
      "command -v opencode",
      "opencode models",
      "tmux has-session -t test-session",
      "git show-ref --verify --quiet refs/heads/opencode/test-session/gpt-4o",
      `git worktree add -b opencode/test-session/gpt-4o ${path}`,
      `tmux new-session -d -s test-session -n gpt-4o -c ${path}`,
      `git worktree remove -f ${path}`,
      "git branch -D opencode/test-session/gpt-4o",
    ]);
  });
});

describe("a later model fails alone when", () => {
  test.each(failures)("%s", async (_, arrange) => {
    const first = lane("gpt-4o", 0);
    const [answers, expected, message] = arrange(lane("claude-sonnet", 1));
    const { output, result, commands } = await launch({ models: [GPT, CLAUDE] }, answers);
    expect(output).toContain("Launched 1 of 2 lanes");
    expect(output).toContain(message);
    expect(result).toMatchObject({ ok: true, partial: true, run: { lanes: [{ error: null }, { state: "failed" }] } });
    expect(commands).toEqual([...preflight(), ...first.all, ...expected, first.finish]);
  });
});

describe("a launch succeeds", () => {
  test.each([
    ["with one model", "test-session", [GPT], "test-session", ["gpt-4o"]],
    ["with several models", "test-session", [GPT, CLAUDE], "test-session", ["gpt-4o", "claude-sonnet"]],
    ["with an unsafe session name", "my task: #1!", [GPT], "my-task-1", ["gpt-4o"]],
    ["with two models of one name", "test-session", [GPT, "anthropic/gpt-4o"], "test-session", ["gpt-4o", "gpt-4o-2"]],
    ["with a long model name", "test-session", [LONG], "test-session", ["a-model-with-a-very-long"]],
  ])("%s", async (_, sessionName, models, run, names) => {
    const lanes = names.map((name, position) => lane(name, position, run));
    const { output, commands } = await launch({ sessionName, models });
    expect(commands).toEqual([...preflight(run), ...lanes.flatMap((step) => step.all), lanes[0].finish]);
    for (const text of [...models, ...lanes.flatMap((step) => [step.branch, step.path]), `tmux attach -t ${run}`]) {
      expect(output).toContain(text);
    }
  });
});

describe("the tool", () => {
  test("is the default export", async () => {
    const output = await multiModel.execute({ sessionName: "" }, { metadata: mock(), directory: home } as any);
    expect(output).toContain("has no letters or digits");
  });

  test("takes null for absent, and says how to correct a wrong type", async () => {
    expect((await launch({ models: [GPT], prompt: null, samples: null })).result.ok).toBe(true);
    expect((await launch({ models: GPT })).output).toContain(`models: invalid type: string "${GPT}", expected a list`);
    expect((await launch({ model: GPT })).output).toContain("unknown field `model`");
  });

  test.each([
    [{ action: "launch" }, "action must be one of list,"],
    [{ action: "compare", run: "x", check: "true" }, "there is no argument check; use action,"],
    [{ action: "pick", run: "x", lane: "a", branch: "b", command: "ls" }, "give command only to compare"],
    [{ action: "status", run: 1 }, "run: invalid type"],
  ])("for runs, says how to correct %j", async (args, advice) => {
    expect(await runs.execute(args, { metadata: mock(), directory: home } as any)).toContain(advice);
  });

  test("fails loudly on a command that the script lacks, however late", async () => {
    const { result } = await launch({ models: [GPT] }, { "git status": undefined });
    expect(result).toMatchObject({ ok: false, error: { code: "unscripted-command" } });
  });

  test("launches nothing when the user refuses autoApprove", async () => {
    const context = { metadata: mock(), ask: mock(() => Promise.reject(new Error("refused"))) };
    const tool = helpers.createTool({ script: {}, cwd: home, env: { HOME: home } });
    await expect(tool.execute({ sessionName: "x", models: [GPT], autoApprove: true }, context)).rejects.toThrow(
      "refused",
    );
    expect(context.metadata).not.toHaveBeenCalled();
  });
});
