// What is particular to opencode 2's shared service, and to telling the versions apart.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { Sandbox } from "../rig/sandbox.ts";

const address = (box: Sandbox) => JSON.parse(box.read(join(box.env.XDG_STATE_HOME, "opencode/service.json")) ?? "");
const conversations = async (box: Sandbox) =>
  JSON.parse((await box.start(["opencode", "api", "GET", "/api/session"])).stdout).data;

test("a stopped service is started, a variant is used, and the password is written nowhere", async () => {
  await using box = new Sandbox({ version: 2 });
  const result = await box.launch(
    0,
    { models: ["scripted/alpha#high"], prompt: "Work" },
    { env: { MULTI_MODEL_LOG: "../log" } },
  );
  await box.sees("alpha-high", "Done.");
  expect(box.provider.turns[0].body.reasoning_effort).toBe("high");

  const { password } = address(box);
  expect(box.read("../log")).toContain("POST /api/session");
  for (const text of [JSON.stringify(result), box.read("../log"), box.run(["ps", "-eo", "command"])])
    expect(text).not.toContain(password);
  expect(box.attempt(["grep", "-rlF", "-e", password, box.data]).stdout).toBe("");
});

test("a service that is killed between two lanes is started again", async () => {
  await using box = new Sandbox({ version: 2 });
  await box.start(["opencode", "service", "start"]);
  box.settings({ setup: 'until [ -e "$HOME/go" ]; do sleep 0.05; done' });
  box.write(".git/hooks/post-checkout", `#!/bin/sh\ncase $PWD in */beta) kill -9 ${address(box).pid};; esac\n`, 0o755);
  await box.launchAgents(2, { prompt: "Work" });
  box.write(join(box.home, "go"), "");
  for (const lane of ["alpha", "beta"]) await box.sees(lane, "Done.");
  expect(box.provider.billed.sort()).toEqual(["alpha", "beta"]);
});

test("a run can be cleaned when the service is down and cannot be started", async () => {
  await using box = new Sandbox({ version: 2 });
  box.settings({ setup: "sleep 600" });
  await box.launch(1);
  await box.start(["opencode", "service", "stop"]);
  box.wrap("opencode", "exit 127");
  expect(await box.call("clean", { run: "run" })).toMatchObject({ ok: true, partial: false });
});

test("a service that will not start is a clear error", async () => {
  await using box = new Sandbox({ version: 2 });
  box.wrap("opencode", '[ "$1" = service ] && echo port taken >&2 && exit 1');
  expect((await box.launch()).error).toMatchObject({ code: "service", message: expect.stringContaining("port taken") });
  expect(box.leftovers()).toEqual([]);
});

test("undoing a lane deletes its conversation, and nothing was sent", async () => {
  await using box = new Sandbox({ version: 2 });
  box.wrap("tmux", '[ "$1" = send-keys ] && exit 1');
  expect((await box.launch(1, { prompt: "Work" })).ok).toBe(false);
  expect([await conversations(box), box.provider.billed, box.leftovers()]).toEqual([[], [], []]);
});

test("an unknown major version is refused, and nothing is left", async () => {
  await using box = new Sandbox();
  box.wrap("opencode", '[ "$1" = --version ] && echo opencode v3.0.0 && exit');
  expect((await box.launch(1)).output).toContain("opencode 1 and 2");
  expect(box.leftovers()).toEqual([]);
});
