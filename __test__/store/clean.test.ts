// clean, restore and prune, on lanes in every state and after every kind of damage.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { fingerprint, heldRun, reach } from "../rig/state.ts";

const RUN = { run: "run" };
const FILES = { a: "a\n", b: "b\n", "in/c": "c\n", "out/d": "d\n", ".gitignore": "*.log\n" };
const DIVERGE =
  "git checkout -qb side; echo side >a; git commit -qam Side; git checkout -q -; echo lane >a; git commit -qam Lane";

function collectGarbage(box) {
  box.git("reflog", "expire", "--expire=now", "--all");
  box.git("gc", "-q", "--prune=now");
}

test.each([
  [
    "commits and every kind of uncommitted file",
    "echo 1 >a; git commit -qam One; echo 2 >a; git add a; echo 3 >a; rm b; printf '\\0' >bin; chmod +x bin; ln -s a link; echo f >f.log; git add -f f.log",
    "",
  ],
  ["a detached HEAD", "git checkout -q --detach; echo 1 >a; git commit -qam Detached", ""],
  [
    "another branch",
    "echo 1 >a; git commit -qam Own; git checkout -qb other HEAD~1; echo 2 >b; git commit -qam Other; echo 3 >b",
    "git rev-parse opencode/run/alpha^",
  ],
  [
    "a merge in conflict",
    `${DIVERGE}; git merge -q side || true; git branch -qD side`,
    "git commit -qam Merged; git rev-parse HEAD^2",
  ],
  [
    "a rebase in conflict",
    `${DIVERGE}; git rebase -q side || true; git branch -qD side`,
    "git add a; GIT_EDITOR=true git rebase --continue",
  ],
  [
    "a cherry-pick in conflict",
    `${DIVERGE}; git cherry-pick side || true; git branch -qD side`,
    "git add a; GIT_EDITOR=true git cherry-pick --continue",
  ],
  ...["merge", "rebase"].map((verb) => [
    `the edits that a ${verb} has stashed`,
    `${DIVERGE}; echo mine >b; git ${verb} -q --autostash side || true`,
    `git ${verb} --abort; grep mine b`,
  ]),
  [
    "files that a hook writes in every new worktree",
    `hook=$(git rev-parse --git-path hooks)/post-checkout; echo 'echo hook | tee made >a' >$hook; chmod +x $hook; echo 1 | tee made >a`,
    "",
  ],
  ["a sparse checkout", "git sparse-checkout set in; echo 1 >in/c; echo new >in/new", ""],
])("%s come back after clean and gc", async (_, work, afterwards) => {
  await using box = await heldRun(1, FILES);
  box.sh(work, box.lane("alpha"));
  const before = fingerprint(box, box.lane("alpha"));
  const cleaned = await box.call("clean", RUN);
  expect([cleaned.output, box.leftovers()]).toEqual([expect.stringContaining("brings the lanes back"), []]);
  collectGarbage(box);

  expect(await box.call("restore", RUN)).toMatchObject({ ok: true, partial: false });
  expect(fingerprint(box, box.lane("alpha"))).toEqual(before);
  box.sh(`${afterwards}\ngit fsck --no-dangling`, box.lane("alpha"));
});

test("edits that git was told to overlook, and commits that were reset away, are kept too", async () => {
  await using box = await heldRun(1, FILES);
  const dropped = box.sh(
    "git commit -q --allow-empty -m Dropped; git rev-parse HEAD; git reset -q HEAD~1",
    box.lane("alpha"),
  );
  box.sh(
    "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo 1 >a; echo 2 >b",
    box.lane("alpha"),
  );
  await box.call("clean", RUN);
  collectGarbage(box);
  await box.call("restore", RUN);
  expect(["a", "b"].map((file) => box.read(box.lane("alpha", file)))).toEqual(["1\n", "2\n"]);
  expect(box.git("cat-file", "-t", dropped)).toBe("commit");
});

