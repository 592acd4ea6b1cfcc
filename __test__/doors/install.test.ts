// The packages as users get them, installed away from this checkout.

import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { platform } from "../../lib/native.js";
import { askHost, HOST_MODEL, hostCalls, hostResults } from "../rig/host.ts";
import { program, ROOT, VERSIONS } from "../rig/programs.ts";
import { startRegistry } from "../rig/registry.ts";
import { MODELS, Sandbox } from "../rig/sandbox.ts";

let registry: ReturnType<typeof startRegistry>;
beforeAll(() => {
  registry = startRegistry();
});
afterAll(() => registry.stop());

async function install(box: Sandbox, tarballs: string[], folder = join(box.root, "app")) {
  box.write(join(folder, "package.json"), "{}");
  const { status, stderr } = await box.start(["npm", "install", "--ignore-scripts", "--no-audit", ...tarballs], {
    cwd: folder,
  });
  if (status !== 0) throw new Error(stderr);
  return folder;
}

test("the tarballs launch under Node and Bun, with install scripts off", async () => {
  await using box = new Sandbox();
  const app = await install(box, registry.tarballs);
  const script = `import { execute } from "opencode-multi-model";
    const knownModels = ["scripted/alpha"];
    console.log((await execute({ sessionName: process.argv[2], models: knownModels }, { knownModels })).output);`;
  for (const runtime of ["node", "bun"]) {
    const { stdout } = await box.start([program(runtime), box.write(join(app, "launch.mjs"), script), runtime]);
    expect(stdout).toStartWith("Launched 1 lane");
  }
  expect(box.panes().sort()).toEqual(["bun/alpha", "node/alpha"]);
  expect(
    box.run(
      [program("node"), "-e", 'import("opencode-multi-model/server").then((plugin) => console.log(plugin.default.id))'],
      { cwd: app },
    ),
  ).toBe("opencode-multi-model");
  const { version } = JSON.parse(fs.readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(box.run([join(app, "node_modules/.bin/multi-model"), "--version"])).toBe(`multi-model ${version}`);
});

const [GLIBC, MUSL, ALPINE] = ["/lib64/ld-linux-x86-64.so.2", "/lib/ld-musl-x86_64.so.1", "/etc/alpine-release"];
test.each([
  ["Debian", [GLIBC], "gnu"],
  ["Debian with musl", [GLIBC, MUSL], "gnu"],
  ["Guix", [], "gnu"],
  ["Alpine", [MUSL, ALPINE], "musl"],
  ["Alpine with gcompat", [GLIBC, MUSL, ALPINE], "musl"],
  ["Void for musl", [MUSL], "musl"],
])("the loaders of %s choose its binary", (_, files: string[], libc) => {
  expect(platform("linux-x64", (path) => files.includes(path))).toBe(`linux-x64-${libc}`);
});

test("with no binary for the platform, the error says what to do", async () => {
  await using box = new Sandbox();
  const app = await install(box, registry.tarballs.slice(0, 1));
  const { status, stderr } = box.attempt([join(app, "node_modules/.bin/multi-model"), "doctor"]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/no binary for .*optional dependencies/);
});

describe.each(VERSIONS)("opencode %i", (version) => {
  test("one line in opencode.json gives the command and the tool, which needs no Node", async () => {
    const args = { sessionName: "run", models: [MODELS[0]], prompt: "Lane task", base: null };
    const calls = [{ ...args, samples: "many" }, { ...args, models: ["alpah"] }, args];
    await using box = new Sandbox({
      version,
      script: hostCalls(calls.map((call) => ({ call: ["multi-model", call] }))),
    });
    box.env.npm_config_registry = registry.url;
    for (const name of ["node", "npm", "cargo"]) box.write(join(box.bin, name), "#!/bin/sh\nexit 127\n", 0o755);
    box.env.MULTI_MODEL_LOG = join(box.root, "log");
    box.configure({ model: `scripted/${HOST_MODEL}`, plugin: ["opencode-multi-model"] });

    await askHost(box, "/multi-model fix it");
    const [wrongType, wrongModel, launched] = await hostResults(box, 3);
    expect(wrongType).toMatch(/samples.*expected (a number|integer|number)/i);
    expect(wrongModel).toContain("Did you mean scripted/alpha?");
    expect(launched).toStartWith("Launched 1 lane");
    await box.sees("alpha", "Done.");

    const [first] = box.provider.turns;
    expect(first.prompt).toMatch(/^Use the multi-model tool.*fix it/s);
    const offered = (first.body.tools as any[]).find((tool) => tool.function.name === "multi-model");
    expect(offered.function.parameters.required).toEqual(["sessionName"]);
    expect(box.read("../log")).not.toContain("opencode models");
  });
});

describe("the tool file, copied into a project for opencode 1", () => {
  const files = {
    ".opencode/tools/multi-model.ts": fs.readFileSync(join(ROOT, ".opencode/tools/multi-model.ts"), "utf8"),
  };
  const script = hostCalls([
    { call: ["multi-model", { sessionName: "run", models: MODELS.slice(0, 2), prompt: "Lane task" }] },
  ]);
  const config = { model: `scripted/${HOST_MODEL}` };

  test("launches, and does not break the lanes, where the addon is missing", async () => {
    await using box = new Sandbox({
      files: { ...files, ".gitignore": "node_modules\npackage*.json\n" },
      script,
      config,
    });
    await install(box, registry.tarballs, box.repo);
    await askHost(box);
    expect((await hostResults(box, 1))[0]).toStartWith("Launched 2 lanes");
    for (const lane of ["alpha", "beta"]) await box.sees(lane, "Done.");
    const lanes = box.provider.turns.filter((turn) => turn.prompt === "Lane task");
    expect(lanes.map((turn) => turn.model).sort()).toEqual(["alpha", "beta"]);
  });

  test("says how to get the addon, and does not run the project's own index.js", async () => {
    await using box = new Sandbox({ files: { ...files, "index.js": "throw new Error('ran')" }, script, config });
    await askHost(box);
    expect((await hostResults(box, 1))[0]).toMatch(/could not be loaded.*opencode-multi-model.*plugin list/s);
  });
});
