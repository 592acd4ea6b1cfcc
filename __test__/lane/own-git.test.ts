// On Linux a lane has a git folder of its own, and only its branch is carried out. A Mac has nothing of the kind.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import type { Sandbox } from "../rig/sandbox.ts";
import { heldRun } from "../rig/state.ts";

const sandboxOf = (box: Sandbox, lane: string) => join(box.data, "run/.run/lanes", lane, "sandbox/run");
const attempt = (box: Sandbox, lane: string, script: string) =>
  box.start([sandboxOf(box, lane), "sh", "-ec", script], { cwd: box.lane(lane) });

async function inLane(box: Sandbox, script: string) {
  const { status, stdout, stderr } = await attempt(box, "alpha", script);
  if (status !== 0) throw new Error(stderr);
  return stdout.trimEnd();
}

/** The user's clone is three commits behind its upstream. */
async function behindUpstream(lanes: number, args = {}) {
  const box = await heldRun(0, { app: "one\n" });
  box.env.GIT_AUTHOR_DATE = box.env.GIT_COMMITTER_DATE = new Date().toISOString();
  box.sh(`git clone -q . ../up; git remote add origin file://${box.root}/up; git fetch -q; git branch -qu origin/main
    git branch mine; git tag v1; cd ../up; git config uploadpack.allowFilter true
    for n in 1 2 3; do echo $n >up; git add up; git commit -qm "Up $n"; done`);
  box.write("draft", "private\n");
  await box.launch(lanes, args);
  await box.call("stop");
  return box;
}

const expectSound = (box: Sandbox) =>
  expect(box.attempt(["sh", "-c", "git gc -q --prune=now && git fsck --no-dangling 2>&1"])).toMatchObject({
    status: 0,
    stdout: "",
  });

