// A launch on real tmux, in the set-ups that mislead a naive one.

import { describe, expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { COMMAND, program } from "../rig/programs.ts";
import { Sandbox } from "../rig/sandbox.ts";
import { watchStarts } from "../rig/starts.ts";

/** Launches one lane, ends its agent, and checks that it ran once in its worktree and left a shell there. */
async function expectSoundLane(box: Sandbox, env = {}, sessionName = "run") {
  const starts = watchStarts(box);
  const result = await box.launch(1, { sessionName }, { env: { KEY: "it's a \\ $ecret", ...env } });
  expect(result.output).toStartWith("Launched 1 lane");
  const { path } = result.run.lanes[0];
  const [agent] = await starts(1);
  expect(agent).toMatchObject({ cwd: path, args: "--model scripted/alpha", env: { KEY: "it's a \\ $ecret" } });

  process.kill(agent.pid, "SIGKILL");
  const answer = join(box.root, "shell");
  await box.until(() => {
    box.type("alpha", ` /bin/pwd -P >>${answer}`);
    return `\n${box.read(answer)}`.endsWith(`\n${path}\n`);
  });
  expect(await starts()).toHaveLength(1);
  return { agent, result };
}

const RC_FILES = {
  bash: [".bash_profile", ".bashrc"],
  zsh: [".zshrc"],
  fish: [".config/fish/config.fish"],
  dash: [".profile"],
};

describe.each(Object.entries(RC_FILES))("under %s, the agent starts once and leaves a shell", (shell, files) => {
  test.each([
    ["with no start-up file", undefined],
    ["when start-up changes folder and PATH", "cd /\nexport PATH=/nowhere"],
    ["when start-up swallows a line", "head -n 1 >/dev/null"],
  ])("%s", async (_, rc) => {
    await using box = new Sandbox();
    // Only the first shell swallows, as a prompt to update does.
    const once = rc?.startsWith("head") ? `sh -c 'mkdir "$HOME/asked" 2>/dev/null && ${rc}'` : rc;
    if (once) for (const file of files) box.write(join(box.home, file), `${once}\n`);
    // Without this, zsh's menu for new users also takes over the shell that is left.
    if (!once) box.settings({ setup: 'touch "$HOME/.zshrc"' });
    await expectSoundLane(box, { SHELL: program(shell) });
  });
});

test.each([
  ["default-command is no shell", "set -g default-command cat"],
  ["the pane is dead", "set -g remain-on-exit on\nset -g default-command true"],
  ["tmux.conf has an error", "no-such-command"],
  ["windows are numbered from 1", "set -g base-index 1\nset -g pane-base-index 1\nset -g renumber-windows on"],
])("the agent starts when %s", async (_, conf) => {
  await using box = new Sandbox();
  box.write(join(box.home, ".tmux.conf"), `${conf}\n`);
  await expectSoundLane(box);
});

test.each(["a b#(touch pwned)#{x}'\\$y;", "家", "tab\there"])("a home folder called %j stays text", async (home) => {
  await using box = new Sandbox({ home });
  await expectSoundLane(box, { SHELL: program("fish"), LANG: "C" });
  expect(box.exists("pwned")).toBe(false);
});

test.each([
  ["v1.2:x", "v1-2-x"],
  ["0", "0"],
  ["-x;", "x"],
  ["修复登录", "修复登录"],
])("a run called %j gets the session %j, with no UTF-8 locale", async (given, name) => {
  await using box = new Sandbox();
  box.terminal();
  await expectSoundLane(box, { LANG: "C" }, given);
  expect(box.panes()).toContain(`${name}/alpha`);
});

test("a session whose name only begins with the run's is left alone", async () => {
  await using box = new Sandbox();
  box.terminal("run-2");
  expect((await box.launch(2)).partial).toBe(false);
  expect(box.panes()).toEqual(["run/alpha", "run/beta", "run-2/run-2"]);
  expect(box.screen("run-2")).not.toContain("start");
});

test("a session of the run's very name is refused", async () => {
  await using box = new Sandbox();
  box.terminal("run");
  expect((await box.launch()).error.code).toBe("session-exists");
  expect(box.leftovers()).toEqual(["run/run"]);
});

test("windows named like targets each get their own agent", async () => {
  await using box = new Sandbox();
  const starts = watchStarts(box);
  const models = ["a/gpt-4.1", "b/gpt-4.1", "c/0"];
  await box.launch(0, { models }, { knownModels: models });
  expect((await starts(3)).map(({ cwd, args, env }) => [cwd, args, env.TMUX_PANE])).toEqual([
    [box.lane("0"), "--model c/0", box.pane("0")],
    [box.lane("gpt-4-1"), "--model a/gpt-4.1", box.pane("gpt-4-1")],
    [box.lane("gpt-4-1-2"), "--model b/gpt-4.1", box.pane("gpt-4-1-2")],
  ]);
});

test.each(["set -g destroy-unattached on", "set -g default-command false"])(
  "%j is named, and nothing is left",
  async (conf) => {
    await using box = new Sandbox();
    box.write(join(box.home, ".tmux.conf"), `${conf}\n`);
    // The window is then sure to have gone before the launch looks for it.
    box.wrap("tmux", 'if [ "$1" = -u ]; then while "$REAL" has-session 2>/dev/null; do :; done; fi');
    const { ok, output } = await box.launch();
    expect([ok, box.leftovers()]).toEqual([false, []]);
    expect(output).toContain(conf.slice("set -g ".length));
  },
);

test("a running server's old environment gives way to the caller's, which no file keeps", async () => {
  await using box = new Sandbox();
  box.run(["tmux", "new-session", "-d", "-s", "old"], { env: { ...box.env, KEY: "old", STALE: "1" } });
  const { agent, result } = await expectSoundLane(box, {
    TERM: "callers",
    TMUX_PANE: "%77",
    "not.a.name": "x",
    UID: "5",
  });
  expect(agent.env).toMatchObject({ PATH: box.env.PATH, TMUX_PANE: box.pane("alpha") });
  expect(agent.env.STALE).toBeUndefined();
  expect(agent.env.TERM).not.toBe("callers");
  expect(JSON.stringify(result)).not.toContain("$ecret");
  expect(box.attempt(["grep", "-rlF", "$ecret", box.data]).stdout).toBe("");
  expect(fs.statSync(join(box.data, "run/.run")).mode & 0o777).toBe(0o700);
});

test("a server that the launch starts keeps none of its variables or descriptors", async () => {
  await using box = new Sandbox();
  // `cat` ends only when every holder of the pipe has closed it.
  const script = `"$0" "$1" launch run -m scripted/alpha 9>&1 >/dev/null | cat`;
  const env = { GIT_DIR: join(box.repo, ".git"), MULTI_MODEL_LANE: "outer" };
  await box.start(["sh", "-c", script, program("node"), COMMAND], { env });
  expect(box.panes()).toEqual(["run/alpha"]);
  expect(box.tmux("show-environment", "-g")).not.toMatch(/GIT_DIR|MULTI_MODEL_(?!FIRST_PORT)/);
});

test("a lane needs only sh, git, tmux and opencode on PATH", async () => {
  await using box = new Sandbox();
  for (const name of ["sh", "git", "tmux"]) fs.symlinkSync(program(name), join(box.bin, name));
  await expectSoundLane(box, { PATH: box.bin });
});

test("when send-keys fails, the session goes too and the name can be used again", async () => {
  await using box = new Sandbox();
  box.wrap("tmux", '[ "$1$BREAK" = send-keysyes ] && echo broken >&2 && exit 1');
  expect((await box.launch(1, {}, { env: { BREAK: "yes" } })).output).toContain("broken");
  expect(box.leftovers()).toEqual([]);
  expect((await box.launch()).ok).toBe(true);
});

test("a server that dies while the launch waits is no answer", async () => {
  await using box = new Sandbox();
  box.write(join(box.home, ".tmux.conf"), "set -g default-command cat\n");
  box.wrap("tmux", '[ "$1" = wait-for ] && "$REAL" run-shell -b "sleep 0.2; kill #{pid}"');
  expect((await box.launch()).ok).toBe(false);
  expect(box.leftovers()).toEqual([]);
});
