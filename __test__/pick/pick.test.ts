// pick and undo on real git.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../rig/sandbox.ts";
import { editedRun, fingerprint } from "../rig/state.ts";

/** Lets git know a renamed file, however many of its other lines were edited. */
const FILLER = "a line that nobody edits\n";
/** Nine numbered lines, some of them replaced. */
const text = (edits = {}) =>
  Array.from({ length: 9 }, (_, index) => `${edits[index + 1] ?? index + 1}\n${FILLER}`).join("");
const pick = (box: Sandbox, args = {}, options = {}) =>
  box.call("pick", { run: "run", lane: "alpha", ...args }, options);
const undo = (box: Sandbox, args = {}) => box.call("undo", { run: "run", ...args });
const state = (box: Sandbox) => fingerprint(box, box.repo);

test("every kind of change arrives, uncommitted, and undo takes it back after the run is cleaned", async () => {
  const base = {
    old: text(),
    gone: "1",
    script: "2",
    "was-file": "3",
    "was-folder/a": "4",
    "to-link": "5",
    ".gitignore": "*.gen\n",
  };
  await using box = await editedRun(base, [{ gone: null, "was-file": null, "a b/-新\n:x": "odd" }]);
  box.sh(
    `git mv old new; git commit -qm Rename; chmod +x script; printf '\\0\\1' >binary; ln -sf new to-link
     mkdir was-file; echo 6 >was-file/b; rm -r was-folder; echo 7 >was-folder; echo 8 >forced.gen; git add -f forced.gen`,
    box.lane("alpha"),
  );
  const [before, lane] = [state(box), fingerprint(box, box.lane("alpha"))];
  expect((await pick(box, { dryRun: true })).output).toStartWith("Would pick alpha: 12 files would change");
  expect((await pick(box, { dryRun: true, branch: "fix" })).output).toStartWith("Would make the branch");
  expect(state(box)).toEqual(before);

  expect((await box.cli(["pick", "run", "alpha"])).stdout).toStartWith("Picked alpha: 12 files changed");
  expect(state(box)).toMatchObject({ head: before.head, index: before.index });
  expect([state(box).files, fingerprint(box, box.lane("alpha"))]).toEqual([lane.files, lane]);

  await box.call("clean", { run: "run" });
  box.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
  expect((await box.cli(["undo", "run"])).status).toBe(0);
  expect(state(box)).toEqual(before);
  expect((await undo(box)).error.code).toBe("nothing-to-undo");
});

test("a checkout that has moved on keeps its commits, its staged and its unstaged edits, and those made since", async () => {
  await using box = await editedRun({ file: text() }, [{ file: text({ 1: "lane" }) }]);
  box.git("mv", "file", "moved");
  box.commit({ moved: text({ 3: "committed" }) });
  box.write("moved", text({ 3: "committed", 5: "staged" }));
  box.git("add", "moved");
  const mine = { 3: "committed", 5: "staged", 7: "unstaged" };
  box.write("moved", text(mine));
  const { index } = state(box);

  await pick(box);
  expect([box.read("moved"), state(box).index]).toEqual([text({ ...mine, 1: "lane" }), index]);
  expect((await pick(box)).output).toContain("already");
  box.write("moved", text({ ...mine, 1: "lane", 9: "since" }));
  await undo(box);
  expect([box.read("moved"), state(box).index]).toEqual([text({ ...mine, 9: "since" }), index]);
});

test("a pick that is stashed is not forgotten, and does not hide the one before", async () => {
  await using box = await editedRun({ file: "" }, [{ first: "1" }, { second: "2" }]);
  await pick(box);
  await pick(box, { lane: "beta" });
  box.git("stash", "-u", "--", "second");
  expect(await undo(box)).toMatchObject({ ok: true, files: [], notes: [expect.stringContaining("stashed")] });
  expect((await undo(box)).files).toEqual(["first"]);
  box.git("stash", "pop");
  expect([(await undo(box)).files, box.exists("second")]).toEqual([["second"], false]);
});

test("a rename that changes only letter case arrives", async () => {
  await using box = await editedRun({ notes: text() }, [{}]);
  box.sh("git mv notes NOTES", box.lane("alpha"));
  await pick(box);
  expect(fs.readdirSync(box.repo).sort()).toEqual([".git", "NOTES"]);
});

