// The present code on what earlier releases wrote.

import { describe, expect, test } from "bun:test";
import { VERSIONS } from "../rig/programs.ts";
import { Released, worktreesOf } from "../rig/released.ts";

const LANES = ["alpha", "beta"];
/** What each lane's agent committed and then edited, and what it left untracked. */
const workOf = (run: string, lane: string) => ({
  [`${run}-${lane}.new`]: "untracked\n",
  [`${run}-${lane}.txt`]: "committed\nstaged\nunstaged\n",
});

async function succeed(box: Released, name: string, args = {}) {
  const result = await box.call(name, args);
  if (!result.ok || result.partial) throw new Error(`${name}: ${result.output}`);
  return result;
}

async function checks(box: Released, run: string, check: string) {
  const { lanes } = await succeed(box, "compare", { run, check });
  return Object.fromEntries(lanes.map(({ name, check, files }) => [name, { check, files }]));
}

/** The run's branches, worktrees, windows and folder. */
const remainsOf = (box: Released, run: string) =>
  [
    box.git("for-each-ref", `refs/heads/opencode/${run}/`),
    ...box
      .git("worktree", "list")
      .split("\n")
      .filter((line) => line.includes(`/${run}/`)),
    ...box.panes().filter((pane) => pane.startsWith(`${run}/`)),
    box.exists(`${box.data}/${run}`) && run,
  ].filter(Boolean);

const STATS = {
  runs: 4,
  unreadable: [],
  models: [
    { model: "scripted/beta", picked: 2, passed: 4, seconds: 0.761 },
    { model: "scripted/alpha", picked: 1, passed: 0, seconds: 1.015 },
  ].map(({ seconds, ...model }) => ({
    ...model,
    runs: 4,
    checked: 4,
    medianCost: expect.closeTo(0.009, 6),
    medianSeconds: expect.closeTo(seconds, 6),
    costPerPick: expect.closeTo(0.036 / model.picked, 6),
  })),
};

