// `npm run setup`, after its build: the command on PATH and the plugin in the real opencode, and the way back.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { MAINLY_2, program, ROOT } from "../rig/programs.ts";
import { Sandbox } from "../rig/sandbox.ts";
import { openScreen } from "../rig/screen.ts";

function newcomer(version: 1 | 2) {
  const box = new Sandbox({ version, hasCatalogue: true });
  box.env.PATH = `${box.home}/.local/bin:${box.env.PATH}`;
  const setUp = (...flags: string[]) => box.start([program("node"), join(ROOT, "scripts/install.js"), ...flags]);
  return {
    box,
    setUp,
    file: join(box.home, ".config/opencode/opencode.json"),
    link: join(box.home, ".local/bin/multi-model"),
  };
}

test.each(MAINLY_2)("opencode %i gets /lanes and the shell gets the command, until that is undone", async (version) => {
  const { box, setUp, file, link } = newcomer(version);
  await using _ = box;
  const settings = { $schema: "https://opencode.ai/config.json", ...JSON.parse(box.read(file)) };
  const typed = `// My settings\n${JSON.stringify(settings, null, 2)}\n`;
  fs.rmSync(file);
  fs.symlinkSync(box.write("../dotfiles/opencode.json", typed), file);

  expect((await setUp()).stdout).toMatch(/^Linked .*Added the plugin to .*opencode.json.*--undo/s);
  expect((await setUp()).stdout).toStartWith("Nothing needed changing");
  expect(box.sh("multi-model doctor")).toContain(`listed in ${file}`);
  const user = await openScreen(box, 100);
  await user.command("/lanes", "See and finish");
  await user.sees("There is no run here");

  await setUp("--undo");
  expect([box.read(file), fs.lstatSync(file).isSymbolicLink(), box.exists(link)]).toEqual([typed, true, false]);
});

test("broken settings, or another command of that name, are named, and nothing is changed", async () => {
  const { box, setUp, file, link } = newcomer(2);
  await using _ = box;
  box.write(file, '{\n  "model": \n}');
  expect(await setUp()).toMatchObject({ status: 1, stderr: expect.stringMatching(/opencode.json: .*line 3/) });
  expect(box.exists(link)).toBe(false);
  box.write(file, "{}");
  box.write(link, "theirs");
  expect((await setUp()).stderr).toContain("not from this clone");
  expect([box.read(file), box.read(link)]).toEqual(["{}", "theirs"]);
});
