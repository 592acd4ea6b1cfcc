// The whole way inside the real opencode, installed by name, and read from its screen.

import { afterAll, beforeAll, expect, test } from "bun:test";
import fs from "node:fs";
import { join } from "node:path";
import { HOST_MODEL } from "../rig/host.ts";
import { inLongRun, program } from "../rig/programs.ts";
import { JAVASCRIPT, PICTURE, TASK } from "../rig/projects.ts";
import { startRegistry } from "../rig/registry.ts";
import { COST, MODELS, Sandbox } from "../rig/sandbox.ts";
import { attempting, openScreen } from "../rig/screen.ts";
import { editedRun, reach } from "../rig/state.ts";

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

test.each([
  [2, 80, "with"],
  ...inLongRun([1, 160, "with"] as const, [2, 160, "without"] as const, [1, 80, "with"] as const),
] as const)(
  "opencode %i at %i columns, %s tmux: from /race to an applied winner and back, with no turn of the user's model",
  async (version, columns, tmux) => {
    await using box = installed(version);
    const command = tmux === "with" ? "opencode" : `PATH=${withoutTmux(box)} opencode`;
    const user = await openScreen(box, columns, command, columns > 120 ? 36 : 24);
    const task = `@package.json ${TASK}`;
    await user.command("/race", "Race several", version === 2 ? task : "");
    if (version === 1) await user.reply("What should the models do?", task);
    await user.sees("$3 / $15");
    await user.choose("scripted/gamma");
    await user.sees("1 marked");
    user.press("Enter");
    await user.sees("Mark the models that race");
    await user.choose("scripted/alpha");
    await user.sees("1 marked");
    await user.choose("scripted/beta");
    await user.sees("2 marked");
    if (columns > 120) await user.choose("Go on");
    else user.press("Escape");
    await user.use("l", "cost cap");
    await user.reply("Dollars", "2.5");
    await user.sees("$2.5 for each lane");
    expect(box.screen("user")).toMatch(
      /Files +package.json.*Models +scripted.alpha, scripted.beta.*Check +npm test.*Judge +one of these models.*roughly.*\$0\.45/s,
    );
    await user.use("j", "judge off");
    await user.sees("only tests compare");
    expect(box.provider.billed).toEqual([]);
    await user.use("enter", "launch");

    await user.sees("See /lanes.");
    expect(JSON.stringify(box.provider.turns[0].body.messages)).toContain("node --test");
    expect(box.panes().length).toBe(tmux === "with" ? 3 : 1);
    if (columns > 120) await user.sees("$0.0090 · 1 file +1 -1");

    await user.command("/lanes", "See and finish");
    await user.sees("Your call");
    await user.sees("Dispute 1");
    expect(box.screen("user")).toMatch(/beta +pass +pass.*Dispute 1: alpha fails beta's test "averages/s);
    await user.use("s", "settle");
    await user.sees("Does the task ask");
    await user.use("r", "right");
    await user.sees("beta wins");
    await user.use("d", "diff with alpha");
    await user.sees("const middle");
    user.press("Escape");
    await user.use("o", "open in a browser");
    await user.sees("The page is");
    await user.use("p", "pick beta");
    await user.sees("[x] median.js");
    await user.use("enter", "pick");
    await user.sees("c clean");
    expect((await box.call("overview")).runs[0].verdict).toBe("You picked beta");
    await user.use("c", "clean");
    expect(box.read("median.js")).toBe(JAVASCRIPT.right["median.js"]);
    await user.use("y", "clean");
    await user.use("u", "undo its pick");
    await box.until(() => box.read("median.js") === JAVASCRIPT.base["median.js"]);
    await user.sees("You took back the pick of beta.");
    await user.command("/lanes", "See and finish");
    await user.use("r", "restore it");
    await user.sees("beta: restored");
    expect(box.provider.billed).not.toContain(HOST_MODEL);
  },
);

test("a pasted image reaches the lane, and each thing that stops it has its next step on the lane", async () => {
  const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
  const questions = ["Roof?", "Door?"].map((question) => ({ question, header: "Paint", options }));
  const steps: any[] = [
    { fail: [401, "The key is wrong"] },
    { shell: "touch a && touch b" },
    { call: ["question", { questions }] },
  ];
  await using box = installed(2, () => steps.shift(), { permission: { bash: "ask" } });
  box.settings({ judge: "none", presets: { default: [MODELS[0]] }, maxCost: 1.5 * COST });
  const user = await openScreen(box, 80);
  await user.command("/race", "Race several", "Copy", () => {
    box.tmux("set-buffer", box.write("../shot.png", PICTURE));
    box.tmux("paste-buffer", "-p", "-t", box.pane("user"));
    return user.sees("[Image 1]");
  });
  await user.use("enter", "launch");
  await user.sees("None will do");
  await box.until(() => box.panes("#{window_name} #{window_bell_flag}").includes("user 1"));
  expect(JSON.stringify(box.provider.turns[0].body)).toContain("data:image/png;base64,");

  const openLane = async (words: string) => {
    await user.command("/lanes", "See and finish");
    await user.sees(words);
  };
  await openLane("Verdict");
  await user.use("f", "why alpha ended");
  await user.sees("alpha · failed");
  expect(box.screen("user")).toContain("The key is wrong");
  await user.use("r", "retry");
  await box.until(async () => (await box.call("status")).output.includes("touch a"));
  await openLane("shell: touch a && touch b");
  await user.use("y", "allow once");
  await user.sees("Roof?");
  await user.use("2", "Blue");
  await user.sees("Door?");
  await user.use("1", "Red");
  await user.use("r", "raise the cap");
  await user.reply("Dollars", "3");
  await user.sees("Your call: no test");
  expect(JSON.stringify(box.provider.turns.at(-1).body.messages)).toMatch(/Roof\?.{3,6}Blue.*Door\?.{3,6}Red/);

  await openLane("Verdict");
  await user.use("m", "more");
  await user.choose("alpha");
  await user.use("o", "open its conversation");
  await user.sees("Carry on");
  await openLane("Back to my conversation");
});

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
