// A second round for the chosen lane, with real opencode.

import { expect, test } from "bun:test";
import { shellQuote } from "../../index.js";
import type { Script } from "../rig/provider.ts";
import { MODELS, Sandbox } from "../rig/sandbox.ts";
import { BASE, LANES, racing, TASK } from "../rig/usual.ts";

/** In its second round a lane writes this. */
const revising =
  (code: string): Script =>
  (turn) => {
    if (turn.prompts.length === 1) return racing(turn);
    return turn.results.length === 0 ? { shell: `printf %s ${shellQuote(code)} >posts.js` } : { say: "Sorry." };
  };
const race = (box: Sandbox, models: string[], args = {}) =>
  box.call(
    "race",
    { task: TASK, name: "run", models, check: "node --test", judge: "zeta", ...args },
    { knownModels: MODELS },
  );
const usualBox = (script: Script) => {
  const box = new Sandbox({ version: 2, files: BASE, script });
  box.settings({ setup: "" });
  return box;
};
const secondPrompts = (box: Sandbox) =>
  box.provider.turns.filter(({ prompts, results }) => prompts.length > 1 && results.length === 0);

test("a lane gets the wish, its faults and its rivals' work; the screen says what changed; its old work can be picked", async () => {
  // It mends the edges, and leaves the accents and a new fault.
  await using box = usualBox(
    revising(
      LANES.alpha["posts.js"].replace(
        /;\n$/,
        '.replace(/^-|-$/g, "").replace("hello-w", "hellow").replace("q-a", "qa");\n',
      ),
    ),
  );
  await race(box, ["alpha", "gamma"]);
  const asked = box.provider.billed.filter((model) => model === "zeta").length;
  box.terminal("user", 100, 50);
  box.type("user", `${box.command} revise --lane alpha -p 'Keep it short'`);
  await box.sees("user", "Take it, or name its earlier version");

  expect(secondPrompts(box).map(({ prompt }) => prompt)).toEqual([
    expect.stringMatching(/Keep it short.*Really\?: it gives "really-".*from gamma: "and" for &.*\+exports.toSlug/s),
  ]);
  expect(box.screen("user").replaceAll("\n  ", " ")).toMatch(
    /worse than alpha@1 on "Hello World".* better than alpha@1 on "Really\?".*different from alpha@1 on "Q & A".*cr-me-br-l-e \*/s,
  );
  // As opencode's screen does.
  expect(await box.call("conclude", {}, { knownModels: MODELS })).toMatchObject({
    judge: null,
    headline: "Your call: the work has changed since the judge weighed it.",
  });
  expect(box.provider.billed.filter((model) => model === "zeta")).toHaveLength(asked);

  await box.call("clean");
  box.sh("git gc -q --prune=now");
  expect((await box.cli(["diff", "alpha@1", "--stat"])).stdout).toContain("posts.js");
  await box.cli(["pick", "alpha@1", "--commit"]);
  expect([box.read("posts.js"), box.git("log", "-1", "--format=%b")]).toEqual([
    LANES.alpha["posts.js"],
    "Added, and the tests pass.",
  ]);
});

test("--rounds improves the winner alone, and stops when it has no fault", async () => {
  await using box = usualBox(
    revising(
      LANES.beta["posts.js"]
        .replace("slugify", "toSlug")
        .replace(".toLowerCase()", '.toLowerCase().replace("&", "and")'),
    ),
  );
  const { recommended, differences } = await race(box, ["alpha", "gamma"], { rounds: 3 });
  expect([recommended, secondPrompts(box).map(({ model }) => model)]).toEqual(["gamma", ["gamma"]]);
  expect(differences.filter(({ wrong }) => wrong.includes("gamma"))).toEqual([]);
});

test("a wish needs no judge and no check, and a lane made from another replaces its pick", async () => {
  await using box = usualBox(({ model, prompts, results }) =>
    results.length > 0 ? undefined : { shell: `echo ${model} ${prompts.length} >posts.js` },
  );
  await box.launchAgents(1, { prompt: TASK });
  await box.call("wait");
  expect((await box.cli(["revise", "-p", "More"])).stdout).toBe("alpha: sent\n");
  await box.call("wait");
  await box.call("pick", { lane: "alpha" });
  expect(box.read("posts.js")).toBe("alpha 2\n");
  await box.call("add", { models: ["beta"], from: "alpha" });
  await box.call("wait");
  await box.call("pick", { lane: "beta" });
  expect(box.read("posts.js")).toBe("beta 1\n");
});
