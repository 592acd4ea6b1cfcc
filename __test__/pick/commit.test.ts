// `pick --commit`, `--patch`, and the check on what a pick leaves.

import { expect, test } from "bun:test";
import { join } from "node:path";
import type { Sandbox } from "../rig/sandbox.ts";
import { editedRun, fingerprint } from "../rig/state.ts";

const text = (edits = {}) => Array.from({ length: 30 }, (_, index) => `${edits[index + 1] ?? index + 1}\n`).join("");
const pick = (box: Sandbox, args = {}) => box.call("pick", { lane: "alpha", ...args });
const hook = (box: Sandbox, name: string, script: string) =>
  box.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}`, 0o755);
const oneLane = () =>
  editedRun(
    { file: text(), other: "" },
    [{ file: text({ 1: "lane" }), added: "new\n" }],
    {},
    { prompt: "Add a line." },
  );

test("the commit holds the lane's work alone, and what was staged or edited stays so", async () => {
  await using box = await oneLane();
  box.write("file", text({ 15: "staged" }));
  box.write("other", "staged");
  box.git("add", ".");
  box.write("file", text({ 15: "staged", 30: "edited" }));
  const before = fingerprint(box, box.repo);

  expect((await pick(box, { commit: true })).output).toMatch(/Committed as \w+: Add a line\n/);
  expect(box.git("show", "--format=%an %D", "--name-only")).toBe("Test HEAD -> main\n\nadded\nfile");
  expect(["HEAD:file", ":file"].map((name) => `${box.git("show", name)}\n`)).toEqual([
    text({ 1: "lane" }),
    text({ 1: "lane", 15: "staged" }),
  ]);
  expect(box.git("status", "--porcelain")).toBe("MM file\nM  other");
  await box.call("undo");
  expect(fingerprint(box, box.repo)).toEqual(before);
});

test("the commit is signed, has the lane's own message, and takes what a hook makes of it", async () => {
  await using box = await oneLane();
  box.sh("git add .; git commit -qm 'Mend the first line' -m 'It was wrong.'", box.lane("alpha"));
  box.sh(`ssh-keygen -q -t ed25519 -N '' -f ../key
    git config gpg.format ssh; git config user.signingkey $SANDBOX/key; git config commit.gpgsign true`);
  hook(box, "pre-commit", "echo formatted >added; git add added");
  const before = fingerprint(box, box.repo);
  await pick(box, { commit: true });
  expect(box.git("cat-file", "commit", "HEAD")).toMatch(/SSH SIGNATURE.*\n\nMend the first line\n\nIt was wrong.$/s);
  expect([box.git("show", "HEAD:added"), box.git("status", "--porcelain")]).toEqual(["formatted", ""]);
  await box.call("undo");
  expect(fingerprint(box, box.repo)).toEqual(before);
});

test("if a hook refuses, the files stay picked and its words are shown; a second try commits them", async () => {
  await using box = await oneLane();
  hook(box, "commit-msg", 'grep -q ^feat: "$1" || { echo Begin with feat:; exit 1; }');
  const { status, stdout } = await box.cli(["pick", "alpha", "--commit"]);
  expect([status, stdout, box.read("added")]).toEqual([3, expect.stringContaining("Begin with feat:"), "new\n"]);
  await pick(box, { commit: true, message: "feat: a line" });
  expect([box.git("log", "--format=%s"), box.git("status", "--porcelain")]).toEqual(["feat: a line\nChange", ""]);
});

const FORMATTER = "grep -q LANE file || { perl -pi -e s/lane/LANE/ file; exit 1; }";

test("a second try commits what was mended after a refusal, and none of the user's earlier edits", async () => {
  await using box = await oneLane();
  box.write("file", text({ 30: "draft" }));
  hook(box, "pre-commit", `${FORMATTER}; grep -q licence added`);
  await pick(box, { commit: true });
  await pick(box, { commit: true });
  box.write("added", "new\nlicence\n");
  await pick(box, { commit: true });
  expect([box.git("show", "HEAD:added", "HEAD:file"), box.git("status", "--porcelain")]).toEqual([
    `new\nlicence\n${text({ 1: "LANE" })}`.trimEnd(),
    " M file",
  ]);
});

test("undo takes back what a hook rewrote before it refused", async () => {
  await using box = await oneLane();
  hook(box, "pre-commit", FORMATTER);
  const before = fingerprint(box, box.repo);
  expect((await pick(box, { commit: true })).refusal.code).toBe("not-committed");
  await box.call("undo");
  expect(fingerprint(box, box.repo)).toEqual(before);
});

test.each([
  ["a hook stages the user's edits", (box) => hook(box, "pre-commit", "git add -u"), "your own edits of file"],
  ["the index is locked", (box) => box.write(".git/index.lock", ""), "index.lock"],
])("no commit stays where %s", async (_, arrange, words) => {
  await using box = await oneLane();
  box.write("file", text({ 30: "draft" }));
  arrange(box);
  expect((await pick(box, { commit: true })).refusal.message).toContain(words);
  expect([box.git("log", "--format=%s"), box.git("diff", "--cached")]).toEqual(["Change", ""]);
});

test("a hook may add a commit of its own", async () => {
  await using box = await oneLane();
  hook(box, "post-commit", "test -e version || { echo 1 >version; git add version; git commit -qm Bump; }");
  const { commit } = await pick(box, { commit: true });
  expect([commit, box.git("status", "--porcelain")]).toEqual([box.git("rev-parse", "HEAD^"), ""]);
});

test.each([
  ["pushed", "git init -q --bare ../up; git remote add up ../up; git push -q up main"],
  [
    "pushed from a clone of another branch",
    "git init -q --bare ../up; git remote add -t other up ../up; git push -qu up main",
  ],
  ["no longer the tip", "git commit -q --allow-empty -m Later"],
])("undo takes only the files back once the commit is %s", async (_, script) => {
  await using box = await oneLane();
  await pick(box, { commit: true });
  box.sh(script);
  const head = box.git("rev-parse", "HEAD");
  expect(await box.call("undo")).toMatchObject({ commit: null, files: ["added", "file"] });
  expect([box.git("rev-parse", "HEAD"), box.read("file")]).toEqual([head, text()]);
});

test("in the middle of a merge, --commit is refused and changes nothing", async () => {
  await using box = await oneLane();
  box.sh(
    "git switch -qc side; git commit -q --allow-empty -m Side; git switch -q main; git merge -q --no-ff --no-commit side",
  );
  expect([(await pick(box, { commit: true })).error.message, box.exists("added")]).toEqual([
    expect.stringContaining("middle of a merge"),
    false,
  ]);
});

test("--branch runs the hooks on the branch's files", async () => {
  await using box = await oneLane();
  hook(box, "pre-commit", 'test -e "$HOME/allowed" || { cat added; exit 1; }');
  expect((await pick(box, { branch: "won" })).error).toMatchObject({
    code: "not-committed",
    message: expect.stringMatching(/new$/),
  });
  box.write(join(box.home, "allowed"), "");
  await pick(box, { branch: "won" });
  expect([box.git("log", "-1", "--format=%s", "won"), box.git("worktree", "list").split("\n").length]).toEqual([
    "Add a line",
    2,
  ]);
});

test("--branch shows hooks the branch's name, and commits what a formatter mends", async () => {
  await using box = await oneLane();
  hook(box, "pre-commit", FORMATTER);
  hook(box, "prepare-commit-msg", 'git branch --show-current >"$1"');
  await pick(box, { branch: "ticket-1" });
  expect([box.git("log", "-1", "--format=%s", "ticket-1"), box.git("show", "ticket-1:file")]).toEqual([
    "ticket-1",
    text({ 1: "LANE" }).trimEnd(),
  ]);
});

test("a part that is picked again after the lane has changed it replaces the earlier pick", async () => {
  await using box = await oneLane();
  await pick(box, { paths: [":!added"] });
  box.write(box.lane("alpha", "file"), text({ 1: "revised" }));
  await pick(box, { paths: [":!added"] });
  expect(box.read("file")).toBe(text({ 1: "revised" }));
});

test("--patch takes the hunks that are chosen at git's prompt", async () => {
  await using box = await editedRun({ file: text() }, [{ file: text({ 1: "no", 30: "yes" }) }]);
  expect((await pick(box, { patch: true })).error.hint).toBe("Name paths instead.");
  box.terminal();
  box.type("user", `${box.command} pick alpha --patch`);
  await box.sees("user", "(1/2)");
  box.type("user", "n");
  await box.sees("user", "(2/2)");
  box.type("user", "y");
  await box.sees("user", "Picked alpha");
  expect([box.read("file"), box.git("diff", "--cached")]).toEqual([text({ 30: "yes" }), ""]);
});

test("CRLF files over LF blobs are picked, and keep their endings", async () => {
  await using box = await oneLane();
  box.write("file", text().replaceAll("\n", "\r\n"));
  await pick(box, { commit: true });
  expect([box.read("file"), `${box.git("show", "HEAD:file")}\n`]).toEqual([
    text({ 1: "lane" }).replaceAll("\n", "\r\n"),
    text({ 1: "lane" }),
  ]);
});

test("a CRLF file keeps its endings where the lane has renamed it", async () => {
  await using box = await editedRun({ file: text() }, [{ file: null, moved: text({ 1: "lane" }) }]);
  box.write("file", text().replaceAll("\n", "\r\n"));
  await pick(box);
  expect(box.read("moved")).toBe(text({ 1: "lane" }).replaceAll("\n", "\r\n"));
});

test("diff takes paths, and shows the source first", async () => {
  await using box = await editedRun({ "z/code.js": "" }, [
    { "NOTES.md": "a", "test/a.test.js": "b", "z/code.js": "c" },
  ]);
  expect((await box.call("diff", { lane: "alpha" })).diff.match(/(?<=^\+\+\+ b\/).*/gm)).toEqual([
    "z/code.js",
    "test/a.test.js",
    "NOTES.md",
  ]);
  expect((await box.cli(["diff", "alpha", "--stat", "--", "z"])).stdout).toMatch(/^ z.code.js.*\n 1 file/);
});

async function migrationsRun() {
  const once = `require("node:test")("one step at a time", () => {
    const numbers = require("fs").readdirSync("steps").map((name) => name[0]);
    require("assert").equal(new Set(numbers).size, numbers.length);
  });`;
  const box = await editedRun({ "steps/1-start": "", "a.test.js": once }, [{ "steps/2-lane": "" }]);
  await box.call("compare", { check: 'if [ -e "$HOME/hang" ]; then rm "$HOME/hang"; sleep 600; fi; node --test' });
  return box;
}

test("a pick that leaves what was compared is not checked again, and any other is", async () => {
  await using box = await migrationsRun();
  expect((await pick(box)).merged).toBeNull();
  await box.call("undo");
  box.write("steps/3-mine", "");
  expect(await pick(box)).toMatchObject({ partial: false, merged: { check: "passed", breaks: [] } });
});

test("what a pick breaks on a checkout that has moved is said, with the way back", async () => {
  await using box = await migrationsRun();
  box.commit({ "steps/2-mine": "" });
  const { status, stdout } = await box.cli(["pick", "alpha"]);
  expect([status, stdout]).toEqual([3, expect.stringMatching(/breaks .*one step at a time.*multi-model undo run/s)]);
  await box.call("undo");
  expect(await pick(box, { noCheck: true })).toMatchObject({ partial: false, merged: null });
});

test("a fix that no longer holds on the checkout is said", async () => {
  const wants = 'require("node:test")("is one", () => require("assert").equal(require("./app"), 1));';
  const base = { "app.js": "module.exports = 0", "one.js": "module.exports = 1", "a.test.js": wants };
  await using box = await editedRun(base, [{ "app.js": 'module.exports = require("./one")' }]);
  await box.call("compare", { check: "node --test" });
  box.commit({ "one.js": "module.exports = 2" });
  const { status, stdout } = await box.cli(["pick"]);
  expect([status, stdout]).toEqual([3, expect.stringMatching(/fix of .*is one does not hold here/)]);
});

test("Ctrl-C skips only the check", async () => {
  await using box = await migrationsRun();
  box.commit({ "steps/2-mine": "" });
  const hang = box.write(join(box.home, "hang"), "");
  const picking = box.cli(["pick", "alpha"]);
  await box.until(() => !box.exists(hang));
  picking.child.kill("SIGINT");
  expect([(await picking).stdout, box.exists("steps/2-lane")]).toEqual([
    expect.stringMatching(/^Picked alpha.*has not been checked/s),
    true,
  ]);
});
