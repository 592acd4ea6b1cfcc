// Branches and patches as lanes, and changing one's mind about a pick.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { JAVASCRIPT } from "../rig/projects.ts";
import { Sandbox } from "../rig/sandbox.ts";
import { editedRun, fingerprint } from "../rig/state.ts";

const TEXT = "one\ntwo\nthree\n";

function branch(box: Sandbox, name: string, files: Record<string, string>, from = "main") {
  box.git("switch", "-qc", name, from);
  const tip = box.commit(files);
  box.git("switch", "-q", "main");
  return tip;
}

test("a branch and a patch begin a run, are compared, picked and cleaned, and the branch stays where it was", async () => {
  await using box = new Sandbox({ version: 2, files: JAVASCRIPT.base });
  const tip = branch(box, "cloud/fix", JAVASCRIPT.right);
  branch(box, "other", JAVASCRIPT.cheating);
  box.write("../mine.patch", `${box.git("format-patch", "--stdout", "main..other")}\n`);

  const first = await box.cli(["add", "--branch", "cloud/fix"]);
  expect(first.stdout).toContain("The lane holds the 1 commit of cloud/fix");
  const { run } = await box.call("add", { patch: "../mine.patch" });
  expect(run).toMatchObject({
    name: "cloud-fix",
    lanes: [{ name: "mine", model: "patch:mine.patch", state: "idle", cost: null }],
  });
  expect(box.panes()).toEqual([]);
  expect((await box.call("send", { text: "More" })).error.code).toBe("no-agent");
  expect(await box.call("compare", { check: "auto" })).toMatchObject({ recommended: "cloud-fix", confidence: "clear" });

  await box.call("pick", { branch: "chosen" });
  expect(box.git("log", "--format=%an", "main..chosen")).toBe("Test");
  for (const verb of ["pick", "stop", "resume", "clean", "restore", "clean"]) {
    expect(await box.call(verb), verb).toMatchObject({ ok: true, partial: false });
  }
  expect([box.read("median.js"), box.git("rev-parse", "cloud/fix")]).toEqual([JAVASCRIPT.right["median.js"], tip]);
  expect((await box.call("stats")).models).toEqual([]);
});

test("a branch gives only its own changes, wherever it forked, and one that conflicts is refused with the files", async () => {
  await using box = new Sandbox({ version: 2, files: { a: TEXT, b: TEXT } });
  branch(box, "older", { old: "" });
  branch(box, "clashing", { a: "theirs\n", c: "" });
  box.commit({ a: "ours\n" });
  await box.call("add", { run: "run", branch: "older" });
  box.commit({ b: "later\n" });
  branch(box, "newer", { new: "" });
  await box.call("add", { branch: "newer" });

  const files = (lane: string) => box.git("-C", box.lane(lane), "diff", "--name-only", "HEAD^");
  expect([files("older"), files("newer")]).toEqual(["old", "new"]);
  expect((await box.call("add", { branch: "clashing" })).error.message).toBe(
    "clashing does not apply to the run's base, in a.",
  );
  expect((await box.call("add", { branch: "main~2" })).error.message).toContain("no work to add");
  expect((await box.call("add", { branch: "nowhere" })).error.code).toBe("bad-revision");
  expect((await box.call("status")).run.lanes).toHaveLength(2);
});

test("the branch that the user is on is measured from where it left the main line", async () => {
  await using box = new Sandbox({ version: 2, files: { a: TEXT } });
  box.git("switch", "-qc", "mine");
  box.commit({ a: "mine\n" });
  expect((await box.call("add", { branch: "mine" })).run.base).toBe(box.git("rev-parse", "main"));
});