describe("what release 0.1 stored", () => {
  const WORKTREES = worktreesOf("0.1");

  test("list, status and stats show it all, and looking changes no record", async () => {
    await using box = new Released("0.1");
    const records = box.records();
    expect(Object.keys(records)).toHaveLength(5);

    const listed = await succeed(box, "list");
    expect(listed).toMatchObject({
      runs: [
        { name: "killed", createdAt: 1798289185697, base: null },
        { name: "two", createdAt: 1798289168793 },
        { name: "one", createdAt: 1798289144114 },
      ].map((run) => ({ ...run, repository: box.repo })),
      cleaned: [{ name: "cleaned", cleanedAt: 1798289184815 }],
      unreadable: [],
    });

    const figures = {
      one: { ports: [20000, 20010], seconds: [6.115, 6.557] },
      two: { ports: [20020, 20030], seconds: [0.673, 0.485] },
    };
    for (const [run, { ports, seconds }] of Object.entries(figures)) {
      const lanes = () =>
        LANES.map((name, index) => ({
          name,
          model: `scripted/${name}`,
          branch: `opencode/${run}/${name}`,
          path: box.lane(name, "", run),
          port: ports[index],
          state: "stopped",
          answeredBy: `scripted/${name}`,
          cost: expect.closeTo(0.009, 6),
          tokens: 2200,
          seconds: seconds[index],
          lastWords: `${name} has finished ${run}.`,
          error: null,
        }));
      expect(listed.runs.find(({ name }) => name === run).lanes).toMatchObject(lanes());
      expect((await succeed(box, "status", { run })).run).toMatchObject({
        base: "b2e59946f5f06e376b294856147290c43d9662f3",
        lanes: lanes().map((lane) => ({ ...lane, changes: { files: 2, added: 4, removed: 0 } })),
      });
      await succeed(box, "diff", { run, lane: "alpha" });
      await succeed(box, "path", { run, lane: "alpha" });
    }
    expect((await succeed(box, "status", { run: "killed" })).run.lanes).toMatchObject(
      LANES.map((name) => ({ name, state: "stopped", cost: null })),
    );
    expect(await succeed(box, "stats")).toMatchObject(STATS);
    // The killed launch has no repository, and so counts only here.
    expect(await succeed(box, "stats", { all: true })).toMatchObject({ runs: 5, unreadable: [] });
    expect(box.records()).toEqual(records);
  });

  test.each(VERSIONS)("the run on opencode %i is diffed, compared, picked, undone and cleaned", async (version) => {
    await using box = new Released("0.1", version);
    const run = version === 1 ? "one" : "two";
    const { diff } = await succeed(box, "diff", { run, lane: "alpha" });
    expect(diff.match(/^\+.*/gm)).toEqual([
      `+++ b/${run}-alpha.new`,
      "+untracked",
      `+++ b/${run}-alpha.txt`,
      "+committed",
      "+staged",
      "+unstaged",
    ]);
    // The check that the release ran, and then one that it did not.
    expect(await checks(box, run, `test ! -e ${run}-alpha.new`)).toEqual({
      alpha: { check: "failed", files: 2 },
      beta: { check: "passed", files: 2 },
    });
    expect(await checks(box, run, `grep -q unstaged ${run}-alpha.txt`)).toEqual({
      alpha: { check: "passed", files: 2 },
      beta: { check: "failed", files: 2 },
    });

    await succeed(box, "pick", { run, lane: "alpha" });
    expect(box.worktree("repo").unstaged).toEqual({ ...WORKTREES.repo.unstaged, ...workOf(run, "alpha") });
    await succeed(box, "undo", { run });
    expect(box.worktree("repo")).toEqual(WORKTREES.repo);

    await succeed(box, "clean", { run });
    expect(remainsOf(box, run)).toEqual([]);
    await succeed(box, "restore", { run });
    for (const lane of LANES) expect(box.worktree(`${run}/${lane}`)).toEqual(WORKTREES[`${run}/${lane}`]);
  });

  test.each(["one", "cleaned"])(
    "its own pick in the run %s is undone, and the rest of the checkout kept",
    async (run) => {
      await using box = new Released("0.1");
      const picked = Object.keys(workOf(run, "beta"));
      expect(await succeed(box, "undo", { run })).toMatchObject({ lane: "beta", files: picked });
      const rest = Object.entries(WORKTREES.repo.unstaged).filter(([file]) => !picked.includes(file));
      expect(box.worktree("repo")).toEqual({ ...WORKTREES.repo, unstaged: Object.fromEntries(rest) });
      expect((await succeed(box, "stats")).models).toContainEqual(
        expect.objectContaining({ model: "scripted/beta", picked: 1 }),
      );
    },
  );

  test("the cleaned run is restored whole, with its base and its pick", async () => {
    await using box = new Released("0.1");
    const run = "cleaned";
    box.git("gc", "-q", "--prune=now");
    await succeed(box, "restore", { run });
    for (const lane of LANES) {
      expect(box.worktree(`${run}/${lane}`)).toEqual(WORKTREES[`${run}/${lane}`]);
      expect(box.read(box.lane(lane, "notes.txt", run))).toBe("first\ncarried in\n");
    }
    // What `includeChanges` carried in is no lane's work.
    expect((await succeed(box, "status", { run })).run).toMatchObject({
      base: "77d0c4830ec8bbb9df390e27123965f50254105a",
      lanes: LANES.map((name) => ({ name, tokens: 2200, changes: { files: 2, added: 4, removed: 0 } })),
    });
    expect(await succeed(box, "stats")).toMatchObject(STATS);
    expect(await succeed(box, "undo", { run })).toMatchObject({ files: Object.keys(workOf(run, "beta")) });
  });

  test("the killed launch is cleaned, and prune leaves no refs but keeps the figures", async () => {
    await using box = new Released("0.1", 2);
    const [[history, text]] = Object.entries(box.records()).filter(([path]) => path.startsWith(".history/"));
    for (const run of ["killed", "one", "two"]) {
      await succeed(box, "clean", { run });
      expect(remainsOf(box, run)).toEqual([]);
    }
    const { pruned, skipped } = await succeed(box, "prune", { olderThan: 0, all: true });
    expect([pruned.map(({ name }) => name).sort(), skipped]).toEqual([["cleaned", "killed", "one", "two"], []]);
    expect(box.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
    expect(box.worktree("repo")).toEqual(WORKTREES.repo);
    expect(await succeed(box, "list")).toMatchObject({ runs: [], cleaned: [], unreadable: [] });
    expect((await succeed(box, "stats")).models).toMatchObject([
      { model: "scripted/beta", picked: 2, checked: 4, passed: 4 },
      { model: "scripted/alpha", picked: 1, checked: 4, passed: 0 },
    ]);
    expect(box.records()[history]).toBe(text);
  });
});

describe("what release 0.2 stored", () => {
  const WORKTREES = worktreesOf("0.2");

  test("its runs are shown unchanged, the judge's verdict stands, and its check is remembered", async () => {
    await using box = new Released("0.2", 2);
    const records = box.records();
    const { runs, cleaned, unreadable } = await succeed(box, "list");
    expect([runs.map(({ name }) => name), cleaned.length, unreadable]).toEqual([["clear", "judged"], 1, []]);
    expect(runs[0].lanes).toMatchObject(LANES.map((name) => ({ name, lastWords: `${name} has finished clear.` })));
    expect((await succeed(box, "stats")).models).toMatchObject([
      { model: "scripted/beta", runs: 3, picked: 1, passed: 2 },
      { model: "scripted/alpha", runs: 3, picked: 0, passed: 2 },
    ]);
    expect(await succeed(box, "pick", { run: "judged", dryRun: true })).toMatchObject({ lane: "beta" });
    // That release's `clear` could rest on a lane's own test.
    expect((await box.call("pick", { run: "clear" })).error.hint).toContain("compare");
    expect(box.records()).toEqual(records);

    expect(await succeed(box, "compare", { run: "clear" })).toMatchObject({
      check: "test -e clear-alpha.new",
      recommended: "alpha",
      confidence: "clear",
    });
    await succeed(box, "clean", { run: "judged" });
    await succeed(box, "restore", { run: "judged" });
    for (const lane of LANES) expect(box.worktree(`judged/${lane}`)).toEqual(WORKTREES[`judged/${lane}`]);
    expect(JSON.parse(box.records()["judged/.run/run.json"])).toMatchObject({
      version: 3,
      race: { judge: "scripted/zeta" },
    });
  });

  test("its cleaned run is restored whole, and its pick undone", async () => {
    await using box = new Released("0.2", 2);
    box.git("gc", "-q", "--prune=now");
    await succeed(box, "restore", { run: "cleaned" });
    for (const lane of LANES) expect(box.worktree(`cleaned/${lane}`)).toEqual(WORKTREES[`cleaned/${lane}`]);
    await succeed(box, "undo", { run: "cleaned" });
    expect(box.worktree("repo").unstaged).toEqual({ "notes.txt": "first\ncarried in\n" });
  });
});

describe("what release 0.3 stored", () => {
  const WORKTREES = worktreesOf("0.3");

  test("its verdicts stand, and looking changes no record", async () => {
    await using box = new Released("0.3", 2);
    const records = box.records();
    for (const run of ["ruled", "judged"]) {
      expect(await succeed(box, "pick", { run, dryRun: true })).toMatchObject({ lane: "beta" });
    }
    expect((await succeed(box, "stats")).models).toMatchObject([
      { model: "scripted/beta", runs: 3, picked: 1, passed: 3 },
      { model: "scripted/alpha", runs: 3, picked: 0, passed: 3 },
    ]);
    expect(box.records()).toEqual(records);
  });

  test("its ruling outlasts a new comparison", async () => {
    await using box = new Released("0.3", 2);
    expect(await succeed(box, "compare", { run: "ruled" })).toMatchObject({
      check: "node --test",
      confidence: "clear",
      disputes: [{ number: 1, ruling: { isRight: true, by: "user" } }],
    });
  });

  test("its kept packs bring a cleaned run back after git gc, with the way back from its pick", async () => {
    await using box = new Released("0.3", 2);
    box.git("gc", "-q", "--prune=now");
    await succeed(box, "restore", { run: "cleaned" });
    for (const lane of LANES) expect(box.worktree(`cleaned/${lane}`)).toEqual(WORKTREES[`cleaned/${lane}`]);
    await succeed(box, "undo", { run: "cleaned" });
    expect(box.worktree("repo").unstaged).toEqual({ "notes.txt": "carried in\n" });
  });

  test("prune lets go of its kept packs", async () => {
    await using box = new Released("0.3", 2);
    const kept = () => box.sh("ls .git/objects/pack").match(/\.keep$/gm)?.length ?? 0;
    expect(kept()).toBe(4);
    await succeed(box, "prune", { olderThan: 0 });
    expect(kept()).toBe(0);
  });
});
