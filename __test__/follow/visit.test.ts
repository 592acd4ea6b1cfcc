// path, exec and attach.

import { expect, test } from "bun:test";
import { COMMAND } from "../rig/programs.ts";
import { heldRun } from "../rig/state.ts";

test("path prints a lane's folder, and a slip gets a suggestion", async () => {
  await using box = await heldRun(2);
  expect((await box.cli(["path", "run", "beta"])).stdout).toBe(`${box.lane("beta")}\n`);
  expect((await box.cli(["path", "rnu", "beta"])).stderr).toContain('no run "rnu". Did you mean run?');
  expect((await box.cli(["path", "run", "alpah"])).stderr).toContain('no lane "alpah". Did you mean alpha?');
  box.tmux("kill-server");
  expect((await box.launch()).output).toMatch(/resume run.*clean run/);
});

test("exec labels each lane's output, and its status says how many succeeded", async () => {
  await using box = await heldRun(2);
  const script = 'printf "%s \\033[2J\\n" "$1"; printf "$(basename "$PWD")" >&2; [ "$MULTI_MODEL_LANE" = alpha ]';
  const { status, stdout } = await box.cli(["exec", "run", "--", "sh", "-c", script, "sh", "$(id)"]);
  expect([status, ...stdout.trim().split("\n").sort()]).toEqual([
    3,
    "[alpha] $(id) ␛[2J",
    "[alpha] alpha",
    "[beta] $(id) ␛[2J",
    "[beta] Failed to run sh: exit status 1",
    "[beta] beta",
  ]);
  const { lanes } = await box.call("exec", { run: "run", lanes: ["beta"], command: ["pwd"] });
  expect(lanes).toEqual([{ name: "beta", code: 0, output: `${box.lane("beta")}\n`, error: null }]);
  expect((await box.start(["sh", "-c", `node ${COMMAND} exec run -- yes | head -n 1`])).stdout).toMatch(
    /^\[\w+\] y\n$/,
  );
});

test("attach goes to a lane's window, and clean works from inside it", async () => {
  await using box = await heldRun(2);
  box.terminal();
  box.type("user", `env -u TMUX node ${COMMAND} attach run beta`);
  await box.until(() => box.tmux("list-clients", "-F", "#{session_name}/#{window_name}") === "run/beta");
  box.tmux("send-keys", "-t", box.pane("beta"), "C-c");
  await box.sees("beta", "set-up failed");
  box.type("beta", `node ${COMMAND} clean run`);
  await box.until(() => box.leftovers().length === 0);
});
