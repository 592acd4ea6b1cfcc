// race, second rounds and being asked, on both real opencodes.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { createRunsTool } from "../../.opencode/tools/multi-model.ts";
import { shellQuote } from "../../index.js";
import { MAINLY_2 } from "../rig/programs.ts";
import { cases } from "../rig/projects.ts";
import { MODELS, Sandbox } from "../rig/sandbox.ts";
import { editedRun, reach } from "../rig/state.ts";

const BASE = {
  "package.json": '{ "scripts": { "test": "node --test" } }',
  "app.js": "",
  "test/old.test.js": cases({ old: "true" }),
};
const write = (files: Record<string, string>) => ({
  shell: Object.entries(files)
    .map(([name, text]) => `printf %s ${shellQuote(text)} >${name}`)
    .join("; "),
});
const LEAVE_A_MARK = 'require("fs").writeFileSync(process.env.HOME + "/checked", "");';
const half = (name: string, more = "") =>
  write({ "app.js": `exports.${name} = 1;${more}`, [`test/${name}.test.js`]: cases({ [name]: `app.${name} === 1` }) });
const QUESTION = {
  questions: [{ question: "Which?", header: "Choice", options: [{ label: "A", description: "This" }] }],
};

describe.each(MAINLY_2)("opencode %i", (version) => {
  test("with no settings, a race goes through a second round to a verdict", async () => {
    await using box = new Sandbox({
      version,
      files: BASE,
      async script({ model, prompts, results }) {
        if (results.length > 0) return;
        if (prompts.length === 1 && model === "alpha") return half("left", LEAVE_A_MARK);
        // One lane is checked while the other still works.
        await box.until(() => box.exists(join(box.home, "checked")));
        if (prompts.length === 1) return half("right");
        if (model === "alpha") return write({ "app.js": "exports.left = exports.right = 1;" });
        return { say: `No.\n${prompts[1].match(/Dispute \d/)[0]}: nobody needs a left.` };
      },
    });
    const { status, stdout, stderr } = await box.cli([
      "race",
      "Export left and right",
      "-m",
      "alph",
      "-m",
      "beta",
      "--details",
      "--rounds",
      "3",
    ]);
    expect(stderr).toMatch(
      /Racing scripted\/alpha, scripted\/beta as export-left-right.*`npm install.*`npm test`.*round 1 of 3/s,
    );
    expect(stderr).not.toContain("round 2");
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(
        /^Your call.*better than alpha@1 on "right", which it was shown.*beta objects: nobody needs a left/s,
      ),
    ]);
    expect(box.provider.turns.findLast((turn) => turn.model === "alpha").prompt).toMatch(
      /^These tests are in dispute.*app.right === 1/s,
    );
    await box.until(
      () => box.panes("#{E:window-status-format}").filter((label) => label.endsWith("(idle)")).length === 2,
    );
    expect(box.tmux("show-options", "-gwv", "window-status-format")).not.toContain("multi-model");
    expect((await box.cli(["pick", "alpha"])).stdout).toContain("Picked alpha");

    const added = await box.call("add", { models: ["gam"], from: "beta" });
    expect(added.run.lanes.map((lane) => lane.name)).toEqual(["gamma"]);
    await box.call("wait");
    const { prompt } = box.provider.turns.find((turn) => turn.model === "gamma");
    expect(prompt).toMatch(/^Export left and right.*left.*The attempt alpha.*\+exports.left = exports.right/s);
    expect((await box.call("diff", { lane: "gamma" })).diff).toBe((await box.call("diff", { lane: "beta" })).diff);
  });
});

describe.each(MAINLY_2)("opencode %i", (version) => {
  test("a race shows what a lane asks and waits for the answer, and Ctrl-C leaves the lanes at work", async () => {
    const steps: any[] = [{ shell: "echo >app.js 1" }, { call: ["question", QUESTION] }, { shell: "touch denied" }];
    await using box = new Sandbox({
      version,
      files: BASE,
      config: { permission: { bash: "ask" } },
      script: ({ results }) => steps[results.length],
    });
    box.terminal();
    box.type("user", `${box.command} race Work --name run --check missing-runner`);
    await box.sees("user", "Which models should race?");
    box.type("user", "1");
    await box.sees("user", "Have a judge");
    box.type("user", "n");
    await box.sees("user", "multi-model answer run alpha --allow");
    await box.sees("user", "The check cannot run");
    expect(box.screen("user")).toContain("echo");
    await box.until(() => box.panes("#{@multi-model-state}").includes("needs-input"));
    expect((await box.cli(["answer", "alpha", "--allow"])).stdout).toBe("alpha: allowed\n");
    await box.sees("user", "Asks: Which? (A)");
    box.tmux("send-keys", "-t", box.pane("user"), "C-c");
    await box.sees("user", "multi-model race --continue run");

    box.type("user", `${box.command} watch`);
    await box.sees("user", "NEEDS INPUT");
    box.type("user", "aNeither");
    await box.sees("user", "touch denied");
    expect(box.provider.turns.at(-1).results[1]).toContain("Neither");
    expect((await box.call("answer", { run: "run", lane: "alpha", allow: true, request: "another" })).error.code).toBe(
      "not-asking",
    );
    const prompts: string[] = [];
    const ask = async ({ permission, patterns }) => {
      prompts.push(`${permission} ${patterns}`);
      throw new Error("The user said no.");
    };
    const granting = createRunsTool({ env: box.env }).execute(
      { action: "answer", run: "run", lane: "alpha", allow: true },
      { directory: box.repo, metadata() {}, ask },
    );
    expect([await granting.catch(String), prompts]).toEqual([
      "Error: The user said no.",
      [expect.stringMatching(/^multi-model-auto-approve alpha: .*touch denied/)],
    ]);
    await box.call("answer", { run: "run", lane: "alpha", text: "Not that" });
    await reach(box, "idle");
    expect([box.provider.turns.at(-1).results[2], box.exists(box.lane("alpha", "denied"))]).toEqual([
      expect.stringContaining("Not that"),
      false,
    ]);
  });
});

test("a race takes the models last used here, and refuses a short name that fits two, or a bad judge, before it spends", async () => {
  await using box = await editedRun(BASE, [{}, {}], { version: 2 });
  const race = (args = {}) => box.call("race", { task: "Run", check: "true", ...args }, { knownModels: MODELS });
  expect((await race({ models: ["eta"] })).error.message).toContain("could be scripted/beta, scripted/zeta");
  expect([(await race({ judge: "nobody" })).error.code, box.provider.billed]).toEqual(["invalid-models", []]);
  const { run, answers } = await race();
  expect([run.name, run.lanes.map((lane) => lane.model), answers]).toEqual(["run-2", MODELS.slice(0, 2), true]);
});

test("revise sends only the lanes that fall short", async () => {
  await using box = new Sandbox({
    version: 2,
    files: BASE,
    script: ({ model, prompts, results }) =>
      model === "alpha" && prompts.length + results.length === 1 ? half("left") : undefined,
  });
  await box.launchAgents(2, { prompt: "Export left" });
  await box.call("wait");
  expect((await box.call("revise")).error.hint).toContain("--check");
  box.settings({ check: "node --test" });
  box.write(box.lane("beta", "app.js"), "exports.left = 2;");
  expect((await box.cli(["revise"])).stdout).toBe("alpha: nothing to revise\nbeta: sent\n");
  await box.until(() => box.provider.turns.at(-1).prompt.includes("app.left === 1"));
});

test("pick takes no lane by itself unless one is clear and unchanged", async () => {
  await using box = await editedRun({ code: "" }, [{ code: "good" }, { code: "fine" }]);
  const refusal = async () => (await box.call("pick")).error?.message;
  expect(await refusal()).toContain("has not been compared");
  await box.call("compare", { check: "test -s code" });
  expect(await refusal()).toContain("has no winner");
  await box.call("compare", { check: "grep good code" });
  box.write(box.lane("alpha", "code"), "good, then edited");
  expect(await refusal()).toContain("verdict is old");
});

test("pick leaves out what a pathspec excludes, signs, takes a message, and explains a conflict with no markers", async () => {
  await using box = await editedRun({ code: "", "logo.png": "\0a" }, [
    { code: "1", "logo.png": "\0b", "SUMMARY.md": "", "try.py": "" },
  ]);
  const pick = (args) => box.call("pick", { lane: "alpha", ...args });
  expect((await pick({ paths: [":!SUMMARY.md", ":!try.py"], dryRun: true })).files).toEqual(["code", "logo.png"]);

  box.sh(
    "ssh-keygen -q -t ed25519 -N '' -f ../key; git config gpg.format ssh; git config user.signingkey $SANDBOX/key; git config commit.gpgsign true",
  );
  await pick({ branch: "won", message: "Fix the code" });
  expect(box.git("cat-file", "commit", "won")).toMatch(/BEGIN SSH SIGNATURE.*\n\nFix the code$/s);

  box.write("logo.png", "\0c");
  expect((await pick({ conflicts: true })).output).toContain(
    `To take alpha's side, copy ${box.lane("alpha", "logo.png")}`,
  );
  const { notes } = await box.launch(1, { sessionName: "next", base: "opencode/run/alpha", dryRun: true });
  expect(notes[0]).toContain("multi-model add run --from alpha");
  expect(box.exists(join(box.data, "next"))).toBe(false);
});
