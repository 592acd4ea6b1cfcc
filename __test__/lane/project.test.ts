// A lane is the user's project, and runs its own code: with real git, pip, uv, cargo, npm and make.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { program } from "../rig/programs.ts";
import { Sandbox } from "../rig/sandbox.ts";
import { fingerprint, heldRun } from "../rig/state.ts";
import { PYTHON_TOOLS, withTools } from "../rig/tools.ts";

/** What a shell line prints in each lane. */
async function inLanes(box: Sandbox, line: string, options = {}) {
  const { lanes } = await box.call("exec", { command: ["sh", "-ec", line] }, options);
  return lanes.map((lane) => lane.output.trim());
}

const checks = async (box: Sandbox, check: string, options = {}) =>
  Object.fromEntries((await box.call("compare", { check }, options)).lanes.map((lane) => [lane.name, lane.check]));

const PACKAGE = {
  ".gitignore": "*.egg-info\n__pycache__\n.venv\n",
  "pyproject.toml": '[project]\nname = "own"\nversion = "1"\n[project.scripts]\nown = "own:main"\n',
  "src/own/__init__.py": "def main():\n    import library\n    print('user')\n",
};

test.each([
  ["pip, active outside the checkout", "../venv", "python -m pip install -q"],
  ["uv, active in the checkout", ".venv", "uv pip install -q"],
  ["uv, copied", ".venv", "uv pip install -q"],
])("with an editable install by %s, a lane has the user's packages and its own code", async (how, folder, install) => {
  await using box = withTools(new Sandbox({ files: PACKAGE, home: "a home" }));
  const venv = join(box.repo, folder);
  const active = { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${box.env.PATH}` };
  const editable = `${install} --no-index --no-build-isolation -e .`;
  box.sh(
    `uv venv -q --no-project ${venv}; cd ${PYTHON_TOOLS}; cp -r pip* setuptools* _distutils_hack ${venv}/lib/python*/site-packages`,
  );
  box.run(["sh", "-ec", `${editable}; echo >$(echo ${venv}/lib/python*/site-packages)/library.py`], {
    env: { ...box.env, ...active },
  });
  const isCopied = how.includes("copied");
  if (isCopied) box.write(".worktreeinclude", ".venv\n");
  const [activate, env] = isCopied ? [". .venv/bin/activate; ", {}] : ["", active];
  const before = box.sh(`find ${venv} -type f ! -name '*.pyc' -exec cksum {} +`);

  box.settings({ setup: "sleep 600" });
  await box.launch(2, {}, { env });
  box.sh("sed -i.old s/user/alpha/ src/own/__init__.py; rm src/own/*.old", box.lane("alpha"));
  box.write(box.lane("beta", "src/own/__init__.py"), "not python");
  expect(await inLanes(box, `${activate}own 2>&1 | tail -1`, { env })).toEqual([
    "alpha",
    expect.stringContaining("NameError"),
  ]);
  box.settings({ setup: activate + editable });
  expect(await checks(box, `${activate}own`)).toEqual({ alpha: "passed", beta: "failed" });
  expect((await box.call("status")).run.lanes.map((lane) => lane.changes.files)).toEqual([1, 1]);
  await box.call("clean");
  expect(box.sh(`find ${venv} -type f ! -name '*.pyc' -exec cksum {} +`)).toBe(before);
});

test.each(["CARGO_TARGET_DIR", "cargo's settings"])(
  "lanes and checks share no build folder named by %s",
  async (by) => {
    const main = (word: string) => `fn main() { println!("${word}") }\n`;
    const manifest = '[package]\nname = "own"\nversion = "1.0.0"\nedition = "2021"\n';
    const shared = (box: Sandbox) => join(box.root, "shared");
    await using box = withTools(await heldRun(0, { "Cargo.toml": manifest, "src/main.rs": main("user") }));
    if (by === "CARGO_TARGET_DIR") box.env[by] = shared(box);
    else box.write(join(box.home, ".cargo/config.toml"), `[build]\ntarget-dir = "${shared(box)}"\n`);
    await box.launch(2);
    for (const lane of ["alpha", "beta"]) box.write(box.lane(lane, "src/main.rs"), main(lane));
    expect(await inLanes(box, "cargo run -q")).toEqual(["alpha", "beta"]);
    box.settings({});
    expect(await checks(box, "cargo run -q | grep beta")).toEqual({ alpha: "failed", beta: "passed" });
    expect(box.exists(shared(box))).toBe(false);
  },
);

test("a lane's Gradle is told of daemons of its own, beside the user's options", async () => {
  await using box = await heldRun(1, { "build.gradle": "" });
  const { lanes } = await box.call(
    "exec",
    { command: ["printenv", "GRADLE_OPTS"] },
    { env: { GRADLE_OPTS: "-Xmx1g" } },
  );
  expect(lanes[0].output).toStartWith(`-Xmx1g -Dorg.gradle.daemon.registry.base='${box.lane(".run", "lanes/alpha")}`);
});

test("in an npm workspace, a lane works in the folder of the launch, on its own packages and tools", async () => {
  await using box = await heldRun(0, {
    ".gitignore": "node_modules\nkey\n",
    ".worktreeinclude": "node_modules\n",
    "package.json": '{ "workspaces": ["packages/*"] }',
    "packages/tool/package.json": '{ "name": "tool", "version": "1.0.0", "bin": "index.js" }',
    "packages/tool/index.js": '#!/usr/bin/env node\nconsole.log("user");\n',
    "packages/api/package.json": '{ "name": "api" }',
  });
  box.sh("npm install --offline --no-package-lock --silent; git commit -qam Modes; echo secret >key");
  const cwd = join(box.repo, "packages/api");
  const env = { PATH: `${box.repo}/node_modules/.bin:${box.env.PATH}`, KEY: join(box.repo, "key") };
  box.write(".opencode/multi-model.json", '{ "setup": "pwd >$HOME/setup; sleep 600" }');
  await box.call("allow");
  await box.launch(1, {}, { cwd, env });
  expect(await box.until(() => box.read(join(box.home, "setup")))).toBe(`${box.lane("alpha")}\n`);
  box.sh("sed -i.old s/user/lane/ packages/tool/index.js; rm packages/tool/*.old", box.lane("alpha"));
  expect(await inLanes(box, 'tool; node -r tool -e ""; pwd; echo $KEY; cat $KEY', { env })).toEqual([
    ["lane", "lane", box.lane("alpha", "packages/api"), box.lane("alpha", "key"), "secret"].join("\n"),
  ]);

  box.settings({});
  box.write(".opencode/multi-model.json", "{}");
  expect(await checks(box, "grep api package.json && tool | grep lane", { env })).toEqual({ alpha: "passed" });
  box.write(".opencode/multi-model.json", '{ "check": "test -d packages" }');
  await box.call("allow");
  expect(await checks(box, "")).toEqual({ alpha: "passed" });
});

test("a copied build is built again, and a worktree inside an included folder is not copied", async () => {
  await using box = await heldRun(0, {
    ".gitignore": "_build\n",
    ".worktreeinclude": "_build\n",
    Makefile: "_build/out: source\n\tcp source $@\n",
    source: "new\n",
  });
  box.sh("mkdir _build; echo stale >_build/out; touch -t 202001010000 _build/out; git worktree add -q _build/other");
  await box.launch(1);
  expect(await inLanes(box, `${program("make")} -s; cat _build/out; ls _build`)).toEqual(["new\nout"]);
});

test("a lane has the user's untracked opencode files and their hooks, and none of that is its work", async () => {
  await using box = await heldRun(0, { ".gitignore": "opencode.json\n.hooks\n.key\n", "sub/a": "" });
  const own = {
    "opencode.json": '{ "username": "{file:./.key}" }',
    ".key": "secret",
    "AGENTS.md": "Rules",
    "sub/.opencode/agent/mine.md": "An agent",
  };
  for (const [name, text] of Object.entries(own)) box.write(name, text);
  box.write(".hooks/pre-commit", "#!/bin/sh\necho refused; exit 1\n", 0o755);
  box.git("config", "core.hooksPath", ".hooks");
  await box.launch(1, {}, { cwd: join(box.repo, "sub") });
  expect(fingerprint(box, box.lane("alpha")).files).toEqual(fingerprint(box, box.repo).files);
  expect(await inLanes(box, "git commit --allow-empty -m Try")).toEqual([expect.stringContaining("refused")]);
  expect((await box.call("status")).run.lanes[0].changes.files).toBe(0);
});

test("submodules come from the user's copies, and one that they lack stays empty, with their settings unchanged", async () => {
  await using box = await heldRun(0);
  box.sh(`git clone -q . ../remote; add() { git -c protocol.file.allow=always submodule -q add $SANDBOX/remote $1; }
    add used; add unused; git -C used checkout -q --detach; git -C used commit -q --allow-empty -m Local
    git commit -qam Add; git submodule -q deinit unused; rm -rf ../remote`);
  const settings = box.read(".git/config");
  expect((await box.launch(1)).output).toContain("The submodule unused is empty in lanes");
  expect(await inLanes(box, "ls unused; git -C used log -1 --format=%s; git -C used remote get-url origin")).toEqual([
    `Local\n${box.root}/remote`,
  ]);
  expect([(await box.call("clean")).partial, box.read(".git/config")]).toEqual([false, settings]);
});

test("an unlocked git-crypt repository gets lanes, after the remedy that a refusal gives", async () => {
  await using box = await heldRun(0, { ".gitattributes": "secret filter=git-crypt\n" });
  box.run([program("git-crypt"), "init"]);
  box.commit({ secret: "plain\n" });
  const { error } = await box.launch(1);
  if (error) {
    box.sh(error.hint.split("`")[1]);
    await box.launch(1);
  }
  expect(box.read(box.lane("alpha", "secret"))).toBe("plain\n");
});

test("a lane gets generated source and version files, and the launch names the ignored files that it lacks", async () => {
  const needed = ["pkg/_version.py", ".tool-versions"];
  const others = { "pkg/keys.py": 'TOKEN = "hunter2"', "web/app.js": "", ".env": "", "coverage.xml": "" };
  const ignored = [...needed, ...Object.keys(others)];
  const tracked = { "pkg/__init__.py": "", "web/app.ts": "", "web/setup.js": "", ".gitignore": ignored.join("\n") };
  await using box = await heldRun(0, tracked);
  for (const file of ignored) box.write(file, others[file] ?? "1.0\n");
  const launched = await box.cli(["launch", "run", "-m", "scripted/alpha"]);
  expect(ignored.filter((file) => box.exists(box.lane("alpha", file)))).toEqual(needed);
  expect(launched.stderr).toContain("Lanes lack these ignored files: .env, pkg/keys.py, web/app.js.");
});