test("picking a lane again after more work replaces the first pick, and keeps the user's edits", async () => {
  await using box = await editedRun({ file: text() }, [{ file: text({ 1: "first", 3: "dropped" }), added: "first\n" }]);
  await pick(box);
  box.write("file", text({ 1: "first", 3: "dropped", 9: "mine" }));
  const between = state(box);
  box.write(box.lane("alpha", "file"), text({ 1: "second" }));
  box.write(box.lane("alpha", "added"), "second\n");
  await pick(box);
  expect([box.read("file"), box.read("added")]).toEqual([text({ 1: "second", 9: "mine" }), "second\n"]);
  await undo(box);
  expect(state(box)).toEqual(between);
  box.sh("git checkout -q .; rm added");
  expect((await pick(box)).files).toEqual(["added", "file"]);
});

test("no pick writes over a submodule, whether the base has it or the user added it since", async () => {
  await using box = await editedRun({ file: "" }, [{ library: "lane\n" }]);
  box.sh(
    "git config --global protocol.file.allow always; git clone -q . ../library; git submodule -q add ../library; git commit -qm Add; echo precious >library/mine",
  );
  await pick(box, { conflicts: true });
  expect(box.read("library/mine")).toBe("precious\n");

  await box.call("clean", { run: "run" });
  box.settings({ setup: "sleep 600" });
  await box.launch(1);
  box.sh("rm -r library; ln -s file library; echo lane >file", box.lane("alpha"));
  expect((await pick(box)).error.code).toBe("work-left-out");
  expect(await pick(box, { paths: ["."] })).toMatchObject({
    files: ["file"],
    notes: expect.arrayContaining([expect.stringContaining("library")]),
  });
  expect(box.read("library/mine")).toBe("precious\n");
  await pick(box, { branch: "taken", paths: ["."] });
  expect(box.git("diff", "--name-only", "HEAD", "taken")).toBe("file");
});

test("what includeChanges carried in is not applied twice, nor brought back", async () => {
  await using box = await editedRun({ file: text() }, [{}]);
  await box.call("clean", { run: "run" });
  box.write("file", `${text()}mine\n`);
  box.write("draft", "mine");
  box.settings({ setup: "sleep 600" });
  await box.launch(1, { includeChanges: true });
  box.write(box.lane("alpha", "file"), `${text({ 1: "lane" })}mine\n`);
  box.sh("rm draft");
  expect(await pick(box)).toMatchObject({ files: ["file"], notes: [expect.stringContaining("still working")] });
  expect(box.read("file")).toBe(`${text({ 1: "lane" })}mine\n`);
});

test("a conflict changes nothing unless markers are asked for, in pick and in undo", async () => {
  await using box = await editedRun({ file: text() }, [{ file: text({ 1: "lane" }), added: "new\n" }]);
  box.write("file", text({ 1: "mine" }));
  const before = state(box);
  expect((await pick(box)).error).toMatchObject({ code: "conflict", message: expect.stringContaining("in file.") });
  expect(state(box)).toEqual(before);

  expect((await box.cli(["pick", "run", "alpha", "--conflicts"])).status).toBe(3);
  expect(box.read("file")).toMatch(/^<{7} yours\S*\nmine\n={7}\nlane\n>{7} alpha/);
  box.write("added", "new, and then mine\n");
  expect((await undo(box)).error.code).toBe("conflict");
  expect(await undo(box, { conflicts: true })).toMatchObject({ partial: true, conflicts: ["added"] });
  expect([box.read("file"), box.read("added")]).toEqual([text({ 1: "mine" }), "new, and then mine\n"]);
});

test.each([
  ["a file", "local", "local"],
  ["a file where a folder is needed", "local", "local/inner"],
  ["a folder where a file is needed", "local/inner", "local"],
])("what is ignored is never written over: %s", async (_, mine, lanes) => {
  await using box = await editedRun({ ".gitignore": "local\n" }, [{ ".gitignore": "", [lanes]: "lane\n" }]);
  box.write(mine, "precious\n");
  const before = state(box);
  expect((await pick(box)).error).toMatchObject({ code: "in-the-way", message: expect.stringContaining(": local.") });
  expect(state(box)).toEqual(before);
  await pick(box, { conflicts: true });
  expect(Object.values(state(box).files).join()).toContain("precious");
  await undo(box);
  expect(state(box)).toEqual(before);
});

