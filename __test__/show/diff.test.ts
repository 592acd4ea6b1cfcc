// diff, in a pipe and on a terminal.

import { expect, test } from "bun:test";
import { COMMAND } from "../rig/programs.ts";
import { editedRun, patchRun } from "../rig/state.ts";

test("committed, uncommitted and untracked work is one diff, under the user's settings", async () => {
  await using box = await editedRun({ a: "1\n", b: "2\n" }, [{ a: "committed\n" }, { a: "other\n" }]);
  box.sh("git commit -qam One; echo edited >b; echo untracked >c", box.lane("alpha"));
  box.git("config", "diff.noprefix", "true");
  const { stdout } = await box.cli(["diff", "run", "alpha"]);
  expect(stdout).toMatch(/^diff --git a a\n.*\+committed.*\+edited.*\+untracked\n$/s);
  expect(await box.call("diff", { run: "run", lane: "alpha" })).toMatchObject({ diff: stdout, truncated: false });
  expect((await box.cli(["diff", "run", "alpha", "beta"])).stdout).toContain("-committed\n+other");
  expect((await box.cli(["diff", "run", "alpha", "--stat"])).stdout).toContain("3 files changed");

  box.git("config", "color.ui", "always");
  expect((await box.cli(["diff", "run", "alpha"])).stdout).toContain("\x1b[");
  expect((await box.cli(["diff", "run", "alpha"], { env: { NO_COLOR: "1" } })).stdout).toBe(stdout);
  box.sh("seq 400000 >long", box.lane("alpha"));
  expect(await box.start(["sh", "-c", `node ${COMMAND} diff run alpha | head -c 1 >/dev/null`])).toMatchObject({
    stderr: "",
  });
  expect((await box.call("diff", { run: "run", lane: "alpha" })).truncated).toBe(true);
});

test("on a terminal it goes through the pager, and a file's control sequences do not", async () => {
  await using box = await patchRun({ a: "" }, [{ a: "plain\r\n" }, { a: "\x1b]2;pwned\x07\n" }]);
  box.git("config", "core.pager", "sed 's/^/paged /'");
  box.terminal();
  box.type("user", `for lane in alpha beta; do node ${COMMAND} diff run $lane; done`);
  await box.sees("user", "paged +␛]2;pwned␇");
  expect(box.screen("user")).toContain("paged +plain");
  expect(box.panes("#{pane_title}")).not.toContain("pwned");
});
