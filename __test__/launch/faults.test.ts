// Ctrl-C, disks that take no more, and a tmux server that dies: a clear error, nothing lost, nothing left running.

import { expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { COMMAND, program } from "../rig/programs.ts";
import type { Sandbox } from "../rig/sandbox.ts";
import { editedRun, fingerprint, heldRun, reach } from "../rig/state.ts";

const RUN = { run: "run" };
const INTERRUPT = 'kill -INT "$(cat "$SANDBOX/pid")"; exec sleep 601';
const hanging = (box: Sandbox) => box.processes().filter(({ command }) => command.includes("sleep 601"));

/** Returns a check that the lane and the checkout can still be had as they are now. */
function remember(box: Sandbox) {
  const both = () => [box.lane("alpha"), box.repo].map((folder) => fingerprint(box, folder));
  const before = both();
  return async () => {
    await box.call("clean", RUN);
    expect(box.leftovers()).toEqual([]);
    await box.call("restore", RUN);
    expect(both()).toEqual(before);
  };
}

test.each([
  ["status run", "git", "ls-files"],
  ["wait run", "tmux", "list-panes"],
  ["exec run -- git log", "git", "log"],
  ["diff run alpha --json", "git", "write-tree"],
  ["compare run --check true", "git", "write-tree"],
  ["compare run --check true", "git", "worktree add"],
  ["compare run --check git\tlog", "git", "log"],
  ["resume run", "tmux", "list-panes"],
  ["clean run", "git", "commit-tree"],
  ["clean run", "git", "branch -D"],
  ["restore run", "git", "worktree add"],
  ["prune --older-than 0", "git", "update-ref"],
])("Ctrl-C in `%s`, during %s %s", async (line, name, at) => {
  await using box = await editedRun({ a: "1\n" }, [{ a: "lane\n", b: "lane\n" }]);
  const expectNothingLost = remember(box);
  if (/^(restore|prune)/.test(line)) await box.call("clean", RUN);
  box.wrap(name, `case "$*" in *"${at}"*) ${INTERRUPT};; esac`);
  const script = 'echo $$ >"$SANDBOX/pid"; exec "$@"';
  const { status, stdout, stderr } = await box.start([
    "sh",
    "-c",
    script,
    "sh",
    program("node"),
    COMMAND,
    ...line.split(" "),
  ]);
  fs.rmSync(join(box.bin, name));
  expect([status, stdout + stderr, hanging(box)]).toEqual([1, expect.stringContaining("Error: Cancelled."), []]);
  await expectNothingLost();
});

test.each(["clean run", "pick run alpha", "compare run --check true"])("`%s` with no room for a file", async (line) => {
  await using box = await editedRun({ a: "1\n" }, [{ a: "lane\n" }]);
  box.write(box.lane("alpha", "large"), crypto.getRandomValues(new Uint8Array(60_000)));
  const expectNothingLost = remember(box);
  const { status, stdout, stderr } = await box.start(["sh", "-c", `ulimit -f 40; exec node ${COMMAND} ${line}`]);
  expect([status, stdout + stderr]).toEqual([1, expect.stringContaining("File too large")]);
  await expectNothingLost();
});

test("a data folder that cannot be written is named, and runs can still be looked at", async () => {
  await using box = await editedRun({ a: "1\n" }, [{ a: "lane\n" }]);
  const [expectNothingLost, before] = [remember(box), box.leftovers()];
  // Modes do not stop root, so a file stands where the first write needs a folder.
  const locks = join(box.data, ".locks");
  fs.rmSync(locks, { recursive: true });
  box.write(locks, "");
  for (const result of [await box.launch(1, { sessionName: "other" }), await box.call("clean", RUN)]) {
    expect(result.error).toMatchObject({ code: "io", message: expect.stringContaining(locks) });
  }
  expect([(await reach(box, "stopped"))[0].changes.files, box.leftovers()]).toEqual([1, before]);
  fs.rmSync(locks);
  await expectNothingLost();
});

test("when tmux dies between two lanes, the launch says which failed, and resume opens them all", async () => {
  await using box = await heldRun(0);
  box.wrap("tmux", 'case $* in *new-window*) "$REAL" kill-server;; esac');
  const { partial, run } = await box.launch(2);
  fs.rmSync(join(box.bin, "tmux"));
  expect([partial, run.lanes[1].error.message]).toEqual([true, expect.stringMatching(/tmux/)]);
  await reach(box, "stopped", "failed");
  await box.until(() => box.processes().length === 0);
  await box.call("resume", RUN);
  await reach(box, "starting", "starting");
});

test("an agent that runs and reports nothing is unknown, with no figures", async () => {
  await using box = await heldRun(0);
  box.settings({});
  box.wrap("opencode", "case $1 in --model) exec sleep 600;; esac");
  await box.launch(1);
  const phase = join(box.data, "run/.run/lanes/alpha/phase");
  await box.until(() => box.read(phase)?.includes("agent"));
  fs.utimesSync(phase, 0, 0);
  expect((await reach(box, "unknown"))[0]).toMatchObject({ cost: null, tokens: null, seconds: null });
});
