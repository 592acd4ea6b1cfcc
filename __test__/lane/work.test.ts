// A lane's work is what its agent did, in every verb.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../rig/sandbox.ts";
import { editedRun, heldRun } from "../rig/state.ts";

const LANE = { lane: "alpha" };

/** The changes of the one lane, by each verb that tells them. */
async function seen(box: Sandbox) {
  const { files, added, removed } = (await box.call("compare")).lanes[0];
  return {
    status: (await box.call("status")).run.lanes[0].changes,
    compare: { files, added, removed },
    diff: (await box.call("diff", LANE)).diff.match(/^[+-]\w.*/gm),
    pick: (await box.call("pick", { ...LANE, dryRun: true })).files,
  };
}
const ONE_LINE = { files: 1, added: 1, removed: 0 };
const ONLY_THE_FIX = { status: ONE_LINE, compare: ONE_LINE, diff: ["+fix"], pick: ["app"] };
const FIX = "echo fix >>app; git commit -qam Fix";

test.each([
  ["a rebase", `${FIX}; git rebase -q main`],
  ["a merge", `${FIX}; git merge -q --no-edit main`],
  ["a merge under way", `${FIX}; git merge -q --no-commit main`],
  ["a fast-forward", "git merge -q main; echo fix >>app"],
  ["a branch of its own from an older commit", `git checkout -qb fix main~2; ${FIX}`],
  ["a merge of a branch that the base is not on", `${FIX}; git merge -q --no-edit side`],
  ["an amended base", "echo fix >>app; git commit -qa --amend --no-edit"],
  ["commits that the user has a branch of too", `${FIX}; git branch copy`],
])("after %s, only the lane's own lines count", async (_, history) => {
  await using box = await heldRun(0, { app: "one\n" });
  box.sh("git checkout -qb side; echo side >side; git add .; git commit -qm Side; git checkout -q main");
  box.commit({ feature: "a\nb\nc\n" });
  await box.launch(1);
  box.commit({ newer: "line\n".repeat(50) });
  box.sh(history, box.lane("alpha"));
  box.sh("rm newer");
  expect(await seen(box)).toEqual(ONLY_THE_FIX);
  for (const verb of ["clean", "restore"]) await box.call(verb);
  expect(await seen(box)).toEqual(ONLY_THE_FIX);
});

test("what was copied or set up is never work, whatever the lane ignores or commits", async () => {
  await using box = await heldRun(0, { app: "one\n", lock: "1\n", ".worktreeinclude": ".env\n" });
  box.write(".git/info/exclude", ".env\n");
  box.write(".env", "KEY=secret\n");
  box.settings({ setup: "echo made >made; echo 2 >lock; false" });
  await box.launch(1);
  await box.sees("alpha", "set-up failed");
  box.sh("echo fix >>app; echo MORE=1 >>.env; git add -f .; git commit -qm Everything", box.lane("alpha"));
  // No agent is as quick as this test, whose edit may fall in the same tick of the clock as set-up's end.
  fs.utimesSync(box.lane("alpha", ".env"), new Date(), new Date(Date.now() + 1000));
  expect(await seen(box)).toEqual(ONLY_THE_FIX);

  await box.call("compare", { html: "../page.html" });
  expect(box.read("../page.html")).not.toContain("secret");
  const { notes } = await box.call("pick", { ...LANE, branch: "won" });
  expect(notes).toEqual([expect.stringContaining("though it edited them: .env")]);
  expect(box.git("log", "--format=", "--name-only", "main..won")).toBe("app");
});

test("source that only the lane ignores is named by pick, and kept by clean with an edited copy", async () => {
  await using box = await heldRun(0, { ".gitignore": ".env\n*.log\n", ".worktreeinclude": ".env\n" });
  box.write(".env", "KEY=secret\n");
  await box.launch(1);
  const edits = { ".gitignore": "lib/\n*.log\n", "src/lib/new.js": "new", ".env": "KEY=secret 2", "run.log": "" };
  for (const [name, text] of Object.entries(edits)) box.write(box.lane("alpha", name), text);
  expect((await box.call("pick", LANE)).output).toContain("hides them and yours does not: src/lib/.");
  await box.call("undo");

  await box.call("clean");
  expect(box.git("log", "--all", "-p")).not.toContain("secret");
  await box.call("restore");
  expect(["src/lib/new.js", ".env"].map((name) => box.read(box.lane("alpha", name)))).toEqual(["new", "KEY=secret 2"]);
});

