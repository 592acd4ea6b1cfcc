// Which run a command means, among several repositories, and after a repository has moved.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../rig/sandbox.ts";
import { editedRun, heldRun } from "../rig/state.ts";

const RUN = { run: "run" };

/** Launches, picks and cleans "run", and returns its id. */
async function finishRun(box: Sandbox, cwd: string, file: string) {
  const { run } = await box.launch(1, {}, { cwd });
  box.write(box.lane("alpha", file), "");
  await box.call("pick", { lane: "alpha" }, { cwd });
  await box.call("clean", {}, { cwd });
  return run.id;
}

test("a name means this repository's run first, and an id reaches any run", async () => {
  await using box = await heldRun(0);
  box.sh("git clone -q . ../other");
  const other = join(box.root, "other");
  const ids = [await finishRun(box, box.repo, "old"), await finishRun(box, box.repo, "new")];
  ids.push(await finishRun(box, other, "theirs"));
  const files = () => ["old", "new", "../other/theirs"].filter(box.exists);

  const listed = await box.call("list");
  expect(listed.cleaned.map((run) => [run.id, run.repository])).toEqual([
    [ids[0], box.repo],
    [ids[1], box.repo],
    [ids[2], other],
  ]);
  for (const id of ids) expect(listed.output).toContain(id);
  expect((await box.call("undo", RUN, { cwd: box.root })).error.code).toBe("ambiguous-run");
  expect([(await box.call("undo", RUN)).notices, files()]).toEqual([undefined, ["old", "../other/theirs"]]);
  expect([(await box.call("undo", { run: ids[0] })).files, files()]).toEqual([["old"], ["../other/theirs"]]);

  await box.call("restore", RUN);
  expect(box.exists(box.lane("alpha", "new"))).toBe(true);
  for (const refused of [await box.launch(1, {}, { cwd: other }), await box.call("restore", RUN, { cwd: other })]) {
    expect(refused.error).toMatchObject({ code: "run-exists", message: expect.stringContaining(box.repo) });
    expect(refused.output).not.toContain("clean");
  }
  expect(await box.cli(["path", ids[1], "alpha"], { cwd: other })).toMatchObject({
    stdout: `${box.lane("alpha")}\n`,
    stderr: expect.stringContaining(`the repository ${box.repo}.`),
  });
  expect((await box.call("prune", { olderThan: 0, all: true })).output).toContain(`run, of ${other}`);
});

test("the run may be left out where there is only one", async () => {
  await using box = await editedRun({ code: "" }, [{ code: "1\n" }, { code: "2\n" }]);
  const said = async (...args: string[]) => Object.values(await box.cli(args)).join("");
  expect(await said("status")).toMatch(/^0.*alpha.*beta/s);
  expect(await said("diff", "alpha", "beta")).toContain("-1\n+2");
  expect(await said("diff", "run", "beta")).toContain("@@\n+2");
  expect(await said("pick")).toMatch(/^1.*The lanes are alpha, beta/);
  expect(await said("pick", "beta")).toStartWith("0Picked beta");

  box.settings({ setup: "sleep 600" });
  await box.launch(1, { sessionName: "second" });
  expect(await said("undo")).toMatch(/^1.*More than one run.* run .* second /s);
  expect((await box.call("undo", {}, { cwd: box.lane("alpha") })).files).toEqual(["code"]);
});

test.each([
  ["and repaired", "git worktree repair"],
  ["and not repaired", ""],
  ["with another made in its place", "git init -q ../repo"],
])("a repository that is moved %s keeps its runs, live and cleaned", async (_, afterwards) => {
  await using box = await editedRun({ code: "" }, [{ code: "fixed" }]);
  const move = (from: string, to: string) => {
    fs.renameSync(join(box.root, from), join(box.root, to));
    box.sh(afterwards, join(box.root, to));
    return { cwd: join(box.root, to) };
  };
  const moved = move("repo", "moved");
  await box.call("pick", { ...RUN, lane: "alpha" }, moved);
  expect(await box.call("clean", RUN, moved)).toMatchObject({ ok: true, partial: false });
  expect([box.read("../moved/code"), box.sh("git branch --list 'opencode/*'", moved.cwd)]).toEqual(["fixed", ""]);

  const again = move("moved", "again");
  expect([(await box.call("undo", RUN, again)).ok, box.read("../again/code")]).toEqual([true, ""]);
  await box.call("restore", RUN, again);
  expect(box.read(box.lane("alpha", "code"))).toBe("fixed");
  fs.mkdirSync(box.repo, { recursive: true });
});

test("the run cleaned last is restored, though the clock was set back", async () => {
  await using box = await heldRun(0);
  await finishRun(box, box.repo, "old");
  box.sh(`mv run.* run.${Date.now() + 1e9}`, join(box.data, ".archive"));
  await finishRun(box, box.repo, "new");
  await box.call("restore", RUN);
  expect(box.exists(box.lane("alpha", "new"))).toBe(true);
});

test("windows that the user adds never keep a later clean from finishing", async () => {
  await using box = await heldRun(1);
  for (const _ of [1, 2]) {
    box.tmux("new-window", "-t", "=run:", "-n", "mine");
    expect((await box.call("clean", RUN)).ok).toBe(true);
    await box.call("restore", RUN);
    await box.call("resume", RUN);
  }
});

test.each([
  ["resume", "tmux", "new-session*"],
  ["diff alpha", "git", "write-tree*"],
  ["compare --check true", "git", "worktree?add*"],
])("after `%s` is killed at %s %s, clean leaves nothing", async (line, program, words) => {
  await using box = await editedRun({ code: "" }, [{ code: "1" }]);
  box.terminal();
  box.tmux("kill-session", "-t", "=run:");
  box.wrap(program, `case "$*" in ${words}) "$REAL" "$@"; kill -9 $PPID; exit;; esac`);
  expect((await box.cli(line.split(" "))).status).toBe(137);
  await box.until(() => !box.processes().some(({ command }) => /\bgit /.test(command)));
  fs.rmSync(join(box.bin, program));
  await box.call("clean", RUN);
  const temporary = fs.readdirSync(box.env.TMPDIR).filter((name) => name.startsWith("multi-model"));
  expect([box.leftovers(), box.panes(), temporary, box.exists(".git/worktrees")]).toEqual([
    [],
    ["user/user"],
    [],
    false,
  ]);
});

test("a comparison that begins during a clean is told that the run is cleaned", async () => {
  await using box = await editedRun({ code: "" }, [{ code: "1" }]);
  box.wrap("git", 'case $1 in write-tree) : >"$HOME/held"; until [ -e "$HOME/go" ]; do sleep 0.05; done;; esac');
  const cleaning = box.call("clean", RUN);
  await box.until(() => box.exists(join(box.home, "held")));
  expect((await box.call("compare", { check: "true" })).error.code).toBe("cleaned");
  box.write(join(box.home, "go"), "");
  expect((await cleaning).ok).toBe(true);
});
