// A launch on real git, in the repositories and races that mislead a naive one.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { isAlive, Sandbox } from "../rig/sandbox.ts";
import { watchStarts } from "../rig/starts.ts";

const afterCheckout = (box: Sandbox, script: string) =>
  box.write(".git/hooks/post-checkout", `#!/bin/sh\n${script}\n`, 0o755);
/** Keeps lanes in set-up, where a test has no use for their agents. */
const HELD = { setup: "sleep 600" };

test.each([
  ["inside .git", "", ".git", "not in the work tree"],
  ["in a bare repository", "git clone -q --bare . ../bare", "../bare", "not in the work tree"],
  ["outside any repository", "", "..", "not in the work tree"],
  ["with no commits", "git checkout -q --orphan new; git branch -qD main", ".", "has no commits"],
  ["beside a branch called opencode", "git branch opencode", ".", "while the branch opencode exists"],
  ["beside a branch called opencode/run", "git branch opencode/run", ".", "while the branch opencode/run exists"],
  [
    "when a filter fails",
    "git config filter.f.smudge false; git config filter.f.required true; mkdir -p .git/info; echo '* filter=f' >.git/info/attributes",
    ".",
    "filter f failed",
  ],
  [
    "when the path is registered but missing",
    'd=$XDG_DATA_HOME/opencode/multi-model/run; git worktree add -q --detach "$d/alpha"; rm -r "$d"',
    ".",
    "already registered",
  ],
])("a launch %s says why it cannot go on, and leaves nothing", async (_, arrange, folder, message) => {
  await using box = new Sandbox();
  box.sh(arrange);
  const { ok, output } = await box.launch(2, {}, { cwd: join(box.repo, folder) });
  expect(output).toContain(message);
  expect([ok, box.leftovers()]).toEqual([false, []]);
});

test("a folder and a branch that are not the run's survive it", async () => {
  await using box = new Sandbox();
  box.settings(HELD);
  box.write(box.lane("beta", "mine"), "work");
  box.git("branch", "opencode/run/gamma");
  const { run } = await box.launch(3);
  expect(run.lanes.map((lane) => lane.error?.code)).toEqual([undefined, "path-exists", "branch-exists"]);
  expect(box.read(box.lane("beta", "mine"))).toBe("work");
  expect(box.git("branch", "--list", "opencode/run/gamma")).not.toBe("");
});

test("a branch that somebody makes between the check and the add survives the undo", async () => {
  await using box = new Sandbox();
  const theirs = box.git("commit-tree", "HEAD^{tree}", "-m", "Theirs");
  box.wrap("git", `[ "$1 $2" = "worktree add" ] && "$REAL" branch opencode/run/alpha ${theirs}`);
  expect((await box.launch()).error.code).toBe("branch-exists");
  expect(box.git("rev-parse", "opencode/run/alpha")).toBe(theirs);
});

test("every lane starts from one commit though HEAD moves, and from a subfolder", async () => {
  await using box = new Sandbox({ files: { "src/a": "a" } });
  box.settings(HELD);
  const base = box.git("rev-parse", "HEAD");
  afterCheckout(box, `unset GIT_DIR GIT_WORK_TREE; git -C '${box.repo}' commit -q --allow-empty -m Moved; exit 0`);
  const { run } = await box.launch(3, {}, { cwd: join(box.repo, "src") });
  expect(box.git("rev-parse", "HEAD")).not.toBe(base);
  expect(run).toMatchObject({ base, repository: box.repo });
  expect(run.lanes.map((lane) => box.git("rev-parse", lane.branch))).toEqual([base, base, base]);
});

test("of launches that race for one name, one wins and keeps all it made", async () => {
  await using box = new Sandbox();
  box.settings(HELD);
  const results = await Promise.all([1, 2, 3, 4].map(() => box.launch(2)));
  expect(results.map((result) => result.error?.code).sort()).toEqual([...Array(3).fill("session-exists"), undefined]);
  expect(box.panes()).toEqual(["run/alpha", "run/beta"]);
  expect(box.git("-C", box.lane("beta"), "branch", "--show-current")).toBe("opencode/run/beta");
});

