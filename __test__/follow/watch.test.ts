// The dashboard in a real tmux window, read from the screen.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { COMMAND } from "../rig/programs.ts";
import { Sandbox } from "../rig/sandbox.ts";
import { editedRun } from "../rig/state.ts";

function open(box: Sandbox, line = `node ${COMMAND} watch run`) {
  box.terminal("user", 80, 24);
  box.type("user", `before=$(stty -g); ${line}; echo "ended $? $([ "$before" = "$(stty -g)" ] && echo sane)"`);
  return (...keys: string[]) => box.tmux("send-keys", "-t", box.pane("user"), ...keys);
}

async function expectTerminalBack(box: Sandbox) {
  await box.sees("user", "ended 0 sane");
  expect(box.tmux("display", "-p", "-t", box.pane("user"), "#{alternate_on} #{cursor_flag}")).toBe("0 1");
}

test("it follows real agents, sends a follow-up, visits a window and stops the run", async () => {
  await using box = new Sandbox({
    version: 2,
    config: { permission: { bash: "ask" } },
    script: ({ model, prompt }) => (model === "beta" ? { shell: "true" } : { say: `Heard \x1b]2;pwned\x07${prompt}` }),
  });
  await box.launchAgents(2, { prompt: "Work" });
  const press = open(box, `env -u TMUX node ${COMMAND} watch`);
  await box.until(() => /alpha +idle .*\$0.0045 +none +Heard ␛.*\n +beta +NEEDS INPUT/.test(box.screen("user")));
  press("s", "again, q", "Enter");
  await box.sees("user", "alpha: sent");
  press("Escape");
  await box.sees("user", "pwned␇again, q");
  expect(box.panes("#{pane_title}")).not.toContain("pwned");

  press("j", "Enter");
  await box.until(() => box.tmux("list-clients", "-F", "#{session_name}/#{window_name}") === "run/beta");
  box.tmux("detach-client", "-s", "run");
  await box.until(() => /LAST WORDS *\n +alpha .*\n> beta .*q quit/s.test(box.screen("user")));
  press("x", "y");
  await box.until(() => /beta +stopped/.test(box.screen("user")));
  press("q");
  await expectTerminalBack(box);
});

test("it shows diffs, follows a resize, answers during a compare, and picks only when told yes", async () => {
  await using box = await editedRun({ code: "" }, [{ code: "first\n" }, { code: "second\n" }]);
  box.settings({ check: 'until [ -e "$HOME/go" ]; do sleep 0.05; done; grep -q second code' });
  const press = open(box, `NO_COLOR=1 node ${COMMAND} watch run`);
  await box.sees("user", "+first");
  expect(box.tmux("capture-pane", "-pe", "-t", box.pane("user"))).not.toMatch(/[[;]3[1-8][;m]/);
  box.write(box.lane("alpha", "code"), "by hand\n");
  await box.sees("user", "+by hand");
  press("c");
  await box.sees("user", "Checking the base");
  press("Down");
  await box.sees("user", "+second");
  box.write(join(box.home, "go"), "");
  await box.sees("user", "beta wins");

  box.tmux("resize-window", "-t", box.pane("user"), "-x", "170", "-y", "10");
  await box.until(() => /alpha .*beta wins/.test(box.screen("user")));
  box.tmux("resize-window", "-t", box.pane("user"), "-x", "3", "-y", "2");
  press("j");
  box.tmux("resize-window", "-t", box.pane("user"), "-x", "80", "-y", "24");
  press("p", "n", "p");
  await box.sees("user", "Merge beta into your checkout?");
  expect(box.read("code")).toBe("");
  press("y");
  await box.sees("user", "Picked beta");
  expect(box.read("code")).toBe("second\n");
  press("C-c");
  await expectTerminalBack(box);
});

test.each(["a signal", "a closed window"])("%s ends it, and the check that it was running", async (how) => {
  await using box = await editedRun({ code: "" }, [{}]);
  box.settings({ check: "sleep 601" });
  const running = (words: string) => box.processes().filter(({ command }) => command.includes(words));
  const [press, before] = [open(box), box.leftovers()];
  await box.sees("user", "No changes.");
  press("c");
  await box.until(() => running("sleep 601").length > 0);
  if (how === "a signal") process.kill(running("watch run")[0].pid, "SIGTERM");
  else box.tmux("kill-pane", "-t", box.pane("user"));
  await box.until(() => running("watch run").length === 0);
  expect([running("sleep 601"), box.leftovers()]).toEqual([[], before]);
  if (how === "a signal") await expectTerminalBack(box);
});

test("without a terminal it says what to use instead", async () => {
  await using box = new Sandbox();
  expect(await box.cli(["watch"])).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("status RUN"),
  });
});