test("a patch gives the same lane however it was written and saved", async () => {
  const crlf = (text: string) => text.replaceAll("\n", "\r\n");
  await using box = new Sandbox({ version: 2, files: { "src/unix": TEXT, "src/dos": crlf(TEXT), spaced: "a\n\n\n" } });
  const patches: [string, string, string | Uint8Array][] = [];
  for (const [file, saved] of [
    ["src/unix", (text: string) => text],
    ["src/dos", crlf],
  ] as const) {
    const wanted = saved("one\n2\nthree\n");
    box.write(`${file}.orig`, saved(TEXT));
    box.write(file, wanted);
    const git = box.attempt(["git", "diff"]).stdout;
    const forms = [
      git,
      box.attempt(["diff", "-u", `${file}.orig`, file]).stdout,
      git.replaceAll("\r", ""),
      crlf(git.replaceAll("\r", "")),
      `\ufeff${git.slice(0, -1)}`,
      Buffer.from(`\ufeff${crlf(git.replaceAll("\r", ""))}`, "utf16le"),
    ];
    patches.push(...forms.map((form): any => [file, wanted, form]));
    box.sh("git checkout -q .; git clean -qf");
  }
  patches.push(["spaced", "b\n\n\n", "--- a/spaced\n+++ b/spaced\n@@ -1,3 +1,3 @@\n-a\n+b"]);
  patches.push(["src/new", "new\n", "--- /dev/null\n+++ src/new\n@@ -0,0 +1 @@\n+new\n"]);

  for (const [index, [file, wanted, patch]] of patches.entries()) {
    const { output, run } = await box.call("add", { patch: box.write(`../p${index}.diff`, patch) });
    expect(run && box.read(`${run.lanes[0].path}/${file}`), `${index}: ${output}`).toBe(wanted);
  }
});

test("a patch that does not apply, or is none, is refused and leaves nothing", async () => {
  await using box = new Sandbox({ version: 2, files: { a: TEXT, b: TEXT } });
  const hunk = (file: string, line: string) =>
    `--- a/${file}\n+++ b/${file}\n@@ -1,3 +1,3 @@\n one\n-${line}\n+2\n three\n`;
  const refusal = async (text: string) =>
    (await box.call("add", { patch: box.write("../x.patch", text) })).error.message;
  expect(await refusal(hunk("a", "two") + hunk("b", "deux"))).toEndWith("does not apply to the run's base, in b.");
  expect(await refusal(hunk("a", "two").replace("+2\n three\n", ""))).toEndWith("holds no whole diff.");
  expect(await refusal("Dear colleague,\n")).toEndWith("holds no whole diff.");
  expect(await refusal(hunk("../outside", "two"))).toContain("does not apply");
  expect(box.leftovers()).toEqual([]);
});

test("pick --instead swaps one pick for another, and undo goes back through each", async () => {
  const edits = [{ a: "alpha\n", only: "alpha\n" }, { a: "beta\n" }, { b: "gamma\n" }];
  await using box = await editedRun({ a: TEXT, b: TEXT, only: TEXT }, edits);
  fs.chmodSync(`${box.repo}/only`, 0o600);
  const states = [fingerprint(box, box.repo)];
  expect((await box.call("pick", { lane: "beta", instead: true })).error.hint).toBe("Leave out --instead.");
  for (const lane of ["alpha", "beta", "gamma"]) {
    expect(await box.call("pick", { lane, instead: lane !== "alpha" })).toMatchObject({ ok: true });
    states.push(fingerprint(box, box.repo));
  }
  expect(states[2].files).toEqual({ ...states[0].files, a: "644 beta\n" });
  expect(states[3].files).toEqual({ ...states[0].files, b: "644 gamma\n" });
  expect((await box.call("stats")).models.filter(({ picked }) => picked).map(({ model }) => model)).toEqual([
    "scripted/gamma",
  ]);

  for (const state of states.slice(0, -1).reverse()) {
    await box.call("undo");
    expect(fingerprint(box, box.repo)).toEqual(state);
  }
});

test("pick --instead does neither where the earlier pick cannot come out, or the new one cannot go in", async () => {
  await using box = await editedRun({ a: TEXT, b: TEXT }, [{ a: "alpha\n" }, { b: "beta\n" }]);
  await box.call("pick", { lane: "alpha" });
  for (const [file, original] of [
    ["a", "alpha\n"],
    ["b", TEXT],
  ]) {
    box.write(file, "mine\n");
    const before = fingerprint(box, box.repo);
    expect((await box.call("pick", { lane: "beta", instead: true })).error.message).toEndWith(`conflicts in ${file}.`);
    expect(fingerprint(box, box.repo)).toEqual(before);
    box.write(file, original);
  }
});