test("many lanes of several runs register at once, each with ports of its own", async () => {
  await using box = new Sandbox();
  box.settings(HELD);
  box.git("config", "branch.autoSetupMerge", "always");
  box.terminal();
  const results = await Promise.all(
    ["a", "b", "c", "d"].map((sessionName) => box.launch(2, { sessionName, samples: 3 })),
  );
  const lanes = results.flatMap((result) => result.run.lanes);
  expect(lanes.map((lane) => lane.error)).toEqual(Array(24).fill(null));
  expect(new Set(lanes.map((lane) => Math.floor(lane.port / 10))).size).toBe(24);
  expect(box.panes().slice(0, 6)).toEqual(
    ["alpha", "alpha-2", "alpha-3", "beta", "beta-2", "beta-3"].map((name) => `a/${name}`),
  );
});

test("an add that is killed is undone, though it leaves its worktree locked", async () => {
  await using box = new Sandbox();
  box.write(".git/info/attributes", "* filter=f\n");
  box.git("config", "filter.f.smudge", "kill -9 0");
  expect((await box.launch()).ok).toBe(false);
  expect(box.leftovers()).toEqual([]);
});

test("a hook that fails in a new worktree is a warning", async () => {
  await using box = new Sandbox();
  box.settings(HELD);
  afterCheckout(box, "echo hook says no >&2; exit 1");
  expect(await box.launch()).toMatchObject({
    ok: true,
    partial: false,
    output: expect.stringContaining("hook says no"),
  });
});

test("a hook's background job neither holds up the launch nor is ended by it", async () => {
  await using box = new Sandbox();
  afterCheckout(box, `sleep 600 & echo $! >'${box.root}/job'`);
  expect((await box.launch()).ok).toBe(true);
  expect(isAlive(Number(box.read("../job")))).toBe(true);
});

test("inherited git variables reach neither the launch nor the lane", async () => {
  await using box = new Sandbox();
  const starts = watchStarts(box);
  box.sh("echo staged >README.md; git add README.md");
  await box.launch(1, {}, { env: { GIT_DIR: join(box.repo, ".git"), GIT_INDEX_FILE: join(box.repo, ".git/index") } });
  expect(box.git("status", "--porcelain")).toBe("M  README.md");
  expect(Object.keys((await starts(1))[0].env).join()).not.toMatch(/GIT_DIR|GIT_INDEX_FILE/);
});

test("LFS files and a sparse checkout come out as from a plain worktree add", async () => {
  await using box = new Sandbox();
  box.settings(HELD);
  box.sh("git lfs install; git lfs track '*.bin'");
  box.commit({ "in/large.bin": "content", "out/file": "x" });
  box.git("sparse-checkout", "set", "in");
  await box.launch(2);
  expect(box.git("show", "HEAD:in/large.bin")).toContain("oid sha256");
  for (const lane of ["alpha", "beta"]) {
    expect([box.read(box.lane(lane, "in/large.bin")), box.exists(box.lane(lane, "out"))]).toEqual(["content", false]);
  }
});

test.each([
  ["alpha", []],
  ["beta", ["run/alpha"]],
])("cancelling during %s undoes that lane and keeps the earlier ones", async (name, panes) => {
  await using box = new Sandbox();
  box.settings(HELD);
  afterCheckout(box, `case $PWD in */${name}) echo $$ >'${box.root}/hook'; exec sleep 600;; esac`);
  const controller = new AbortController();
  const launch = box.launch(2, {}, { signal: controller.signal });
  const hook = Number(await box.until(() => box.read("../hook")));
  const record = JSON.parse(fs.readFileSync(join(box.data, "run/.run/run.json"), "utf8"));
  expect(record).toMatchObject({ version: 3, cwd: box.repo });
  expect(record.lanes.find((lane) => lane.name === name).stage).toBe("creating");

  controller.abort();
  expect((await launch).error.code).toBe("cancelled");
  expect(box.panes()).toEqual(panes);
  expect(box.leftovers().join()).not.toContain(name);
  await box.until(() => !isAlive(hook));
});

test("an untracked file that git is set to hide is still said to be left behind", async () => {
  await using box = new Sandbox();
  box.git("config", "status.showUntrackedFiles", "no");
  box.write("new", "");
  box.settings({ setup: "sleep 600" });
  expect((await box.launch()).output).toContain("left behind");
});
