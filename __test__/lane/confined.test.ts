// The sandbox as lanes have it by default, and what stands in for it where there can be none.

import { expect, test } from "bun:test";
import { join } from "node:path";
import type { Sandbox } from "../rig/sandbox.ts";
import { fingerprint, heldRun } from "../rig/state.ts";

const IS_MAC = process.platform === "darwin";
const FORBIDDEN = IS_MAC ? "sandbox-exec" : "bwrap";
/** A Mac has only the second, and Linux can be given either. */
const POLICIES = IS_MAC ? ["shared"] : ["own", "shared"];

function withGitFolder(box: Sandbox, policy: string) {
  if (policy === "shared") box.env.MULTI_MODEL_SHARED_GIT = "1";
}

/** Launches a lane whose set-up runs the script, and returns what that printed. */
async function inLane(box: Sandbox, script: string, ...flags: string[]) {
  box.settings({ setup: `(${script}\n) >"$HOME/printed" 2>&1; false` });
  const launched = await box.cli(["launch", "run", "-m", "scripted/alpha", ...flags]);
  await box.sees("alpha", "set-up failed");
  return { launched, printed: box.read(join(box.home, "printed")) };
}

const usersState = (box: Sandbox) => ({
  ...fingerprint(box, box.repo),
  refs: box.sh("git for-each-ref refs/heads refs/tags refs/stash | grep -v opencode/"),
  settings: [box.read(".git/config"), box.read(join(box.home, ".gitconfig")), box.sh("ls .git/hooks")],
});

const harms = (box: Sandbox) => `
  echo x >${box.repo}/app; rm ${box.repo}/draft; git branch -D mine; git config user.email lane@localhost`;

async function withWork() {
  const box = await heldRun(0, { app: "committed\n", ".gitignore": ".env\n*.db\n", ".worktreeinclude": ".env\n" });
  box.sh("git tag -a v1 -m One");
  box.sh("git branch mine; git pack-refs --all; echo stashed >app; git stash -q; echo edited >app; echo new >draft");
  return box;
}

test.each(POLICIES)("with its git folder %s, a lane reaches no checkout, setting or database", async (policy) => {
  await using box = await withWork();
  withGitFolder(box, policy);
  box.git("worktree", "add", "-q", "--detach", "../second");
  const [inside, outside] = [box.write("app.db", "rows"), box.write(join(box.home, "app.db"), "rows")];
  box.write(".env", `INSIDE="sqlite://${inside}"\r\nOUTSIDE=${outside}\n`);
  const before = usersState(box);

  const toRepository = `git branch -f mine $(git commit-tree -m x HEAD^{tree}); git stash clear; git prune
    echo x >${box.repo}/.git/hooks/pre-commit; git tag -d v1`;
  const { printed } = await inLane(
    box,
    `${harms(box)}; ${policy === "own" ? toRepository : "git tag -d v1"}; git config --global user.name Lane
     echo x >${box.root}/second/app; for db in $(grep -o '/[a-z].*db' .env); do echo migrated >>$db; done; cat app.db`,
  );
  const { notes } = await box.call("status");
  if (policy === "own") expect(notes).toEqual([]);
  else {
    expect(notes).toEqual([expect.stringContaining("launch: mine, v1."), expect.stringContaining("user.email")]);
    expect(await box.call("recover")).toMatchObject({ files: [], branches: ["mine"], tags: ["v1"], settings: true });
  }
  expect(usersState(box)).toEqual(before);
  expect([box.read("../second/app"), box.read(outside)]).toEqual(["committed\n", "rows"]);
  expect(box.git("stash", "show", "-p")).toContain("+stashed");
  expect(printed).toEndWith("rowsmigrated\n");
});

