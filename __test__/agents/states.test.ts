// States that real agents reach only now and then.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { MAINLY_2 } from "../rig/programs.ts";
import { COST, Sandbox } from "../rig/sandbox.ts";
import { reach } from "../rig/state.ts";

test.each(MAINLY_2)("opencode %i: a lane that is interrupted with Esc says so", async (version) => {
  await using box = new Sandbox({ version, script: () => ({ shell: "touch begun; sleep 600" }) });
  await box.launchAgents(1, { prompt: "Work" });
  await box.until(() => box.exists(box.lane("alpha", "begun")));
  await box.sees("alpha", "sleep 600");
  await box.until(async () => {
    box.tmux("send-keys", "-t", box.pane("alpha"), "Escape");
    await Bun.sleep(300);
    return /alpha +interrupted/.test((await box.call("status")).output);
  });
  expect(await reach(box, "idle")).toMatchObject([{ detail: "interrupted" }]);
});

test("opencode 2: a lane works on while its background command runs, and a large attachment hides nothing", async () => {
  const steps: any[] = [
    { call: ["shell", { command: 'until [ -e "$HOME/go" ]; do sleep 0.05; done', background: true }] },
    { call: ["read", { path: "large.pdf" }] },
  ];
  await using box = new Sandbox({
    version: 2,
    files: { "large.pdf": `%PDF-1.4\n${"x".repeat(9 << 20)}` },
    script: ({ prompts }) => steps.shift() ?? { say: prompts.at(-1).includes("until") ? "Woken." : "Waiting." },
  });
  await box.launchAgents(1, { prompt: "Work" });
  await box.until(async () => (await box.call("status")).run.lanes[0].detail === "background-command");
  expect((await box.call("wait", { timeout: 0.3 })).error.code).toBe("timeout");
  box.write(join(box.home, "go"), "");
  const [lane] = (await box.call("wait")).run.lanes;
  expect(lane).toMatchObject({ state: "idle", lastWords: "Woken.", cost: expect.closeTo(4 * COST) });
});

test("opencode 2: a launch outwaits a slow plugin, and is refused with the service turned off", async () => {
  const slow = 'export default { id: "slow", setup: () => new Promise((done) => setTimeout(done, 8000)) };';
  await using box = new Sandbox({ version: 2, files: { ".opencode/plugins/slow.js": slow } });
  expect(await box.launch(1, { dryRun: true }, { knownModels: undefined })).toMatchObject({ ok: true });

  await box.start(["opencode", "service", "set", "disabled", "true"]);
  expect((await box.launch()).error.hint).toContain("opencode service set disabled false");
  expect(box.leftovers()).toEqual([]);
  expect((await box.call("doctor")).output).toContain("service is turned off");
});

test("opencode 1: follow-ups that opencode rejects wait, and go with the next", async () => {
  const gate = `import fs from "node:fs";
    export default { id: "gate", server: async () => ({ async "chat.message"() {
      if (fs.existsSync(process.env.HOME + "/closed")) throw new Error("Closed");
    } }) };`;
  await using box = new Sandbox({ files: { ".opencode/plugins/gate.js": gate } });
  await box.launchAgents(1, { prompt: "Work" });
  await reach(box, "idle");
  const closed = box.write(join(box.home, "closed"), "");
  for (const text of ["One", "Two"]) await box.call("send", { run: "run", text });
  expect((await reach(box, "failed"))[0].error.message).toContain("It waits in");

  fs.rmSync(closed);
  await box.call("send", { run: "run", text: "Three" });
  await box.call("wait");
  expect(box.provider.turns.map((turn) => turn.prompt)).toEqual(["Work", "One", "Two", "Three"]);
});
