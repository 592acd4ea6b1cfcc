// What the user has not committed, and their secrets, stay where they were.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { cases } from "../rig/projects.ts";
import { Sandbox } from "../rig/sandbox.ts";
import { editedRun, favouring, heldRun } from "../rig/state.ts";

/** All that a mirror of the repository would hold. */
const published = (box: Sandbox) =>
  box.sh(`rm -rf ../remote; git init -q --bare ../remote; git push -q --mirror ../remote
          git -C ../remote cat-file --batch-all-objects --batch`);

test("no push takes the user's uncommitted work along, whatever was picked or cleaned", async () => {
  await using box = await heldRun(0, { app: "one\n", notes: "" });
  box.write("notes", "PRIVATE edit\n");
  box.write("draft", "PRIVATE file\n");
  await box.launch(2, { includeChanges: true });
  await box.call("add", { models: ["scripted/gamma"], from: "alpha", prompt: "Go on" });
  box.sh("grep PRIVATE draft; echo two >app; git commit -qam Work", box.lane("alpha"));
  box.write(box.lane("beta", "draft"), "PRIVATE file, improved\n");

  expect((await box.call("pick", { lane: "beta", branch: "lost" })).error.message).toContain(
    "uncommitted work in draft",
  );
  await box.call("pick", { lane: "alpha", branch: "won" });
  expect(box.git("log", "-p", "--format=", "main..won").match(/^[+-]\w.*/gm)).toEqual(["-one", "+two"]);
  await box.call("pick", { lane: "alpha" });
  expect(published(box)).not.toContain("PRIVATE");

  await box.call("clean");
  box.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
  expect(published(box)).not.toContain("PRIVATE");
  await box.call("restore");
  expect((await box.call("diff", { lane: "alpha" })).diff.match(/^[+-]\w.*/gm)).toEqual(["-one", "+two"]);
});

test("committing everything in a lane leaves the user's untracked settings out", async () => {
  await using box = await heldRun(0, { app: "" });
  box.write("opencode.json", '{ "username": "PRIVATE" }');
  box.write(join(box.home, ".config/git/ignore"), "*.mine");
  box.settings({ setup: "echo >app; echo >a.mine; git add -A; git commit -qm All; false" });
  await box.launch(1);
  await box.sees("alpha", "set-up failed");
  expect(box.git("diff", "--name-only", "main", "opencode/run/alpha")).toBe("app");
});

test("the tmux server that a launch starts gets none of its secrets, and the lane all of them", async () => {
  await using box = await heldRun(0);
  box.settings({ setup: 'echo "got $PROJECT_TOKEN"; sleep 600' });
  await box.launch(1, {}, { env: { PROJECT_TOKEN: "hunter2" } });
  await box.sees("alpha", "got hunter2");
  expect(box.tmux("show-environment", "-g")).not.toContain("hunter2");
});

test("temporary folders are private", async () => {
  await using box = await editedRun({ app: "" }, [{ app: "work" }]);
  box.wrap("git", 'ls -ld "$TMPDIR"/multi-model* >>"$SANDBOX/modes" 2>/dev/null');
  await box.call("diff", { lane: "alpha" });
  expect(new Set(box.read("../modes").match(/^.{10}/gm))).toEqual(new Set(["drwx------"]));
});

test("a secret that a failing test prints reaches neither the page, the judge nor a second round", async () => {
  const secrets = ["sk-live-0123456789abcdef", "copied-0123456789abcdef"];
  const print = 'process.env.API_KEY + require("fs").readFileSync(".env", "utf8")';
  const files = {
    "app.js": "",
    ".gitignore": ".env\n",
    ".worktreeinclude": ".env\n",
    "test/a.test.js": cases({ old: `!app.n, "got " + ${print}` }),
  };
  await using box = new Sandbox({ version: 2, files });
  box.provider.script = (turn) =>
    turn.model === "zeta"
      ? favouring("")(turn)
      : turn.results.length
        ? undefined
        : { shell: "echo exports.n = 1 >app.js" };
  box.env.API_KEY = secrets[0];
  box.write(".env", `PASSWORD=${secrets[1]}\n`);
  const { stdout } = await box.cli(
    "race Work -m alpha --rounds 1 --judge zeta --html ../page.html --json --check".split(" ").concat("node --test"),
  );
  const sent = (model: string) => box.provider.turns.findLast((turn) => turn.model === model).prompt;
  for (const text of [stdout, box.read("../page.html"), sent("alpha"), sent("zeta")]) {
    expect([text.includes("got "), secrets.filter((secret) => text.includes(secret))]).toEqual([true, []]);
  }
});
