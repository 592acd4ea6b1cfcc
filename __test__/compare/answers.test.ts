// Runs whose result is what the agents say, on both real opencodes.

import { expect, test } from "bun:test";
import { MAINLY_2 } from "../rig/programs.ts";
import { MODELS, Sandbox } from "../rig/sandbox.ts";
import { favouring } from "../rig/state.ts";

const LONG = `# Review\n\n${"A **long** finding. ".repeat(400)}<img src=x> The end.`;
const QUESTION = {
  questions: [{ question: "Which file?", header: "File", options: [{ label: "This", description: "One" }] }],
};

test.each(MAINLY_2)(
  "opencode %i: answers are read whole, judged, shown on the page and the dashboard, and kept",
  async (version) => {
    const steps = { alpha: { say: "Short." }, beta: { say: LONG }, gamma: { call: ["question", QUESTION] } };
    await using box = new Sandbox({ version, script: (turn) => steps[turn.model] ?? favouring("finding")(turn) });
    await box.launchAgents(3, { prompt: "Review it" });
    const { run, output } = await box.call("wait");
    expect(run.lanes.map((lane) => lane.lastWordsCut)).toEqual([false, true, false]);
    expect(output).toMatch(/gamma: Asks: Which file\? \(This\).*multi-model read run/s);
    expect((await box.cli(["read", "beta"])).stdout).toBe(`${LONG}\n`);

    expect((await box.call("compare", { check: "false" })).output).toMatch(
      /answers are the results.*alpha: It said: Short.*Which file/s,
    );
    const judged = await box.call("compare", { judge: "scripted/zeta", html: "../page.html" }, { knownModels: MODELS });
    expect(judged.output).toMatch(
      /^beta wins.*They agree: On much.*They disagree: On the cause.*multi-model read run beta/s,
    );
    expect(box.read("../page.html")).toContain("<strong>long</strong> finding. &lt;img src=x&gt; The end.");

    box.terminal();
    box.type("user", `${box.command} watch`);
    await box.sees("user", "No changes.");
    box.tmux("send-keys", "-t", box.pane("user"), "j");
    await box.until(
      () => box.tmux("send-keys", "-t", box.pane("user"), "Space") || box.screen("user").includes("The end."),
    );

    await box.call("clean");
    expect((await box.call("read")).lanes.map((lane) => lane.answer)).toEqual(["Short.", LONG, null]);
  },
);
