// The command line and the JavaScript interface, as their callers meet them.

import { describe, expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { execute } from "../../index.js";
import { COMMAND, program, ROOT } from "../rig/programs.ts";
import { isAlive, Sandbox } from "../rig/sandbox.ts";

const LAUNCH = ["launch", "run", "-m", "scripted/alpha"];

describe("the command", () => {
  test("exits 3 for a launch done in part, with one object on stdout and the log on stderr and in a file", async () => {
    await using box = new Sandbox();
    box.git("branch", "opencode/run/beta");
    const args = ["-C", "repo", ...LAUNCH, "-m", "scripted/beta", "-p", "-private task", "--json", "--verbose"];
    const { status, stdout, stderr } = await box.cli(args, {
      cwd: box.root,
      env: { MULTI_MODEL_LOG: join(box.root, "log") },
    });
    const { ok, run, commands } = JSON.parse(stdout);
    expect([status, ok, run.lanes.map((lane) => lane.state)]).toEqual([3, true, ["starting", "failed"]]);
    expect(
      box
        .read("../log")
        ?.trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    ).toEqual(commands);
    expect(stderr.trim().split("\n")).toHaveLength(commands.length);
    expect(stdout + stderr).not.toContain("private task");
  });

  test.each([
    [["launch", "--no-such-flag"], 2, "usage"],
    [["launch", "run"], 1, "no-models"],
    [[...LAUNCH, "--prompt-file", "missing"], 1, "io"],
    [[...LAUNCH, "--prompt-file", "/dev/zero"], 1, "limit"],
    [[...LAUNCH, "--prompt-file", "latin1"], 1, "bad-argument"],
    [["-C", "missing", "doctor"], 1, "io"],
  ])("%j exits %i, on stderr or as JSON", async (args, status, code) => {
    await using box = new Sandbox();
    box.write("latin1", new Uint8Array([0xe9]));
    expect(await box.cli(args)).toMatchObject({ status, stdout: "", stderr: expect.stringMatching(/error/i) });
    const json = await box.cli([...args, "--json"]);
    expect([json.status, JSON.parse(json.stdout)]).toMatchObject([status, { ok: false, error: { code } }]);
    expect(box.exists(box.data)).toBe(false);
  });

  test.each([
    ["outside", "env -u TMUX"],
    ["inside", ""],
  ])("shows progress, then attaches, %s tmux", async (_, prefix) => {
    await using box = new Sandbox();
    box.terminal();
    // The second session stands for the terminal of a user who is attached to the first.
    if (!prefix) box.tmux("new-session", "-d", "-s", "outer", "env -u TMUX tmux attach -t =user:");
    box.type("user", `${prefix} node ${COMMAND} ${LAUNCH.join(" ")} --attach`);
    await box.sees("user", "Checking the models");
    await box.until(() => box.tmux("list-clients", "-F", "#{session_name}") === "run");
  });

  test("ends a hung `opencode models` on Ctrl-C", async () => {
    await using box = new Sandbox();
    box.wrap("opencode", `echo $$ >'${box.root}/pid'; exec sleep 600`);
    const launch = box.cli(LAUNCH);
    const pid = Number(await box.until(() => box.read("../pid")));
    launch.child.kill("SIGINT");
    expect(await launch).toMatchObject({ status: 1, stderr: "Error: Cancelled.\n" });
    expect(isAlive(pid)).toBe(false);
  });

  test("survives a closed pipe", async () => {
    await using box = new Sandbox();
    const { stderr } = await box.start(["sh", "-c", `{ node ${COMMAND} completions bash; echo $? >&2; } | true`]);
    expect(stderr).toBe("0\n");
  });

  test.each([
    [
      "bash",
      'COMP_WORDS=(multi-model lau); COMP_CWORD=1; . ./script; $(complete -p multi-model | sed "s/.*-F \\([^ ]*\\).*/\\1/") multi-model lau multi-model; echo $COMPREPLY',
      "launch",
    ],
    ["fish", "source script; complete -C 'multi-model lau'", "launch"],
    ["zsh", "autoload compinit; compinit -u; . ./script; echo $_comps[multi-model]", "_multi-model"],
  ])("has completions for %s", async (shell, script, expected) => {
    await using box = new Sandbox();
    box.write("script", (await box.cli(["completions", shell])).stdout);
    expect(box.run([program(shell), "-c", script])).toStartWith(expected);
  });

  test("doctor knows that opencode 1 has a second list of plugins", async () => {
    await using box = new Sandbox({ version: 1, config: { plugin: ["opencode-multi-model"] } });
    const plugin = async () => (await box.call("doctor")).checks.at(-1);
    expect(await plugin()).toMatchObject({ level: "warning", remedy: expect.stringContaining("tui.json") });
    box.write(join(box.home, ".config/opencode/tui.json"), '{ "plugin": ["opencode-multi-model"] }');
    expect((await plugin()).level).toBe("ok");
  });

  test("doctor passes a sound machine, and gives each fault its remedy", async () => {
    await using box = new Sandbox({ version: 2, config: { plugin: ["opencode-multi-model"] } });
    const sound = await box.cli(["doctor"]);
    expect([sound.status, sound.stdout.match(/^ok /gm)?.length]).toEqual([0, 7]);

    box.configure({ plugin: [`file://${ROOT}/plugin/index.ts`] });
    expect((await box.cli(["doctor"])).stdout).toContain("listed in");

    box.configure();
    box.wrap("git", "echo git version 2.30.1; exit");
    box.write(".opencode/multi-model.json", '{ "setpu": "x" }');
    box.write(join(box.env.XDG_DATA_HOME, "file"), "");
    fs.rmSync(join(box.bin, "opencode"));
    const env = { PATH: box.bin, XDG_DATA_HOME: join(box.env.XDG_DATA_HOME, "file") };
    const { status, stdout } = await box.cli(["doctor", "--json"], { env });
    const { checks } = JSON.parse(stdout);
    expect([status, ...checks.map((check) => check.remedy && check.level).sort()]).toEqual([
      1,
      ...Array(5).fill("failed"),
      ...Array(2).fill("warning"),
    ]);
  });
});

describe("JavaScript", () => {
  test.each([[{ sessionName: 1 }], [{ sessionName: "a", models: "a/b" }], [undefined]])("rejects %j", async (args) => {
    await expect(execute(args as any)).rejects.toBeInstanceOf(TypeError);
  });

  test("hears each command before the result, whatever the listener throws", async () => {
    await using box = new Sandbox();
    const heard: unknown[] = [];
    const onCommand = (entry) => {
      heard.push(entry);
      throw new Error("listener");
    };
    const { ok, commands } = await box.launch(3, {}, { onCommand });
    expect([ok, heard]).toEqual([true, commands]);
    expect(commands[0]).toMatchObject({ argv: ["git", "rev-parse", "--is-inside-work-tree"], cwd: box.repo, code: 0 });
  });

  test("runs nothing under a signal that has already fired", async () => {
    await using box = new Sandbox();
    expect(await box.launch(1, {}, { signal: AbortSignal.abort() })).toMatchObject({
      error: { code: "cancelled" },
      commands: [],
    });
  });
});
