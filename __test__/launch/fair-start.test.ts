// What a lane starts from: the base, uncommitted work, ignored files, submodules and settings.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { MODELS, Sandbox } from "../rig/sandbox.ts";
import { fingerprint } from "../rig/state.ts";

function sandbox(files?: Record<string, string>) {
  const box = new Sandbox({ files });
  box.settings({ setup: "sleep 600" });
  return box;
}

test("base is any revision", async () => {
  await using box = sandbox();
  const first = box.git("rev-parse", "HEAD");
  box.git("tag", "-am", "Tag", "v1");
  box.commit({ later: "x" });
  for (const [sessionName, base] of Object.entries({ tag: "v1", relative: "HEAD~1" })) {
    const { run } = await box.launch(2, { sessionName, base });
    expect([run.base, ...run.lanes.map((lane) => box.git("-C", lane.path, "rev-parse", "HEAD"))]).toEqual([
      first,
      first,
      first,
    ]);
  }
});

test("includeChanges carries every kind of change, and leaves the checkout, index and stash as they were", async () => {
  await using box = sandbox({
    staged: "1",
    unstaged: "1",
    deleted: "1",
    mode: "1",
    quiet: "1",
    ".gitignore": "*.log\n",
    "sub/a": "",
  });
  box.sh(`echo s >staged; git stash -q; echo 2 >staged; git add staged; echo 3 >>staged; printf 2 >unstaged; rm deleted
    chmod +x mode; ln -s staged link; printf '\\0\\377' >binary; echo f >forced.log; git add -f forced.log; echo i >ignored.log
    git update-index --assume-unchanged quiet; echo 2 >quiet; git init -q nested; git config --global --remove-section user`);
  const before = [fingerprint(box, box.repo), fs.readFileSync(join(box.repo, ".git/index")), box.git("stash", "list")];

  const { output } = await box.launch(2, { includeChanges: true }, { cwd: join(box.repo, "sub") });
  expect([fingerprint(box, box.repo), fs.readFileSync(join(box.repo, ".git/index")), box.git("stash", "list")]).toEqual(
    before,
  );
  expect(output).toContain("nested is a repository of its own");
  const { "ignored.log": _, ...carried } = fingerprint(box, box.repo).files;
  for (const lane of ["alpha", "beta"])
    expect(fingerprint(box, box.lane(lane))).toMatchObject({ files: carried, status: "" });
  expect(["deleted", "ignored.log"].map((file) => box.exists(box.lane("beta", file)))).toEqual([false, false]);
});

test("a launch says so when it leaves uncommitted work behind", async () => {
  await using box = sandbox();
  expect((await box.launch(1, { sessionName: "clean" })).output).not.toContain("left behind");
  box.write("new", "x");
  expect((await box.launch()).output).toMatch(/left behind.*--include-changes/);
  expect(box.exists(box.lane("alpha", "new"))).toBe(false);
});

test(".worktreeinclude copies ignored files, and no write in a lane reaches another copy", async () => {
  await using box = sandbox({
    ".gitignore": ".env*\ndeps/\n*.log\n",
    ".worktreeinclude": "# mine\r\n\r\n.env*  \r\n!.env.prod\r\ndeps/\r\nnotes\r\n",
  });
  box.sh(`echo key >.env; chmod 600 .env; touch .env.prod debug.log notes; mkdir -p deps/bin; echo tool >deps/tool; chmod 755 deps/tool
    ln -s ../tool deps/bin/relative; ln -s "$PWD/.env" deps/absolute`);
  const before = fingerprint(box, box.repo);
  await box.launch(2);

  const { files } = fingerprint(box, box.lane("alpha"));
  expect(files).toMatchObject({ ".env": "600 key\n", "deps/tool": "755 tool\n", "deps/bin/relative": "-> ../tool" });
  expect(Object.keys(files).filter((name) => /prod|log|notes/.test(name))).toEqual([]);
  box.sh("echo changed | tee -a .env deps/absolute deps/bin/relative", box.lane("alpha"));
  expect(fingerprint(box, box.repo)).toEqual(before);
  expect(box.read(box.lane("beta", ".env"))).toBe("key\n");
});

test("submodules are checked out before set-up, which runs in all lanes at once", async () => {
  await using box = sandbox();
  box.sh(
    `git config --global protocol.file.allow always; git clone -q . ../library; git submodule -q add ../library; git commit -qm Add`,
  );
  box.settings({ setup: 'cp library/README.md "$HOME/$MULTI_MODEL_LANE"; sleep 600' });
  expect((await box.launch(3)).partial).toBe(false);
  await box.until(() => ["alpha", "beta", "gamma"].every((lane) => box.read(join(box.home, lane)) === "sample\n"));
});

test("arguments beat the project's settings, which beat the user's", async () => {
  await using box = sandbox({ "deep/file": "" });
  box.settings({ samples: 3, presets: { default: [MODELS[0]], mine: [MODELS[1]] } });
  box.write(
    ".opencode/multi-model.jsonc",
    `{ // ours\r\n "samples": 2, "presets": { "default": [" ${MODELS[2]}"], }, }`,
  );
  const names = async (args) => {
    const { run } = await box.launch(0, { dryRun: true, ...args }, { cwd: join(box.repo, "deep") });
    return run.lanes.map((lane) => lane.name);
  };
  expect(await names({})).toEqual(["gamma", "gamma-2"]);
  expect(await names({ preset: "mine", samples: 1 })).toEqual(["beta"]);
  expect(await names({ preset: "mine", samples: 1, models: [MODELS[0]] })).toEqual(["beta", "alpha"]);
  expect(box.leftovers()).toEqual([]);
});

test("a project cannot turn on autoApprove, and a lane's settings are never read", async () => {
  await using box = sandbox({ ".opencode/multi-model.json": '{ "autoApprove": true }' });
  expect((await box.launch()).output).toContain("autoApprove in a project's settings is ignored");
  expect(JSON.parse(box.read(join(box.data, "run/.run/run.json")) ?? "").autoApprove).toBe(false);
  box.write(box.lane("alpha", ".opencode/multi-model.json"), '{ "samples": 5 }');
  const { run } = await box.launch(1, { sessionName: "inner", dryRun: true }, { cwd: box.lane("alpha") });
  expect(run.lanes).toHaveLength(1);
});

test.each([
  [{ base: "nope" }, "bad-revision"],
  [{ base: "--force" }, "bad-revision"],
  [{ base: "HEAD~1", includeChanges: true }, "bad-argument"],
  [{ samples: 33 }, "limit"],
  [{ samples: 0 }, "bad-argument"],
  [{ samples: 1.5 }, "bad-argument"],
  [{ sessionName: "x".repeat(65) }, "limit"],
  [{ prompt: " \n" }, "bad-argument"],
  [{ preset: "nope" }, "unknown-preset"],
])("%j is refused before anything is made", async (args, code) => {
  await using box = sandbox();
  box.commit({ later: "x" });
  expect((await box.launch(1, args, { knownModels: MODELS })).error.code).toBe(code);
  expect(box.exists(box.data)).toBe(false);
});

test.each(["mkfifo", "ln -s /dev/zero", "truncate -s 2M"])(
  "settings made by `%s` are refused at once",
  async (make) => {
    await using box = sandbox();
    box.sh(`mkdir .opencode; ${make} .opencode/multi-model.json`);
    expect((await box.launch()).error.message).toContain("multi-model.json: it is not a plain file of at most 1 MiB");
  },
);
