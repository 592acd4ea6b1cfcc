// Compiles from scratch, so it has a script of its own: `npm run test:git-install`. It installs HEAD.

import { expect, test } from "bun:test";
import { homedir } from "node:os";
import { join } from "node:path";
import { ROOT } from "./rig/programs.ts";
import { JAVASCRIPT, TASK } from "./rig/projects.ts";
import { Sandbox } from "./rig/sandbox.ts";
import { attempting } from "./rig/screen.ts";

test("a local git URL builds the addon as it installs, and races", async () => {
  await using box = new Sandbox({ version: 2, files: JAVASCRIPT.base, script: attempting });
  const app = join(box.root, "app");
  box.write(join(app, "package.json"), "{}");
  // The build needs the user's own Rust and package settings.
  const install = Bun.spawn(["npm", "install", `git+file://${ROOT}`], {
    cwd: app,
    env: { ...process.env, HOME: homedir() },
  });
  expect(await install.exited).toBe(0);
  const { stdout } = await box.start([
    join(app, "node_modules/.bin/multi-model"),
    "race",
    TASK,
    "-m",
    "alpha",
    "-m",
    "beta",
  ]);
  expect(stdout).toStartWith("Your call: your tests do not choose between alpha, beta.");
}, 1_800_000);
