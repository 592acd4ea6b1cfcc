// The starter under each shell that is /bin/sh somewhere. `MORE_SHELLS` adds others, such as Apple's bash 3.2.

import { describe, expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { program } from "../rig/programs.ts";
import { isAlive, Sandbox } from "../rig/sandbox.ts";
import { watchStarts } from "../rig/starts.ts";
import { reach } from "../rig/state.ts";

/** Points the starter at `shell`, under the name sh, just before its window runs it. */
function startingWith(shell: string) {
  const box = new Sandbox();
  const [sh, starter] = [join(box.root, "sh"), box.lane(".run", "lanes/alpha/start")];
  fs.symlinkSync(program(shell), sh);
  const repoint = `text=$(sed 's|/bin/sh "$0"|${sh} "$0"|' ${starter}) && printf '%s\\n' "$text" >${starter}`;
  box.wrap("tmux", `case "$*" in *lanes/alpha/start*) ${repoint};; esac`);
  const press = (key: string) => box.tmux("send-keys", "-t", box.pane("alpha"), key);
  const isUnderIt = () => box.run(["ps", "-o", "command=", "-p", ...box.panes("#{pane_pid}")]).startsWith(`${sh} `);
  return { box, press, isUnderIt };
}

describe.each(["dash", "bash", ...(process.env.MORE_SHELLS?.split(" ") ?? [])])("with %s as sh", (shell) => {
  test("set-up carries on after Ctrl-Z, and fails on Ctrl-C", async () => {
    const { box, press, isUnderIt } = startingWith(shell);
    await using _ = box;
    box.settings({ setup: 'echo ready; read line; echo "got $line"; sleep 600' });
    await box.launch();
    await box.sees("alpha", "ready");
    expect(isUnderIt()).toBe(true);
    press("C-z");
    box.type("alpha", "more");
    await box.sees("alpha", "got more");
    press("C-c");
    expect(await reach(box, "failed")).toMatchObject([{ error: { code: "setup-failed" } }]);
  });

  test("the lane's state follows the user's own window format, once however often it starts", async () => {
    const { box } = startingWith(shell);
    await using _ = box;
    const format = "#[fg=red]#I ## %H #{?window_active,a,b}";
    const options = ["window-status-format", "window-status-current-format"];
    box.write(join(box.home, ".tmux.conf"), options.map((option) => `set -gw ${option} '${format}'\n`).join(""));
    box.settings({ setup: "false" });
    for (const start of [() => box.launch(), () => box.call("resume")]) {
      await start();
      await reach(box, "failed");
      await box.until(() => box.panes("#{@multi-model-state}").includes("failed"));
      for (const option of options) expect(box.panes(`#{${option}}`)).toEqual([`${format}(#{@multi-model-state})`]);
    }
  });

  test("opencode carries on after each Ctrl-Z, and its death shows no secret", async () => {
    const { box, press } = startingWith(shell);
    await using _ = box;
    const starts = watchStarts(box);
    await box.launch(1, { prompt: "Work" }, { env: { OPENCODE_CONFIG_CONTENT: '{"username":"the-secret"}' } });
    await box.sees("alpha", "Done.");
    const log = join(box.root, "output");
    box.tmux("pipe-pane", "-t", box.pane("alpha"), `cat >${log}`);
    for (const round of [1, 2]) {
      press("C-z");
      // It goes to the terminal's other screen again.
      await box.until(() => box.read(log)?.split("\x1b[?1049h").length > round);
      await box.sees("alpha", "Done.");
    }
    const [{ pid }] = await starts(1);
    expect(isAlive(pid)).toBe(true);
    process.kill(pid, "SIGKILL");
    await box.until(() => {
      box.type("alpha", "echo $((6 * 7))x");
      return box.read(log).includes("42x");
    });
    expect(box.read(log)).not.toContain("the-secret");
    expect(box.processes().filter(({ command }) => command.startsWith("sleep"))).toEqual([]);
  });
});