test("repositories inside a lane, and work in its submodules, come back after clean and gc", async () => {
  await using box = await heldRun(0);
  box.sh(
    "git config --global protocol.file.allow always; git clone -q . ../library; git submodule -q add $SANDBOX/library; mkdir in; : >in/c; git add in; git commit -qm Add",
  );
  await box.launch(6);
  box.sh("git init -q nested", box.lane("alpha"));
  box.sh("echo edit >library/README.md", box.lane("beta"));
  box.sh("cd library; git commit -q --allow-empty -m Mine; cd ..; git commit -qam Bump", box.lane("gamma"));
  box.sh("git clone -q library inner; git add inner 2>/dev/null", box.lane("delta"));
  box.sh("git submodule -q deinit library", box.lane("epsilon"));
  box.sh(
    "git init -q in; git -C library commit -q --allow-empty -m Mine; git submodule -q deinit -f library",
    box.lane("zeta"),
  );

  expect(await box.call("clean", RUN)).toMatchObject({ ok: true, partial: false });
  collectGarbage(box);
  await box.call("restore", RUN);
  const subject = "git -C library log -1 --format=%s";
  expect([
    box.exists(box.lane("alpha", "nested/.git/HEAD")),
    box.read(box.lane("beta", "library/README.md")),
    box.sh(subject, box.lane("gamma")),
    box.sh("git -C inner show HEAD:README.md", box.lane("delta")),
    box.read(box.lane("epsilon", "library/README.md")),
    box.sh(
      "git --git-dir=$(git rev-parse --git-path modules/library) --work-tree=. log -g --format=%s",
      box.lane("zeta"),
    ),
  ]).toEqual([true, "edit\n", "Mine", "sample", "sample\n", expect.stringContaining("Mine")]);
});

test.each([
  ["a worktree is deleted", 'rm -r "$LANE"', "failed", "committed\n"],
  [
    "a branch is deleted",
    'git -C "$LANE" checkout -q --detach; git branch -qD opencode/run/alpha',
    "starting",
    "edited\n",
  ],
  [
    "a worktree and its branch are removed",
    'git worktree remove -f "$LANE"; git branch -qD opencode/run/alpha',
    "failed",
    undefined,
  ],
  ["a window is closed", "tmux kill-window -t =run:alpha", "stopped", "edited\n"],
  [
    "a window and the session are renamed",
    "tmux rename-window -t =run:alpha x; tmux rename-session -t =run: y",
    "starting",
    "edited\n",
  ],
  ["the worktree's link to git is deleted", 'rm "$LANE/.git"', "starting", "edited\n"],
  [
    "the repository is made anew",
    "rm -rf .git; git init -q; git commit -q --allow-empty -m New",
    "starting",
    "edited\n",
  ],
])("after %s, status is true, clean finishes and the name is free", async (_, damage, state, restored) => {
  await using box = await heldRun(2, FILES);
  box.sh("echo committed >a; git commit -qam Work; echo edited >a", box.lane("alpha"));
  box.sh(`LANE='${box.lane("alpha")}'; ${damage}`);
  await reach(box, state, "starting");
  expect(await box.call("clean", RUN)).toMatchObject({ ok: true, partial: false });
  expect([box.leftovers(), box.panes()]).toEqual([[], []]);
  expect((await box.call("restore", RUN)).ok).toBe(true);
  expect(box.read(box.lane("alpha", "a"))).toBe(restored as string);
  await box.call("clean", RUN);
  expect((await box.launch(2)).output).toStartWith("Launched 2 lanes");
});

test("with the repository deleted, clean keeps the lanes' folders whole", async () => {
  await using box = await heldRun(1);
  box.write(box.lane("alpha", "work"), "mine");
  await box.call("stop", RUN);
  fs.rmSync(box.repo, { recursive: true });
  fs.mkdirSync(`${box.repo}/.git/refs`, { recursive: true });
  const elsewhere = { cwd: box.root };
  expect((await box.call("status", RUN, elsewhere)).run.lanes[0].changes).toBeNull();
  expect((await box.call("clean", RUN, elsewhere)).output).toContain("kept whole");
  await box.call("restore", RUN, elsewhere);
  expect(box.read(box.lane("alpha", "work"))).toBe("mine");
});

test("resume makes a deleted worktree again from its branch, and tries a lane that never started", async () => {
  await using box = await heldRun(0, FILES);
  box.git("branch", "opencode/run/beta");
  await box.launch(2);
  box.sh('echo committed >a; git commit -qam Work; rm -r "$PWD"', box.lane("alpha"));
  box.git("branch", "-D", "opencode/run/beta");
  expect((await box.call("resume", RUN)).partial).toBe(false);
  await reach(box, "starting", "starting");
  expect(["alpha", "beta"].map((lane) => box.read(box.lane(lane, "a")))).toEqual(["committed\n", "a\n"]);
});

test("resume brings back the commits of a detached HEAD whose folder was deleted", async () => {
  await using box = await heldRun(1, FILES);
  box.sh('git checkout -q --detach; echo committed >a; git commit -qam Work; rm -r "$PWD"', box.lane("alpha"));
  await box.call("resume", RUN);
  expect(box.read(box.lane("alpha", "a"))).toBe("committed\n");
});

