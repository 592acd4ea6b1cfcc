// The arithmetic of the judge's benchmark, with scripted judges whose accuracy is known.

import { expect, test } from "bun:test";
import { attempt, interval, summary } from "../bench/labelled.ts";
import { Sandbox } from "../rig/sandbox.ts";
import { favouring } from "../rig/state.ts";

test("the interval is Wilson's", () => {
  expect(interval(81, 263)).toEqual([expect.closeTo(0.2553, 4), expect.closeTo(0.3662, 4)]);
});

test("a judge that is always right, always wrong, or always for the first scores all, none, and chance", async () => {
  await using box = new Sandbox({ version: 2, files: { code: "old\n" } });
  await box.start(["opencode", "service", "start"]);
  const lanes = ["wrong", "right"].map((word) => ({
    patch: `--- a/code\n+++ b/code\n@@ -1 +1 @@\n-old\n+${word}\n`,
    resolved: word === "right",
  }));
  const task = { repo: box.repo, base_commit: "main", task: "Mend it", lanes };
  const scores: string[] = [];
  for (const favourite of ["+right", "+wrong", "+"]) {
    box.provider.script = favouring(favourite);
    scores.push(summary([await attempt(task, "scripted/zeta", box.env)]));
  }
  const rest =
    "\nProbes: 0 of 1 ran; 0 faults, 0 remarks, 0 free choices; 0 changed the choice\nCost with probes: $0.0180";
  expect(scores).toEqual([
    `Right in 1 of 1 (21% to 100%); chance gives 0.5.\njudged: right in 1 of 1\nWithout probes: right in 1${rest}`,
    `Right in 0 of 1 (0% to 79%); chance gives 0.5.\njudged: right in 0 of 1\nWithout probes: right in 0${rest}`,
    `Right in 0.5 of 1 (5% to 95%); chance gives 0.5.\nnone: right in 0.5 of 1\nWithout probes: right in 0.5${rest}`,
  ]);
  expect(box.exists(box.data)).toBe(false);
});
