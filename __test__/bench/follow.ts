// What it costs to look at a run: status, the dashboard at rest, and the page.

import fs from "node:fs";
import { join } from "node:path";
import { openBrowser } from "../rig/browser.ts";
import { usePlugin } from "../rig/host.ts";
import { COMMAND, ROOT, VERSIONS } from "../rig/programs.ts";
import { openScreen } from "../rig/screen.ts";
import {
  footprint,
  instantAgents,
  launchFlags,
  median,
  megabytes,
  ms,
  race,
  repositoryOf,
  succeed,
  timed,
} from "./rig.ts";

const LANES = 8;
const RUN = { run: "run" };

async function instantRun(files: number) {
  const box = repositoryOf(files);
  instantAgents(box);
  const { run } = JSON.parse(await succeed(box.cli(["launch", "run", ...launchFlags(LANES), "--json"])));
  return { box, folders: run.lanes.map((lane) => lane.path) as string[] };
}

export async function* status() {
  const { box, folders } = await instantRun(9_000);
  await using _ = box;
  for (const folder of folders) box.sh("echo edit >>src/0/0.js; echo new >new.js", folder);
  const ours = () => timed(() => succeed(box.cli(["status", "run"])));
  const script = folders.map((folder) => `git -C ${folder} status`).join("\n");
  const theirs = (env = {}) => timed(() => succeed(box.start(["sh", "-ec", script], { env })));
  // Until something rewrites a new worktree's index, git reads again the files that are as young as it.
  yield [
    "status over git status, indexes as checked out",
    await race(15, ours, () => theirs({ GIT_OPTIONAL_LOCKS: "0" })),
  ];
  yield ["status over git status, indexes refreshed", await race(15, ours, theirs)];
}

export async function* watch() {
  for (const version of VERSIONS) {
    await using box = repositoryOf(1_000, { version });
    await succeed(box.cli(["launch", "run", ...launchFlags(LANES), "-p", "Work"]));
    await succeed(box.cli(["wait", "run"]));
    box.terminal();
    box.type("user", `exec node ${COMMAND} watch run`);
    await box.sees("user", "q quit");
    const [{ pid }] = box.processes().filter(({ command }) => command.endsWith(" watch run"));
    yield [`watch at rest, opencode ${version}`, `${(await shareOfCore([pid])).toFixed(1)}% of a core`];
  }
}

/** In percent, over half a minute: the processes' own time and that of the commands that they run. */
async function shareOfCore(pids: number[]) {
  const hundredths = (pid: number) =>
    fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 15);
  const total = () => pids.flatMap(hundredths).reduce((sum, ticks) => sum + Number(ticks), 0);
  await Bun.sleep(10_000);
  const before = total();
  const time = await timed(() => Bun.sleep(30_000));
  return (1_000 * (total() - before)) / time;
}

export async function* sidebar() {
  const shares: string[] = [];
  for (const hasPlugin of [true, false]) {
    await using box = repositoryOf(1_000, { version: 2 });
    if (hasPlugin) usePlugin(box, join(ROOT, "plugin"));
    await succeed(box.cli(["launch", "run", ...launchFlags(4), "-p", "Work", "--no-windows"]));
    await succeed(box.cli(["wait", "run"]));
    const user = await openScreen(box, 160);
    await user.type("Hello");
    user.press("Enter");
    await user.sees(hasPlugin ? "alpha · idle" : "Done.");
    const opencodes = box.processes().filter(({ command }) => /^\S*opencode( |$)/.test(command));
    shares.push((await shareOfCore(opencodes.map(({ pid }) => pid))).toFixed(1));
  }
  yield [
    "opencode 2 and its service at rest",
    `${shares[0]}% of a core with the sidebar, ${shares[1]}% with no plugin`,
  ];
}

export async function* page() {
  const { box, folders } = await instantRun(100);
  await using _ = box;
  for (const [lane, folder] of folders.entries()) box.sh(`sed -i '1~2s/value/lane${lane}/' src/0/*.js`, folder);
  const file = join(box.root, "page.html");
  const { memory } = await footprint(box, ["compare", "run", "--html", file]);
  const [{ added, removed }] = (await box.call("compare", RUN)).lanes;
  const times: number[] = [];
  for (let round = 0; round < 5; round++) {
    await using browser = await openBrowser(box);
    times.push(await timed(() => browser.open(file).then(browser.screenshot)));
    fs.rmSync(join(box.root, "browser/DevToolsActivePort"));
  }
  const figures = `${ms(median(times))} to open; ${megabytes(fs.statSync(file).size)}, written in ${megabytes(memory)}`;
  yield [`page of ${LANES} lanes, +${added} -${removed} each`, figures];
}
