// The whole way inside the real opencode, installed by name, and read from its screen.

import { afterAll, beforeAll, expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { HOST_MODEL } from "./rig/host.ts";
import { inLongRun, program } from "./rig/programs.ts";
import { JAVASCRIPT, TASK } from "./rig/projects.ts";
import { startRegistry } from "./rig/registry.ts";
import { COST, MODELS, Sandbox } from "./rig/sandbox.ts";
import { attempting, openScreen } from "./rig/screen.ts";
import { editedRun, reach } from "./rig/state.ts";

let registry: ReturnType<typeof startRegistry>;
beforeAll(() => {
  registry = startRegistry();
});
afterAll(() => registry.stop());

function installed(version: 1 | 2, script = attempting, more = {}) {
  const box = new Sandbox({ version, files: JAVASCRIPT.base, script });
  box.env.npm_config_registry = registry.url;
  box.configure({ model: `scripted/${HOST_MODEL}`, plugin: ["opencode-multi-model"], ...more });
  if (version === 1) box.write(join(box.home, ".config/opencode/tui.json"), '{ "plugin": ["opencode-multi-model"] }');
  return box;
}

/** A PATH with all that the sandbox's has, but tmux. */
function withoutTmux(box: Sandbox) {
  const folder = join(box.root, "no-tmux");
  fs.mkdirSync(folder);
  for (const name of ["git", "node", "npm", "sh", "env", "sleep", "touch"])
    fs.symlinkSync(program(name), join(folder, name));
  return `${box.bin}:${folder}`;
}

test.each([[2, 160, "with"], [1, 160, "with"], ...inLongRun([2, 80, "without"] as const)] as const)(
  "opencode %i at %i columns, %s tmux: from /race to an applied winner, with no turn of the user's model",
  async (version, columns, tmux) => {
    await using box = installed(version);
    const command = tmux === "with" ? "opencode" : `PATH=${withoutTmux(box)} opencode`;
    const user = await openScreen(box, columns, command, columns > 120 ? 36 : 24);
    await user.command("/race", "Race several", version === 2 ? TASK : "");
    if (version === 1) {
      await user.sees("What should the models do?");
      await user.type(TASK);
      user.press("Enter");
    }
    await user.sees("$3 / $15");
    await user.choose("alpha");
    await user.sees("Launch alpha");
    await user.choose("scripted/beta");
    await user.sees("Launch alpha, beta");
    user.press("Enter");
    await user.sees("A tie on trusted tests");
    await user.sees(columns > 120 ? "$0.0090 · 1 file +1 -1" : "beta leads · /lanes");
    expect(box.panes().length).toBe(tmux === "with" ? 3 : 1);

    await user.command("/lanes", "See and finish");
    await user.choose("Settle");
    await user.sees("Dispute 1 · ↑↓");
    expect(box.screen("user")).toContain('| test("averages the middle pair"');
    user.press("Escape");
    await user.choose("trust the");
    await user.sees("The tests set it apart");
    user.press("Escape");
    await user.sees("beta (winner)");
    user.press("Enter");
    await user.sees("Read its diff");
    user.press("Enter");
    await user.sees("const middle");
    user.press("NPage");
    await user.sees("+test(");
    user.press("Escape");
    await user.sees("Read its diff");
    await user.choose("Pick");
    await box.until(() => box.read("median.js") === JAVASCRIPT.right["median.js"]);
    expect(box.provider.billed).not.toContain(HOST_MODEL);
  },
);

test("lanes start from the conversation, a question is noticed, and the verdict reaches the model once, after a restart", async () => {
  const launch = { sessionName: "run", models: [MODELS[0]], prompt: "Build it", withConversation: true };
  await using box = installed(2, undefined, { permission: { bash: "ask" } });
  box.provider.script = ({ model, prompt, results }) => {
    if (results.length > 0 || prompt === "Well?") return;
    if (prompt === "Plan") return { say: `Edit ${box.repo}/median.js.` };
    return model === HOST_MODEL ? { call: ["multi-model", launch] } : { shell: "touch built" };
  };
  let user = await openScreen(box, 160);
  for (const [text, reply] of [
    ["Plan", "median.js."],
    ["Go on", "alpha needs your input"],
  ]) {
    await user.type(text);
    user.press("Enter");
    await user.sees(reply);
  }
  const copied = JSON.stringify(box.provider.turns.find((turn) => turn.model === "alpha").body.messages.slice(1));
  expect([copied.includes(`Edit ${box.lane("alpha", "median.js")}`), copied.includes(box.repo)]).toEqual([true, false]);

  box.tmux("kill-session", "-t", "=user");
  await box.call("answer", { run: "run", lane: "alpha", allow: true });
  expect(await reach(box, "idle")).toMatchObject([{ cost: expect.closeTo(2 * COST), answeredBy: MODELS[0] }]);
  const { conversation } = JSON.parse(box.read(box.lane(".run", "run.json"))).origin;
  user = await openScreen(box, 160, `opencode --session ${conversation}`);
  await user.sees("Finish it in /lanes");
  expect((await box.call("conclude")).conversation).toBe(null);
  await user.type("Well?");
  user.press("Enter");
  const { body } = await box.until(() => box.provider.turns.find((turn) => turn.prompts.join().includes("Well?")));
  expect(JSON.stringify(body).match(/run has finished/g)).toHaveLength(1);
});

test("with no windows every verb works without tmux, and a failed set-up shows its log", async () => {
  await using box = new Sandbox({
    version: 2,
    config: { permission: { bash: "ask" } },
    script: ({ results }) => (results.length ? undefined : { shell: "touch built" }),
  });
  const options = { env: { PATH: withoutTmux(box) } };
  expect((await box.launch(1, {}, options)).error.hint).toContain("--no-windows");
  box.settings({ setup: "echo no such package; exit 7" });
  await box.launchAgents(1, { prompt: "Work", noWindows: true, autoApprove: true }, options);
  expect((await box.call("wait", {}, options)).output).toContain("status 7. no such package");
  box.settings({});
  for (const [verb, args] of [
    ["resume"],
    ["wait"],
    ["stop"],
    ["clean"],
    ["restore"],
    ["resume"],
    ["send", { run: "run", text: "More" }],
    ["wait"],
    ["list"],
  ] as any) {
    expect(await box.call(verb, args, options), verb).toMatchObject({ ok: true, partial: false });
  }
  expect([box.exists(box.lane("alpha", "built")), box.provider.turns.at(-1).prompt]).toEqual([true, "More"]);
  box.terminal();
  box.type("user", `${box.command} attach alpha`);
  await box.sees("user", "Done.");
});

test("a winner is no longer shown as one once a lane has changed", async () => {
  await using box = await editedRun({ code: "" }, [{ code: "1\n" }, {}]);
  await box.call("compare", { check: "grep 1 code" });
  expect((await box.call("overview")).runs).toMatchObject([{ winner: "alpha" }]);
  box.write(box.lane("beta", "code"), "11\n");
  expect((await box.call("overview")).runs).toMatchObject([{ winner: null, verdict: "Changed since the verdict" }]);
});
