// What the benchmarks share: large repositories, an agent that starts at once, and arithmetic.

import fs from "node:fs";
import { join } from "node:path";
import { COMMAND, program } from "../rig/programs.ts";
import { MODELS, Sandbox, type Setup } from "../rig/sandbox.ts";

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const ms = (time: number) => `${Math.round(time).toLocaleString("en")} ms`;
export const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;
export const thousands = (number: number) => number.toLocaleString("en");

export async function timed(work: () => unknown) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/**
 * Each side reports its own time. They take turns at going first, after a round that only warms the
 * caches, and the ratio is the median of the rounds' ratios.
 */
export async function race(rounds: number, ours: () => Promise<number>, theirs: () => Promise<number>) {
  const pairs: number[][] = [];
  for (let round = 0; round <= rounds; round++) {
    pairs.push(round % 2 ? [await ours(), await theirs()] : [await theirs(), await ours()].reverse());
  }
  const [own, other, ratios] = [([a]) => a, ([, b]) => b, ([a, b]) => a / b].map((of) => pairs.slice(1).map(of));
  const range = [Math.min(...ratios), Math.max(...ratios)].map((ratio) => ratio.toFixed(2)).join("-");
  return `${median(ratios).toFixed(2)} (${range}): ${ms(median(own))} against ${ms(median(other))}`;
}

/** A packed repository of files of about 2 kB, a hundred to a folder. */
export function repositoryOf(files: number, setup: Setup = {}) {
  const box = new Sandbox({ ...setup, files: null, hasCatalogue: true });
  const entries = Array.from({ length: files }, (_, file) => {
    const lines = Array.from(
      { length: 50 },
      (_, line) => `export const value${line} = "${Bun.hash(`${file} ${line}`)}";`,
    );
    const text = `${lines.join("\n")}\n`;
    return `M 644 inline src/${Math.floor(file / 100)}/${file}.js\ndata ${text.length}\n${text}`;
  });
  const commit = "commit refs/heads/main\ncommitter Test <test@localhost> 0 +0000\ndata 5\nFiles\n";
  box.run([program("git"), "fast-import", "--quiet"], { stdin: Buffer.from(commit + entries.join("")) });
  box.git("reset", "-q", "--hard");
  return box;
}

/** Puts a script in opencode's place. `started(count)` gives the time at which that many more have begun. */
export function instantAgents(box: Sandbox) {
  const folder = join(box.root, "started");
  fs.mkdirSync(folder);
  const answers = `models) printf '%s\\n' ${MODELS.join(" ")};; --version) echo 1.19.5;;`;
  box.wrap("opencode", `case $1 in ${answers} *) : >'${folder}'/$$; exec sleep 6000;; esac; exit`);
  return (count: number) => {
    const seen = new Set();
    let ended: number;
    const watcher = fs.watch(folder, (_, name) => {
      if (seen.add(name).size === count) ended ??= performance.now();
    });
    return box.until(() => ended).finally(() => watcher.close());
  };
}

export async function succeed(command: Promise<{ status: number; stdout: string; stderr: string }>) {
  const { status, stdout, stderr } = await command;
  if (status !== 0) throw new Error(`Status ${status}: ${stderr}${stdout}`);
  return stdout;
}

export const launchFlags = (lanes: number) =>
  lanes <= 4
    ? MODELS.slice(0, lanes).flatMap((model) => ["-m", model])
    : [...launchFlags(4), "--samples", `${lanes / 4}`];

/** The command's time, and its peak memory above that of Node alone. Its children are not counted. */
export async function footprint(box: Sandbox, args: string[], allowed = [0]) {
  const note = `require("fs").writeFileSync("${box.root}/peak", require("fs").readFileSync("/proc/self/status"))`;
  const node = [program("node"), "-r", box.write("../peak.cjs", `process.on("exit", () => ${note})`)];
  const peak = () => 1024 * Number(box.read("../peak")?.match(/VmHWM:\s*(\d+)/)?.[1]);
  box.run([...node, "-e", ""]);
  const bare = peak();
  await settle(box);
  const time = await timed(async () => {
    const { status, stderr } = await box.start([...node, COMMAND, ...args]);
    if (!allowed.includes(status)) throw new Error(`${args.join(" ")} ended with status ${status}: ${stderr}`);
  });
  return { time, memory: peak() - bare };
}

/** So that one side's writes do not reach the disk in the other's time. */
export async function settle(box: Sandbox) {
  await box.start(["sync"]);
  await Bun.sleep(200);
}