test("a branch that the user has checked out stays, and its lane comes back detached", async () => {
  await using box = await heldRun(1, FILES);
  box.sh("git checkout -q --detach; echo edited >a", box.lane("alpha"));
  box.sh("git checkout -q opencode/run/alpha; git commit -q --allow-empty -m Mine");
  expect((await box.call("clean", RUN)).output).toContain("stays");
  expect(await box.call("restore", RUN)).toMatchObject({ ok: true, partial: false });
  expect([box.read(box.lane("alpha", "a")), box.git("log", "-1", "--format=%s")]).toEqual(["edited\n", "Mine"]);
});

test("a program started by hand in a lane's window ends before the snapshot, and a split that the user made stays", async () => {
  await using box = await heldRun(2);
  await box.call("stop", RUN);
  const split = box.tmux("split-window", "-PF", "#{pane_id}", "-t", box.pane("beta"));
  box.tmux("kill-pane", "-t", "=run:beta.0");
  box.type("alpha", "sleep 602");
  await box.until(() => box.panes("#{pane_current_command}").includes("sleep"));
  box.wrap("git", 'case $1 in write-tree) tmux list-panes -aF "#{window_name}" >>"$SANDBOX/open";; esac');
  await box.call("clean", RUN);
  expect([box.read("../open")?.includes("alpha"), box.panes("#{pane_id}")]).toEqual([false, [split]]);
});

test("clean touches nothing that the run did not make", async () => {
  await using box = await heldRun(1);
  box.terminal("run-2");
  box.tmux("new-window", "-t", "=run:", "-n", "mine");
  box.sh("git branch opencode/run/mine; git worktree add -q --detach ../other; rm -r ../other");
  expect((await box.call("clean", RUN)).output).toContain("windows that you added");
  expect(
    box
      .panes()
      .map((pane) => pane.replace(/-\w{4}\//, "-ID/"))
      .sort(),
  ).toEqual(["run-2/run-2", "run-ID/mine"]);
  expect(box.leftovers()).toEqual(["refs/heads/opencode/run/mine", expect.stringContaining("other")]);

  await box.launch(1);
  box.tmux("kill-session", "-t", "=run:");
  box.tmux("new-session", "-d", "-s", "run", "-n", "alpha");
  expect((await box.call("resume", RUN)).error.code).toBe("session-exists");
  await box.call("clean", RUN);
  expect(box.panes()).toContain("run/alpha");
});

test("restore takes the newest run of a name, never while it is in use, and only prune discards", async () => {
  await using box = await heldRun(1);
  box.write(box.lane("alpha", "which"), "first");
  await box.call("clean", RUN);
  await box.launch(1);
  box.write(box.lane("alpha", "which"), "second");
  expect((await box.call("restore", RUN)).error.code).toBe("run-exists");
  const both = await Promise.all([box.call("clean", RUN), box.call("clean", RUN)]);
  expect(both.map((result) => result.error?.code).sort()).toEqual(["cleaned", undefined]);

  await box.call("restore", RUN);
  expect(box.read(box.lane("alpha", "which"))).toBe("second");
  const refs = () => box.git("for-each-ref", "refs/multi-model").split("\n").filter(Boolean).length;
  expect([(await box.call("prune", { olderThan: 1 })).pruned, refs()]).toEqual([[], 2]);
  expect([(await box.call("prune", { olderThan: 0 })).pruned.length, refs()]).toEqual([1, 1]);
  await box.call("clean", RUN);
  await box.cli(["prune", "--older-than", "0"]);
  expect([(await box.call("restore", RUN)).error.code, refs()]).toEqual(["unknown-run", 0]);
});

test("a damaged record hides no other run, and a newer one is refused unchanged", async () => {
  await using box = await heldRun(1);
  box.write(join(box.data, "broken/.run/run.json"), "{");
  const newer = box.write(join(box.data, "newer/.run/run.json"), '{ "version": 99 }');
  const { runs, unreadable } = await box.call("list");
  expect([runs.map((run) => run.name), unreadable.map((problem) => problem.code)]).toEqual([
    ["run"],
    ["damaged-record", "newer-record"],
  ]);
  expect([(await box.call("clean", { run: "newer" })).error.code, box.read(newer)]).toEqual([
    "newer-record",
    '{ "version": 99 }',
  ]);
});
