// A project's settings run a command, or spend more, only with the user's say.

import { expect, test } from "bun:test";
import { createTool } from "../../lib/tools.js";
import { MODELS } from "../rig/sandbox.ts";
import { heldRun } from "../rig/state.ts";

const FILE = ".opencode/multi-model.json";

test("a command that a model wrote into the settings is asked about once, and again when it changes", async () => {
  await using box = await heldRun(0);
  const asked: string[] = [];
  const launch = (isAllowed: boolean) => {
    const ask = async ({ permission, patterns }) => {
      asked.push(`${permission} ${patterns}`);
      if (!isAllowed) throw new Error("Refused");
    };
    const args = { sessionName: "run", models: [MODELS[0]], dryRun: true };
    const tool = createTool({ env: box.env, knownModels: MODELS });
    return tool.execute(args, { directory: box.repo, metadata() {}, ask }).catch(String);
  };
  box.commit({ [FILE]: '{ "setup": "touch ran", "samples": 3 }' });
  expect(await launch(false)).toBe("Error: Refused");
  expect(await launch(true)).toStartWith("Would launch 3 lanes");
  expect(await launch(false)).toStartWith("Would launch 3 lanes");
  box.write(FILE, '{ "setup": "touch other", "samples": 3 }');
  expect(await launch(false)).toBe("Error: Refused");
  expect(asked).toEqual(["bash touch ran", "bash touch ran", "multi-model-spend samples: 3", "bash touch other"]);
});

test("a script runs only what is committed or allowed, and a terminal asks", async () => {
  await using box = await heldRun(0);
  const rehearse = () => box.launch(1, { dryRun: true });
  box.write(FILE, '{ "setup": "sleep 600", "samples": 3, "maxMinutes": 1000 }');
  box.settings({ maxMinutes: 2 });
  expect((await rehearse()).error).toMatchObject({
    code: "not-allowed",
    message: expect.stringContaining("sleep 600"),
  });
  box.commit({});
  expect((await rehearse()).output).toMatch(/^Would launch 1 lane.*above your own, 2.*samples cost money/s);

  box.terminal();
  box.type("user", `${box.command} launch run -m ${MODELS[0]} --dry-run`);
  await box.sees("user", "[y/N]");
  box.type("user", "y");
  await box.sees("user", "Would launch 3 lanes");
  expect((await box.cli(["allow"])).stdout).toContain("nothing new");
});
