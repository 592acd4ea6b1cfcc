// The judge's probe, through real agents: what it shows, what it costs, and that a bad one harms nothing.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { addAgents, CODEX } from "../rig/agents.ts";
import { MAINLY_2 } from "../rig/programs.ts";
import { MODELS, type Sandbox } from "../rig/sandbox.ts";
import { fingerprint, patchRun } from "../rig/state.ts";
import { BASE, isForProbe, judging, LANES, probeFor, TASK } from "../rig/usual.ts";

const usualRun = (version: 1 | 2 = 2) =>
  patchRun(BASE, Object.values(LANES), { version, script: judging() }, { prompt: TASK }).then(addAgents);
const judge = (box: Sandbox, args = {}, env = {}) =>
  box.call("compare", { check: "node --test", judge: CODEX, ...args }, { knownModels: MODELS, env });
const probesAsked = (box: Sandbox) => box.provider.turns.filter(({ prompt }) => isForProbe(prompt));

test.each(MAINLY_2)("opencode %i: the table is on one screen, and the judge ranks with it in hand", async (version) => {
  await using box = await usualRun(version);
  const before = fingerprint(box, box.lane("beta"));
  const zeta = { judge: "scripted/zeta" };
  const result = await judge(box, zeta);
  expect(result.output).toMatchSnapshot();
  expect(result.differences[0]).toMatchObject({
    label: "Really?",
    expected: "really",
    base: "missing",
    values: { alpha: "really-", beta: "really", gamma: "really" },
    wrong: ["alpha"],
  });
  expect(box.provider.turns.at(-1).prompt).toMatch(/Really\?: the task asks for "really".*Candidate \d: "really-"/);
  expect(fingerprint(box, box.lane("beta"))).toEqual(before);
  expect((await judge(box, { ...zeta, details: true })).output).toMatch(/adapter.js, for gamma:\n {2}\| .*toSlug/);
});

test("it is paid for once, and runs again with no question when a lane changes", async () => {
  await using box = await usualRun();
  await judge(box);
  const paid = box.provider.billed.length;
  box.write(box.lane("alpha", "posts.js"), LANES.alpha["posts.js"].replace(/;\n$/, '.replace(/^-|-$/g, "");\n'));
  const { differences } = await judge(box, { judge: null });
  expect([differences.map(({ label }) => label), box.provider.billed.length]).toEqual([
    ["Crème brûlée", "???", "Q & A", "What's new"],
    paid,
  ]);
  expect([(await judge(box)).confidence, probesAsked(box).length]).toEqual(["judged", 1]);
  expect((await judge(box, { judge: "none" })).differences).toEqual([]);
});

test("one that prints nothing gets its error and one repair", async () => {
  await using box = await usualRun();
  box.provider.script = judging((shown, prompt) => ({
    ...probeFor(shown),
    run: prompt.includes("Cannot find module") ? "node probe.js" : "node wrong.js",
  }));
  expect([(await judge(box)).differences.length, probesAsked(box).length]).toEqual([6, 2]);
});

test("a bad probe harms nothing and counts against nobody, and the ranking goes on", async () => {
  await using box = await usualRun();
  const cases = ["a", "b", "c"].map((label) => ({ label, expected: "1" }));
  const each = (value: string) => `for c in a b c; do echo "PROBE $c => ${value}"; done`;
  const before = [box.repo, box.lane("alpha")].map((folder) => fingerprint(box, folder));
  const withProbe = (probe: object, args = {}) => {
    box.provider.script = judging(() => ({ cases, ...probe }));
    return judge(box, { check: "true", judge: "none" }).then(() =>
      judge(box, { check: "true", rerun: true, ...args }, { API_KEY: "hunter2hunter2" }),
    );
  };
  for (const [probe, note] of [
    [{ files: { "../../out": "" }, run: each("2") }, "is not a new file"],
    [{ files: { "posts.js": "" }, run: each("2") }, "posts.js is not a new file"],
    [{ run: each("crash: ImportError") }, "one error on every tree"],
    [{ run: each("$(od -An -N8 -tx8 /dev/urandom)") }, "no difference or fault"],
    [{ run: `echo x >${box.repo}/posts.js; echo x >${box.lane("alpha", "posts.js")}` }, "printed nothing"],
  ] as const) {
    const { confidence, differences, notes } = await withProbe(probe);
    expect([confidence, differences, notes], note).toEqual([
      "judged",
      [],
      expect.arrayContaining([expect.stringContaining(note)]),
    ]);
  }
  const leaking = await withProbe({ run: 'echo "PROBE a => $API_KEY"; yes' }, { timeout: 1 });
  expect(leaking.differences.map(({ values }) => values.alpha)).toEqual(["[hidden]"]);
  expect(JSON.stringify([leaking, box.provider.turns])).not.toContain("hunter2");
  expect([box.repo, box.lane("alpha")].map((folder) => fingerprint(box, folder))).toEqual(before);
  expect(box.exists(join(box.home, "out"))).toBe(false);
});

test("a lane that came after the probe gets no faults from it, and a judge writes another", async () => {
  await using box = await patchRun(BASE, [LANES.alpha, LANES.gamma], { script: judging() }, { prompt: TASK }).then(
    addAgents,
  );
  await judge(box);
  box.write("posts.js", LANES.beta["posts.js"]);
  box.sh("git diff >../late.patch; git checkout -q .");
  await box.call("add", { patch: "../late.patch" });
  const unasked = await judge(box, { judge: null });
  expect([unasked.differences[0].values.late, unasked.output]).toEqual([
    null,
    expect.stringContaining("older than late"),
  ]);
  expect([(await judge(box)).differences[0].values.late, probesAsked(box).length]).toEqual(["really", 2]);
});