test("looking at a lane stores nothing in the repository", async () => {
  await using box = await editedRun({ app: "one\n" }, [{ app: "two\n", new: "file\n" }]);
  const before = box.git("count-objects");
  expect((await box.call("diff", LANE)).diff).toContain("+two");
  await box.call("status");
  expect(box.git("count-objects")).toBe(before);
});

test("a lane that is written to during clean stays, whole", async () => {
  await using box = await editedRun({ app: "one\n" }, [{}]);
  const writer = box.start(["sh", "-c", "n=0; while n=$((n+1)); echo >$n; do echo $n; sleep 0.02; done"], {
    cwd: box.lane("alpha"),
  });
  await box.until(() => box.exists(box.lane("alpha", "1")));
  expect((await box.call("clean")).lanes[0].error.message).toContain("is still writing");
  writer.child.kill();
  const written = (await writer).stdout.trim().split("\n");
  for (const verb of ["clean", "restore"]) await box.call(verb);
  expect(written.filter((name) => !box.exists(box.lane("alpha", name)))).toEqual([]);
});

test("a folder that cannot be read comes back too", async () => {
  await using box = await editedRun({ app: "one\n" }, [{ "private/notes": "work" }]);
  box.sh("chmod 000 private", box.lane("alpha"));
  // root reads everything, so its git gives that power up.
  if (process.getuid?.() === 0)
    box.wrap("git", 'exec setpriv --bounding-set=-dac_override,-dac_read_search "$REAL" "$@"');
  for (const verb of ["clean", "restore"]) expect(await box.call(verb)).toMatchObject({ ok: true, partial: false });
  box.sh("chmod 700 private", box.lane("alpha"));
  expect(box.read(box.lane("alpha", "private/notes"))).toBe("work");
});

test("a large file's edit comes back after git lfs prune", async () => {
  await using box = await heldRun(0);
  box.sh("git lfs install; git lfs track '*.bin'; git init -q --bare ../remote; git remote add origin ../remote");
  box.commit({ "a.bin": "first" });
  await box.launch(1);
  box.sh("echo second >a.bin; git commit -qam Second; echo third >a.bin", box.lane("alpha"));
  await box.call("clean");
  box.git("lfs", "prune");
  await box.call("restore");
  expect(box.sh("cat a.bin; git checkout -q a.bin; cat a.bin", box.lane("alpha"))).toBe("third\nsecond");
});

test("stop ends a server whose title has replaced its environment", async () => {
  await using box = await heldRun(0);
  box.settings({ setup: "redis-server --daemonize yes --port 0 --unixsocket $SANDBOX/redis --save ''; sleep 600" });
  await box.launch(1);
  const answers = () => box.attempt(["redis-cli", "-s", join(box.root, "redis"), "ping"]).status === 0;
  await box.until(answers);
  await box.call("stop");
  const outlived = answers();
  box.attempt(["redis-cli", "-s", join(box.root, "redis"), "shutdown"]);
  expect(outlived).toBe(false);
});

test("a binary file counts as changed when its content is, and not when only its time is", async () => {
  await using box = await editedRun({ touched: "\0a", edited: "\0b", staged: "\0c" }, [
    { edited: "\0B", staged: "\0C" },
  ]);
  box.sh("git add staged; touch -t 203001010000 touched", box.lane("alpha"));
  expect((await box.call("status")).run.lanes[0].changes.files).toBe(2);
});

test("a .gitignore that ignores itself hides nothing from clean", async () => {
  await using box = await editedRun({ app: "" }, [{ ".gitignore": ".gitignore\nnotes\n", notes: "work" }]);
  await box.call("clean");
  await box.call("restore", { run: "run" });
  expect(box.read(box.lane("alpha", "notes"))).toBe("work");
});

test.each(["~/hooks", ".githooks"])("core.hooksPath set to %s during a run is left as it is", async (folder) => {
  await using box = await editedRun({ app: "" }, [{}], {}, { sandbox: false });
  box.git("config", "core.hooksPath", folder);
  await box.call("status");
  expect(box.git("config", "core.hooksPath")).toBe(folder);
});

test("the lane's name, which npm writes into the lock file of a package with none, is not work", async () => {
  const lock = (name: string, more = {}) => `${JSON.stringify({ name, ...more }, null, 2)}\n`;
  const edits = [{ "package-lock.json": lock("alpha") }, { "package-lock.json": lock("beta", { requires: true }) }];
  await using box = await editedRun({ "package.json": "{}", "package-lock.json": lock("mine") }, edits);
  expect((await box.call("status")).run.lanes.map((lane) => lane.changes.files)).toEqual([0, 1]);
  await box.call("pick", { lane: "beta" });
  expect(box.read("package-lock.json")).toBe(lock("mine", { requires: true }));
});