describe.if(process.platform === "linux")("a lane's own git folder", () => {
  test.each(["--depth 1", "--filter=blob:none"])("a fetch with %s leaves the user's repository whole", async (how) => {
    await using box = await behindUpstream(1);
    await inLane(box, `git fetch -q ${how} origin main; git stash list`);
    expectSound(box);
    await inLane(
      box,
      `git fetch -q ${how} origin main; git reset -q --hard origin/main; echo x >app; git commit -qam Work`,
    );
    expectSound(box);
    box.git("pull", "-q");
    expect(box.git("log", "--format=%s", "main..opencode/run/alpha")).toBe("Work");
  });

  test("a shallow fetch from an address that is no remote leaves the user's repository whole", async () => {
    await using box = await behindUpstream(1);
    box.git("remote", "remove", "origin");
    await inLane(
      box,
      `git remote remove origin; git fetch -q --depth 1 file://${box.root}/up main; git checkout -q FETCH_HEAD`,
    );
    expectSound(box);
  });

  test("a lane whose history cannot be fetched whole is cleaned", async () => {
    await using box = await behindUpstream(1);
    await inLane(
      box,
      `git fetch -q --depth 1 origin main; mv ${box.root}/up ${box.root}/away; git checkout -q FETCH_HEAD`,
    );
    expect((await box.call("clean")).partial).toBe(false);
    expectSound(box);
  });

  test("the lane notices nothing of the user's gc, even in the middle of a command", async () => {
    await using box = await behindUpstream(1);
    const [waits, done] = ["waits", "done"].map((name) => join(box.home, name));
    const turn = inLane(
      box,
      `git tag -a own -m Own; echo two >app; git commit -qam Work; echo three >app; git stash -q; touch ${waits}
       until [ -e ${done} ]; do sleep 0.1; done; git reset -q --hard; git stash pop -q; git describe; cat app`,
    );
    const pins = () => box.read(".git/worktrees/alpha/logs/refs/worktree/multi-model") ?? "";
    const stash = () => box.read(join(sandboxOf(box, "alpha"), "../git/refs/stash")).trim();
    await box.until(() => box.exists(waits) && pins().includes(stash()));
    await box.until(() => box.git("log", "-1", "--format=%s", "opencode/run/alpha") === "Work");
    box.sh(`git branch -D mine; git gc -q --prune=now; touch ${done}`);
    expect(await turn).toMatch(/^own-1-g\w+\nthree$/);
  });

  test("work on another branch reaches the lane's, and is all there after clean and restore", async () => {
    await using box = await behindUpstream(1);
    await inLane(box, "git switch -q main; echo two >app; git commit -qam First; git switch -qc fix");
    box.sh("git commit -q --allow-empty -m Users");
    await inLane(box, "echo three >app; git commit -qam Second; git tag v2; echo four >app; git stash -q");
    expect(box.git("log", "--format=%s", "main..opencode/run/alpha")).toBe("Second\nFirst");
    expect(box.sh("git branch --format='%(refname:short)'; git tag")).toBe("main\nmine\nopencode/run/alpha\nv1");
    expect((await box.call("diff", { lane: "alpha" })).output).toContain("+three");

    await box.call("clean");
    expectSound(box);
    await box.call("restore");
    const script = "git branch --show-current; git stash pop -q; cat app; git describe --tags";
    expect(await inLane(box, script)).toBe("fix\nfour\nv2");
  });

  test("on a branch of its own from an older commit, only the lane's lines are its work", async () => {
    await using box = await heldRun(0, { app: "one\n" });
    box.commit({ feature: "a\nb\n" });
    await box.launch(1);
    await inLane(box, "git switch -qc fix HEAD~; echo fix >>app; git commit -qam Fix");
    expect((await box.call("status")).run.lanes[0].changes).toEqual({ files: 1, added: 1, removed: 0 });
  });

  test("the lane sees the user's commits, in the checkout and in its own folder, and no rival's", async () => {
    await using box = await behindUpstream(2);
    await inLane(box, "true");
    box.sh(`git commit -q --allow-empty -m Users; git -C ${box.lane("alpha")} commit -q --allow-empty -m Visit`);
    expect(await inLane(box, "git for-each-ref --format='%(refname:short) %(subject)' refs/heads")).toBe(
      "main Users\nmine Change\nopencode/run/alpha Visit",
    );
  });

  test("a commit is carried out although its command is killed", async () => {
    await using box = await behindUpstream(1);
    await attempt(box, "alpha", "git commit -q --allow-empty -m Work; kill -KILL $(ps -o ppid= -p $PPID)");
    await box.until(() => box.git("log", "-1", "--format=%s", "opencode/run/alpha") === "Work");
  });

  test("no ref of the user's gets their uncommitted work, whatever the lane tags", async () => {
    await using box = await behindUpstream(1, { includeChanges: true });
    await inLane(box, "git tag v2; git switch -qc fix; echo two >app; git commit -qam Work");
    expect(box.git("log", "--branches", "--tags", "--glob=refs/*", "--single-worktree", "--", "draft")).toBe("");
    expectSound(box);
    expect((await box.call("status")).run.lanes[0].changes).toEqual({ files: 1, added: 1, removed: 1 });
  });

  const IN_LANES = [
    "echo N >file-N; git add -A; git commit -qm N",
    "echo N >>app; git commit -qam N",
    "echo N >>app; git stash -q",
    "git stash pop -q || git reset -q --hard",
    "git stash clear",
    "git switch -qc branch-N",
    "git switch -q main",
    "git switch -q --detach",
    "git branch -D mine",
    "git tag -f v1",
    "git tag -a tag-N -m N",
    "git commit -q --amend --allow-empty -m N",
    "git reset -q --hard HEAD~",
    "git rebase -q main || git rebase --abort",
    "git fetch -q --prune",
    "git fetch -q --depth 1 origin main",
    "git fetch -q --filter=blob:none origin",
    "git remote rename origin other; git remote rename other origin",
    "git config core.hooksPath hooks-N",
    'echo "exit 0" >"$(git rev-parse --git-common-dir)/hooks/pre-commit"',
    "git gc -q --prune=now",
    "git worktree prune; git pack-refs --all",
  ];
  const IN_CHECKOUT = [
    "echo N >user-N; git add user-N; git commit -qm N",
    "echo N >>app; git stash -q",
    "git stash drop -q",
    "git branch user-N",
    "git branch -D mine",
    "git tag -a user-N -m N",
    "git pull -q --rebase",
    "git config user.note N",
    "git pack-refs --all",
    "git gc -q",
  ];
  const USERS_OWN = `git for-each-ref | grep -v -e refs/heads/opencode/ -e refs/multi-model/; git stash list
    git symbolic-ref HEAD; git status --porcelain; cat .git/config; ls .git/hooks; test ! -e .git/shallow`;

  test.each(process.env.LONG_RUN ? [1, 2, 3, 4, 5, 6, 7, 8] : [1, 2])(
    "after random commands in lanes and the checkout at once, the repository is what the user made it (seed %i)",
    async (seed) => {
      await using box = await behindUpstream(2);
      const alone = join(box.root, "alone");
      box.sh(`cp -R . ${alone}; rm -r ${alone}/.git/worktrees`);
      let state = seed;
      const draw = (commands: string[]) =>
        Array.from({ length: 6 }, () => {
          state = (state * 48271) % 2147483647;
          return commands[state % commands.length].replaceAll("N", `${state}`);
        });
      const inTurn = async (commands: string[], run: (command: string) => Promise<unknown>) => {
        for (const command of commands) await run(command);
      };
      for (let round = 0; round < 4; round++) {
        const users = draw(IN_CHECKOUT);
        await Promise.all([
          ...["alpha", "beta"].map((lane) => inTurn(draw(IN_LANES), (command) => attempt(box, lane, command))),
          ...[box.repo, alone].map((cwd) => inTurn(users, (command) => box.start(["sh", "-c", command], { cwd }))),
        ]);
        // git itself says that this one is unsafe beside a command that is writing.
        expectSound(box);
      }
      expect(box.sh(USERS_OWN)).toBe(box.sh(USERS_OWN, alone));
      const head = await inLane(box, "git log --all --oneline >/dev/null; git rev-parse HEAD");
      expect(box.git("-C", box.lane("alpha"), "rev-parse", "HEAD")).toBe(head);
    },
  );

  test("a daemon that settles outside the lane is ended with its command, unless it listens on the lane's port", async () => {
    await using box = await behindUpstream(1);
    const { port } = (await box.call("status")).run.lanes[0];
    const [own, common] = [port + 1, port + 10];
    const serve = (on: number) => `(cd /; setsid redis-server --port ${on} --save '' >/dev/null 2>&1 </dev/null &)
      until redis-cli -p ${on} ping >/dev/null 2>&1; do sleep 0.05; done`;
    // This server writes its title over its environment unless it is told not to.
    const script = [own, common].map(serve).join("\n").replaceAll("--save", "--set-proc-title no --save");
    const ran = await box.start([sandboxOf(box, "alpha"), "sh", "-c", script], {
      cwd: box.lane("alpha"),
      env: { MULTI_MODEL_PORT: `${port}` },
    });
    expect(ran.stderr).toMatch(/^multi-model: ended the daemon redis-server[^\n]*\n$/);
    const answers = (on: number) => box.attempt(["redis-cli", "-p", `${on}`, "ping"]).status === 0;
    await box.until(() => !answers(common));
    expect(answers(own)).toBe(true);
  });
});