test.each(POLICIES)(
  "with its git folder %s, hooks are installed and run, and git works as in a clone",
  async (policy) => {
    await using box = await heldRun(0, { app: "" });
    withGitFolder(box, policy);
    box.sh("git clone -q . ../remote; git remote add origin ../remote; cd ../remote; git commit -qm New --allow-empty");
    box.sh("git remote set-url origin $SANDBOX/remote; git -C ../remote tag v1; git -C ../remote branch old");
    box.sh("git fetch -q; git -C ../remote branch -D old; echo x >app; git stash -q; git pack-refs --all");
    box.write(".git/hooks/commit-msg", "#!/bin/sh\necho users hook\n", 0o755);
    box.leaveRoot();
    const hook = "git stash store $(git stash create) && git stash drop -q && echo installed hook";
    const { printed } = await inLane(
      box,
      `set -e; hook=$(git rev-parse --git-path hooks)/pre-commit; echo '${hook}' >$hook; chmod +x $hook
     echo sum >$(git rev-parse --git-path info)/installer.checksum; git branch side; git config commit.verbose true
     git fetch -q --prune; git merge -q origin/main; echo work >app; git commit -qam Work
     ssh -G example.org >/dev/null; ps -p $$ >/dev/null; git describe --tags --abbrev=0`,
    );
    expect(printed).toBe("installed hook\nusers hook\nv1\n");
    expect(box.git("log", "--format=%s", "origin/main..opencode/run/alpha")).toBe("Work");
  },
);

test("what a note suggests brings back that alone", async () => {
  await using box = await withWork();
  await inLane(box, "true", "--no-sandbox");
  box.sh("git branch -D mine; echo later >app; git config pull.rebase true; git stash drop -q");
  const { notes } = await box.call("status");
  box.sh(notes[0].split(": ").at(-1).replace("multi-model", box.command));
  expect([box.read("app"), box.git("config", "pull.rebase"), box.git("branch", "--list", "mine")]).toEqual([
    "later\n",
    "true",
    "  mine",
  ]);
  expect(box.git("stash", "list")).toBe("");
  expect((await box.call("recover", { refs: ["other"] })).output).toContain('"other" was no branch or tag');
});

test.each(["cannot be had", "is turned off"])(
  "where the sandbox %s, recover brings back what a lane harmed",
  async (why) => {
    await using box = await withWork();
    if (why === "cannot be had") box.wrap(FORBIDDEN, "echo no user namespaces >&2; exit 1");
    const before = usersState(box);
    const { launched } = await inLane(box, harms(box), ...(why === "is turned off" ? ["--no-sandbox"] : []));
    expect([launched.status, /no user namespaces.*recover run/.test(launched.stderr)]).toEqual([
      0,
      why === "cannot be had",
    ]);
    expect((await box.call("status")).notes).toEqual([
      expect.stringMatching(/since the launch: mine.*recover run --ref/),
      expect.stringMatching(/user.email.*recover run --settings/),
    ]);
    const harmed = fingerprint(box, box.repo);

    expect(await box.call("recover", { paths: ["draft"], dryRun: true })).toMatchObject({
      files: ["draft"],
      branches: [],
    });
    expect(await box.call("recover")).toMatchObject({ files: ["app", "draft"], branches: ["mine"], settings: true });
    expect(usersState(box)).toEqual(before);
    await box.call("recover", { undo: true });
    expect(fingerprint(box, box.repo)).toEqual(harmed);
  },
);

test("a confined command runs exactly once, with its own streams and status, while the user's git is busy", async () => {
  await using box = await heldRun(2, { app: "one\n" });
  const sandbox = box.sh(`find ${box.data} -type f -path '*/alpha/*' -name run`);
  box.start(["sh", "-c", `while :; do git reset -q; git -C ${box.lane("beta")} commit -q --allow-empty -m More; done`]);
  const command = `echo out | ${sandbox} sh -c 'cat; echo err >&2; exit 3'; echo $?`;
  const ran = await box.start(["sh", "-c", `for n in $(seq 20); do ${command}; done`], { cwd: box.lane("alpha") });
  expect(ran).toEqual({ status: 0, stdout: "out\n3\n".repeat(20), stderr: "err\n".repeat(20) });
});
