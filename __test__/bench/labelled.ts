// How often the first lane is right, on tasks whose patches are labelled. docs/judge.md has the file's format.

import fs from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { add, allow, compare } from "../../index.js";

export interface Task {
  repo: string;
  base_commit: string;
  task: string;
  setup?: string;
  check?: string;
  lanes: { patch: string; resolved?: boolean }[];
}

export interface Trial {
  /** The chance that the choice is right: 0 or 1, or the share of right ones among the lanes that were left level. */
  right: number;
  isLabelled: boolean;
  /** With a judge: what came of its probe, and of the same judge without one. */
  probe?: { hasRun: boolean; kinds: string[]; rightWithout: number; hasChangedChoice: boolean };
  chance: number;
  confidence: string;
  cost: number | null;
  output: string;
}

type Env = Record<string, string | undefined>;

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const share = (labels: boolean[]) => labels.filter(Boolean).length / labels.length;

/** Wilson's 95% interval. */
export function interval(right: number, all: number) {
  const z = 1.96;
  const spread = z * Math.sqrt((right * (all - right)) / all + (z * z) / 4);
  return [-spread, spread].map((side) => Math.max(0, (right + (z * z) / 2 + side) / (all + z * z)));
}

/** opencode keeps its sign-ins beside our runs. So the benchmark gets a data folder that has the former alone. */
function withOwnRuns(env: Env, folder: string): Env {
  const theirs = join(env.XDG_DATA_HOME ?? join(env.HOME ?? homedir(), ".local/share"), "opencode");
  fs.mkdirSync(join(folder, "opencode"), { recursive: true });
  for (const name of fs.existsSync(theirs) ? fs.readdirSync(theirs) : []) {
    if (name !== "multi-model") fs.symlinkSync(join(theirs, name), join(folder, "opencode", name));
  }
  return { ...env, XDG_DATA_HOME: folder };
}

/** `judge` is a model's id, or "none". */
export async function attempt(task: Task, judge: string, callers: Env): Promise<Trial> {
  const folder = fs.mkdtempSync(join(callers.TMPDIR ?? tmpdir(), "labelled-"));
  const [cwd, env] = [join(folder, "project"), withOwnRuns(callers, join(folder, "data"))];
  const git = (...args: string[]) => Bun.$`git ${args}`.env(env).quiet();
  const call = async (verb, args: object) => {
    const result = await verb(args, { cwd, env });
    if (!result.ok) throw new Error(result.output);
    return result;
  };
  try {
    const isOnGitHub = /^[\w.-]+\/[\w.-]+$/.test(task.repo) && !fs.existsSync(task.repo);
    await git("clone", "--no-checkout", "--", isOnGitHub ? `https://github.com/${task.repo}` : task.repo, cwd);
    await git("-C", cwd, "checkout", "--detach", task.base_commit);
    const patches = task.lanes.map((_, index) => join(folder, `lane-${index}.patch`));
    for (const [index, patch] of patches.entries()) {
      fs.writeFileSync(patch, task.lanes[index].patch);
      await call(add, index === 0 ? { patch, prompt: task.task } : { patch });
    }
    const label = (name: string) => Boolean(task.lanes[Number(name.replace("lane-", ""))].resolved);
    const score = ({ lanes, leaders, confidence }) => {
      const level = lanes.filter((lane) => leaders.includes(lane.sameAs ?? lane.name));
      const isDraw = judge !== "none" && !["clear", "judged"].includes(confidence) && level.length > 0;
      return share((isDraw ? level : lanes.slice(0, 1)).map((lane) => label(lane.name)));
    };
    const compareWith = async (probe: boolean) => {
      await Bun.write(join(cwd, ".opencode/multi-model.jsonc"), JSON.stringify({ probe, setup: task.setup }));
      await call(allow, {});
      await call(compare, { check: task.check, judge: "none" });
      return call(compare, { judge });
    };
    const without = await compareWith(false);
    const result = judge === "none" ? without : await compareWith(true);
    const { confidence, output, differences, probe, judge: judged } = result;
    return {
      right: score(result),
      isLabelled: task.lanes.every((lane) => "resolved" in lane),
      probe: judged && {
        hasRun: Boolean(probe && !probe.defect),
        kinds: differences.map(({ kind }) => kind),
        rightWithout: score(without),
        hasChangedChoice: without.choice !== result.choice,
      },
      chance: share(task.lanes.map((lane) => Boolean(lane.resolved))),
      confidence: confidence ?? "none",
      cost: judged ? judged.cost : 0,
      output,
    };
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

const figure = (values: number[]) => Number(sum(values).toFixed(1));

function accuracy(trials: Trial[]) {
  if (trials.length === 0) return [];
  const rights = (some: Trial[]) => some.map((trial) => trial.right);
  const [least, most] = interval(sum(rights(trials)), trials.length).map((bound) => Math.round(100 * bound));
  const byConfidence = [...Map.groupBy(trials, (trial) => trial.confidence)].map(
    ([confidence, some]) => `${confidence}: right in ${figure(rights(some))} of ${some.length}`,
  );
  const without = trials.map((trial) => trial.probe?.rightWithout ?? trial.right);
  return [
    `Right in ${figure(rights(trials))} of ${trials.length} (${least}% to ${most}%); chance gives ${figure(trials.map((trial) => trial.chance))}.`,
    ...byConfidence.sort(),
    ...(trials.some((trial) => trial.probe) ? [`Without probes: right in ${figure(without)}`] : []),
  ];
}

export function summary(trials: Trial[]) {
  const probes = trials.flatMap((trial) => trial.probe ?? []);
  const found = (kind: string) => probes.flatMap(({ kinds }) => kinds).filter((other) => other === kind).length;
  const ofProbes = [
    `Probes: ${probes.filter(({ hasRun }) => hasRun).length} of ${probes.length} ran`,
    `${found("fault")} faults, ${found("remark")} remarks, ${found("choice")} free choices`,
    `${probes.filter(({ hasChangedChoice }) => hasChangedChoice).length} changed the choice`,
  ];
  const costs = trials.map((trial) => trial.cost);
  return [
    ...accuracy(trials.filter((trial) => trial.isLabelled)),
    ...(probes.length > 0 ? [ofProbes.join("; ")] : []),
    `Cost with probes: ${costs.includes(null) ? "not known" : `$${sum(costs).toFixed(4)}`}`,
  ].join("\n");
}

if (import.meta.main) {
  const [judge, file] = process.argv.slice(2);
  if (!file) throw new Error("Give a model's id, or none, and a file of tasks.");
  const lines = fs.readFileSync(file, "utf8").split("\n");
  const tasks: Task[] = lines.filter((line) => line.trim()).map((line) => JSON.parse(line.trim()));
  const lacking = tasks.findIndex((task) => !(task.repo && task.base_commit && task.task && task.lanes?.length));
  if (lacking >= 0) throw new Error(`Task ${lacking + 1} needs repo, base_commit, task and lanes.`);
  const trials: Trial[] = [];
  for (const task of tasks) {
    trials.push(await attempt(task, judge, process.env));
    console.error(`Task ${trials.length} of ${tasks.length}\n${trials.at(-1).output}\n`);
  }
  console.log(summary(trials));
}
