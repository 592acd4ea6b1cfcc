// What pick, undo and clean write over or remove comes back byte for byte.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../rig/sandbox.ts";
import { editedRun, fingerprint, heldRun } from "../rig/state.ts";

const pick = (box: Sandbox, args = {}) => box.call("pick", { lane: "alpha", ...args });
const cleanAndRestore = async (box: Sandbox) => {
  for (const verb of ["clean", "restore"]) expect(await box.call(verb)).toMatchObject({ ok: true, partial: false });
};

test("a pick changes the lane's lines alone, and undo gives back stripped outputs, endings, modes and links", async () => {
  const base = { book: "cell 1\ncell 2\n", mixed: "a\nb\nc\n", own: "1\n", linked: "1\n", "gone.book": "cell\n" };
  const attributes = "*book filter=strip\nmixed text=auto\n";
  await using box = await editedRun({ ...base, ".gitattributes": attributes }, [
    { book: "cell 1\ncell two\n", mixed: "a\nb\nC\n", own: "2\n", linked: "2\n", "gone.book": null },
  ]);
  box.git("config", "filter.strip.clean", "grep -v ^out");
  box.write("book", "cell 1\nout 1\ncell 2\nout 2\n");
  box.write("gone.book", "cell\nout\n");
  box.write("mixed", "a\r\nb\nc\r\n");
  box.sh("chmod 600 own; ln linked ../other-name");
  const before = fingerprint(box, box.repo);

  expect((await pick(box)).files).toHaveLength(5);
  expect(fingerprint(box, box.repo).files).toMatchObject({
    book: "644 cell 1\nout 1\ncell two\nout 2\n",
    mixed: "644 a\r\nb\nC\r\n",
    own: "600 2\n",
  });
  expect(box.read("../other-name")).toBe("2\n");
  await box.call("undo");
  expect([fingerprint(box, box.repo), box.read("../other-name")]).toEqual([before, "1\n"]);

  await pick(box);
  box.write("book", "cell 1\nout 9\ncell two\nout 2\n");
  await box.call("undo");
  expect(box.read("book")).toBe("cell 1\nout 9\ncell 2\nout 2\n");
});

test("clean keeps what is ignored, and drops only caches and packages that nobody touched", async () => {
  const ignored = ".opencode/\n*.db\nvendor/\nlocal/\nnode_modules/\ntarget/\n";
  await using box = await heldRun(0, { ".gitignore": ignored, ".worktreeinclude": "local/\n", lock: "1\n" });
  box.write("local/old", "user's");
  box.settings({ setup: "mkdir -p node_modules/a web/node_modules; echo >node_modules/a/b; echo 2 >lock; false" });
  await box.launch(1);
  await box.sees("alpha", "set-up failed");
  await Bun.sleep(20);
  box.sh(
    `mkdir -p .opencode target/debug; echo plan >.opencode/plan.md; echo rows >app.db; chmod 600 app.db
     git init -q vendor/lib; echo patch >vendor/lib/a; for n in $(seq 101); do echo $n >local/$n; done
     echo patched >web/node_modules/c; : >target/CACHEDIR.TAG; : >target/debug/app; echo work >work`,
    box.lane("alpha"),
  );
  const { "node_modules/a/b": _, ...files } = fingerprint(box, box.lane("alpha")).files;
  const kept = Object.fromEntries(Object.entries(files).filter(([name]) => !name.startsWith("target/")));

  await box.call("clean");
  const [{ size }] = (await box.call("list")).cleaned;
  expect(size).toBeGreaterThan(101 * 512);
  expect((await box.call("prune", { olderThan: 0, dryRun: true })).pruned).toMatchObject([{ size }]);
  await box.call("restore");
  expect(fingerprint(box, box.lane("alpha")).files).toEqual(kept);
  expect(box.exists(box.lane("alpha", "vendor/lib/.git/HEAD"))).toBe(true);
  // What set-up did to a tracked file is still no work.
  expect((await pick(box)).files).toEqual(["work"]);
});

test("a submodule comes back with its ignored files, even where git numbers the worktree anew", async () => {
  await using box = await heldRun(0, { ".gitignore": "*.log\n" });
  box.sh("git config --global protocol.file.allow always; git clone -q . ../lib; git submodule -q add ../lib");
  box.git("commit", "-qm", "Add");
  await box.launch(1);
  box.write(box.lane("alpha", "lib/run.log"), "work");
  await box.call("clean");
  box.git("worktree", "add", "-q", "--detach", "../alpha");
  await box.call("restore");
  expect(box.sh("cat lib/run.log; git -C lib status --short; git status --short", box.lane("alpha"))).toBe("work");
});

test("a pick that would leave half of the work behind is refused, until its paths are named", async () => {
  await using box = await editedRun({ app: "" }, [{ app: "half\n" }]);
  box.sh("git init -q lib; echo half >lib/a", box.lane("alpha"));
  const { error } = await pick(box);
  expect([error.code, box.read("app")]).toEqual(["work-left-out", ""]);
  expect((await pick(box, { paths: [error.hint.match(/-- '(.*)'/)[1]] })).files).toEqual(["app"]);
});

test("a data folder that was moved and linked back still cleans and restores", async () => {
  await using box = await editedRun({ app: "" }, [{ app: "work" }]);
  fs.renameSync(box.data, join(box.root, "disk"));
  fs.symlinkSync(join(box.root, "disk"), box.data);
  await cleanAndRestore(box);
  expect(box.read(box.lane("alpha", "app"))).toBe("work");
});

test("prune discards this repository's runs alone, unless asked for all", async () => {
  await using box = await editedRun({ app: "" }, [{ app: "work" }]);
  await box.call("clean");
  box.sh("git init -q ../other");
  const prune = (args = {}) => box.call("prune", { olderThan: 0, ...args }, { cwd: join(box.root, "other") });
  expect(await prune()).toMatchObject({ pruned: [], elsewhere: 1 });
  expect((await prune({ all: true })).pruned).toHaveLength(1);
  expect(box.sh("ls .git/objects/pack")).not.toContain(".keep");
});