test("paths are read from the caller's folder, a rename comes whole, and picks are undone last first", async () => {
  await using box = await editedRun({ "src/old": text(), top: "" }, [
    { "src/old": null, "src/new": text(), "src/more": "1", top: "2" },
  ]);
  const before = state(box);
  expect((await pick(box, { paths: ["top", "typo"] })).error.message).toContain('"typo"');
  expect((await box.cli(["-C", "src", "pick", "run", "alpha", "--", "new"])).stdout).toContain(
    "\n  src/new\n  src/old\n\n",
  );
  expect((await pick(box)).files).toEqual(["src/more", "top"]);
  expect((await undo(box)).files).toEqual(["src/more", "top"]);
  await undo(box);
  expect(state(box)).toEqual(before);
});

test("a branch has the lane's commits and the rest, and undo deletes it unless it has moved", async () => {
  await using box = await editedRun({ file: "" }, [{ file: "1" }, {}], {}, { prompt: "\nFix the thing\nin detail" });
  box.sh("git commit -qam Own; echo 2 >rest", box.lane("alpha"));
  const before = state(box);
  for (const branch of ["main", "a..b", "-x"]) expect((await pick(box, { branch })).error.code).toBe("bad-argument");
  expect((await pick(box, { lane: "beta" })).error.code).toBe("nothing-to-pick");

  await box.cli(["pick", "run", "alpha", "--branch", "fix"]);
  expect(box.git("log", "--format=%an: %s", "main..fix")).toBe("Test: Fix the thing\nTest: Own");
  await pick(box, { branch: "part", paths: ["rest"] });
  expect([box.git("diff", "--name-only", "main", "part"), state(box)]).toEqual(["rest", before]);
  box.git("branch", "-f", "part", "main");
  expect((await undo(box)).output).toContain("has moved");
  await undo(box);
  expect(box.git("branch", "--list", "fix", "part").trim()).toBe("part");
});

test("line endings and a sparse checkout stay as the user has them, and opencode's own edit stays behind", async () => {
  await using box = await editedRun({ "in/a": "1\n", "out/b": "2\n", "opencode.json": "{}" }, [
    { "in/a": "lane\n", "opencode.json": '{"$schema": "https://opencode.ai/config.json"}' },
  ]);
  box.sh(
    "git config core.autocrlf true; git sparse-checkout set in; rm in/a; git checkout in; git init -q nested",
    box.repo,
  );
  expect((await pick(box)).files).toEqual(["in/a"]);
  expect([box.read("in/a"), box.exists("out/b"), box.git("status", "--porcelain")]).toEqual([
    "lane\r\n",
    false,
    " M in/a\n?? nested/",
  ]);
});

test("a write that fails half way is taken back", async () => {
  await using box = await editedRun({ a: "1", gone: "2" }, [{ a: "lane", gone: null, "z.bad": "3" }]);
  box.write(".git/info/attributes", "*.bad filter=bad\n");
  box.sh("git config filter.bad.clean cat; git config filter.bad.smudge false; git config filter.bad.required true");
  const before = state(box);
  expect((await pick(box)).output).toContain("z.bad");
  expect([state(box), (await undo(box)).error.code]).toEqual([before, "nothing-to-undo"]);
});

test("a file that cannot be written takes the others back", async () => {
  await using box = await editedRun({ a: "1", gone: "2", "z/kept": "" }, [{ a: "lane", gone: null, "z/new": "3" }]);
  box.sh("chmod 555 z");
  box.leaveRoot();
  const before = state(box);
  expect((await box.cli(["pick", "alpha"])).stderr).toContain("Permission denied");
  expect([state(box), (await box.cli(["undo"])).stderr]).toEqual([before, expect.stringContaining("no pick")]);
});

test.each([
  ["Ctrl-C before the write changes nothing", "merge-tree", "kill -INT $PPID; sleep 600"],
  ["an edit during the merge is kept", "commit-tree", "echo mine >a"],
  ["an edit just before the write is kept", "pack-objects", "echo mine >a"],
])("%s", async (_, at, fault) => {
  await using box = await editedRun({ a: "1\n" }, [{ a: "lane\n", b: "lane\n" }]);
  box.wrap("git", `case "$*" in "${at}"*) ${fault};; esac`);
  expect((await box.cli(["pick", "run", "alpha"])).status).toBe(1);
  expect([box.read("a"), box.exists("b")]).toEqual([at === "merge-tree" ? "1\n" : "mine\n", false]);
});

test("a pick that was killed half way through its write can be undone", async () => {
  await using box = await editedRun({ a: "1\n" }, [{ a: "lane\n", b: "lane\n" }]);
  const before = state(box);
  await pick(box);
  fs.rmSync(join(box.repo, "b"));
  await undo(box);
  expect(state(box)).toEqual(before);
});
