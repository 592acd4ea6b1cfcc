// Accidents are stopped, in the real opencode; and where they are not, they are noticed.

import { describe, expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { ROOT, VERSIONS } from "../rig/programs.ts";
import { Sandbox } from "../rig/sandbox.ts";
import { heldRun } from "../rig/state.ts";

describe.each(VERSIONS)("opencode %i", (version) => {
  const write = (file: string): any => ({
    call: ["write", { [version === 1 ? "filePath" : "path"]: file, content: "new" }],
  });

  test("an agent has its instructions and the user's rules, works in their folder, and is kept to its lane", async () => {
    const steps: any[] = [];
    await using box = new Sandbox({
      version,
      files: { "sub/app": "old" },
      script: ({ results }) => steps[results.length],
    });
    box.write("opencode.json", '{ "permission": { "bash": { "touch *": "deny" } } }');
    box.settings({ guard: false });
    box.env.MULTI_MODEL_SHARED_GIT = "1";
    steps.push(write(join(box.repo, "sub/app")), write(box.lane("beta", "app")), write("app"));
    steps.push({ shell: "true && git -C . stash" }, { shell: "touch denied" });
    await box.launchAgents(1, { prompt: "Work", autoApprove: true }, { cwd: join(box.repo, "sub") });
    await box.call("wait");

    const { results, prompts, body } = box.provider.turns.at(-1);
    expect(results[0]).toContain(`your own copy: ${box.lane("alpha", "sub/app")}`);
    expect(results[1]).toContain("another attempt's folder");
    expect(results[3]).toContain("Do not use git stash");
    expect([box.read("sub/app"), box.read(box.lane("alpha", "sub/app"))]).toEqual(["old", "new"]);
    expect(box.exists(box.lane("alpha", "sub/denied"))).toBe(false);
    expect([prompts, body.messages[0].content]).toEqual([["Work"], expect.stringContaining("add tests for it")]);
    expect((await box.call("status")).run.lanes[0].changes.files).toBe(1);
    await box.call("clean");
    expect(box.leftovers()).toEqual([]);
  });

  test("the user's settings turn the rules off, and replace the instructions", async () => {
    await using box = new Sandbox({
      version,
      script: ({ results }) => (results.length ? undefined : { shell: "git stash" }),
    });
    box.settings({ guard: false, sandbox: false, instructions: "Be brief." });
    await box.launchAgents(1, { prompt: "Work" });
    await box.call("wait");
    const { results, body } = box.provider.turns.at(-1);
    expect(results[0]).toContain("No local changes");
    expect(body.messages[0].content.match(/Be brief|add tests for it/g)).toEqual(["Be brief"]);
  });
});

test("the guard knows git stash however it is called, and not where it is only mentioned", async () => {
  await using box = new Sandbox();
  fs.cpSync(join(ROOT, "src/runtime"), box.repo, { recursive: true });
  box.write("brief.json", JSON.stringify({ checkout: "/none", run: box.root, sharesStash: true }));
  const hooks = await (await import(join(box.repo, "opencode/guard.js"))).default.server({ directory: box.repo });
  const isRefused = (tool, args) =>
    hooks["tool.execute.before"]({ tool }, { args }).then(
      () => false,
      (error) => /^Do not use git stash|which you must leave as it is/.test(error.message),
    );
  const refused = ["git stash", "a; git stash pop", "X=1 /bin/git --no-pager -C 'a b' stash -u", "sh -c 'git stash'"];
  const allowed = ["git stash list", 'grep "git stash" .', "git commit -m stash", "git stash apply 0123abc"];
  const verdicts = await Promise.all([...refused, ...allowed].map((command) => isRefused("bash", { command })));
  expect(verdicts).toEqual([...refused.map(() => true), ...allowed.map(() => false)]);
  expect(await isRefused("apply_patch", { patchText: "*** Add File: own\n+a\n*** Delete File: /none/a\n" })).toBe(true);
});

test("a hook or a hooks path that set-up aims at its own folder is put back when that goes", async () => {
  await using box = await heldRun(0);
  const hook = box.write(".git/hooks/pre-commit", "#!/bin/sh\necho mine\n", 0o755);
  const install = `mv ${hook} ${hook}.legacy; echo "exec $PWD/tool" >${hook}; mkdir .own; git config core.hooksPath .own`;
  box.settings({ setup: `${install}; false`, sandbox: false });
  await box.launch(1);
  await box.sees("alpha", "set-up failed");
  expect((await box.cli(["status"])).stdout).toMatch(/core.hookspath.*\n.*pre-commit hook points into a lane/s);
  expect(box.read(hook)).toContain("/tool");
  const commit = () => [box.sh("git commit -q --allow-empty -m Try 2>&1"), box.exists(`${hook}.legacy`)];
  expect((await box.call("clean")).output).toMatch(/pre-commit hook at itself.*\n.*core.hooksPath/);
  expect(commit()).toEqual(["mine", false]);

  await box.call("restore");
  box.settings({ setup: install });
  box.write(box.lane("alpha", "new"), "work");
  expect((await box.cli(["compare", "--check", "true"])).stderr).toContain("pre-commit hook at itself");
  expect(commit()).toEqual(["mine", false]);
});

test("where the stash is shared, what lanes took from it or swapped in it is named, and can be had back", async () => {
  await using box = new Sandbox({ files: { app: "base\n", other: "" } });
  box.sh("echo mine >other; git stash -q -m Mine");
  box.settings({ setup: "sleep 600", sandbox: false });
  await box.launch(3);
  for (const name of ["beta", "gamma"]) box.write(box.lane(name, "app"), `${name}\n`);
  expect((await box.call("status")).notes).toEqual([]);
  box.sh("git stash; git stash pop", box.lane("alpha"));
  for (const step of ["stash", "stash pop"]) box.sh(`git -C beta ${step}; git -C gamma ${step}`, box.lane(""));

  const { notes } = await box.call("status");
  expect(box.git("stash", "list")).toBe("");
  await box.call("clean");
  box.git("gc", "-q", "--prune=now");
  await box.call("restore");
  const remedy = (start: string) => notes.find((note) => note.startsWith(start)).split("`")[1];
  box.sh(`git checkout .; ${remedy("beta")}`, box.lane("beta"));
  box.sh(`${remedy("Your stash")}; git stash pop`);
  expect([box.read(box.lane("beta", "app")), box.read("other")]).toEqual(["beta\n", "mine\n"]);
});
