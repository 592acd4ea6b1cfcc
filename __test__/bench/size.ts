// Memory under abuse, and time and memory at ten times the usual size.

import fs from "node:fs";
import { join } from "node:path";
import { editedRun } from "../rig/state.ts";
import { footprint, instantAgents, launchFlags, megabytes, ms, repositoryOf, succeed, thousands } from "./rig.ts";

export async function* memory() {
  await using box = repositoryOf(100);
  instantAgents(box);
  const peaks: string[] = [];
  const note = async (...args: string[]) => peaks.push(`${args[0]} ${megabytes((await footprint(box, args)).memory)}`);
  await note("launch", "run", ...launchFlags(2));
  box.sh("yes 'a line of a very large file' | head -c 1000000000 >large", box.lane("alpha"));
  await note("status", "run");
  await note("diff", "run", "alpha", "--json");
  await note("compare", "run", "--check", "yes", "--timeout", "10", "--html", "../page.html");
  const again = JSON.parse(await succeed(box.cli(["compare", "run", "--check", "yes", "--timeout", "10", "--json"])));
  await note("exec", "run", "--json", "--lane", "alpha", "--", "cat", "large");
  await note("pick", "run", "alpha");
  for (const verb of ["undo", "clean", "restore"]) await note(verb, "run");
  yield ["memory with a 1 GB file and an endless check", peaks.join(", ")];
  yield ["checks run by a second compare", `${again.checksRun}`];
}

export async function* report() {
  await using box = await editedRun(
    { code: "" },
    ["a", "b", "c", "d"].map((fixed) => ({ fixed })),
  );
  for (const runner of ["pytest", "jest", "node"]) {
    const args = ["compare", "--check", `node ${join(import.meta.dirname, "large-suite.cjs")} ${runner}`];
    const used = await footprint(box, [...args, "--html", "../page.html"]);
    const { baseline, confidence } = JSON.parse(await succeed(box.cli([...args, "--json"])));
    yield [
      `${thousands(baseline.tests)} tests as ${runner} reports them, ending in a ${confidence}`,
      shown("compare", used),
    ];
  }
}

const shown = (verb: string, { time, memory }) => `${verb} ${ms(time)} ${megabytes(memory)}`;

/** A run from launch to clean, in which every lane has a result of its own. */
async function wholeRun(lanes: number, files: number) {
  await using box = repositoryOf(files);
  instantAgents(box);
  const figures = [shown("launch", await footprint(box, ["launch", "run", ...launchFlags(lanes)]))];
  await succeed(box.cli(["exec", "run", "--", "sh", "-c", "echo $MULTI_MODEL_LANE >>src/0/0.js"]));
  for (const [verb, ...more] of [["status"], ["compare", "--check", "true"], ["pick", "alpha"], ["clean"]]) {
    figures.push(shown(verb, await footprint(box, [verb, "run", ...more])));
  }
  return [`${lanes} lanes, ${thousands(files)} files`, figures.join(", ")];
}

/** One real cleaned run, and copies of its folder under other names. */
async function pastRuns(runs: number) {
  await using box = repositoryOf(100);
  instantAgents(box);
  await succeed(box.cli(["launch", "past", ...launchFlags(3)]));
  await succeed(box.cli(["clean", "past"]));
  const archive = join(box.data, ".archive");
  const [first] = fs.readdirSync(archive);
  const record = JSON.parse(fs.readFileSync(join(archive, first, "run.json"), "utf8"));
  const kept = box.git("for-each-ref", "--format=create %(refname) %(objectname)", "refs/multi-model");
  let refs = "";
  for (let number = 1; number < runs; number++) {
    const [name, id] = [`past${number}`, `${number}`.padStart(12, "0")];
    fs.cpSync(join(archive, first), join(archive, `${name}.${number}`), { recursive: true });
    box.write(join(archive, `${name}.${number}/run.json`), JSON.stringify({ ...record, name, id }));
    refs += `${kept.replaceAll(`past-${record.id}`, `${name}-${id}`)}\n`;
  }
  box.run(["git", "update-ref", "--stdin"], { stdin: Buffer.from(refs) });
  const figures: string[] = [];
  for (const args of [["launch", "run", ...launchFlags(3)], ["list"], ["stats"], ["prune", "--older-than", "0"]]) {
    figures.push(shown(args[0], await footprint(box, args)));
  }
  return [`${thousands(runs)} past runs`, figures.join(", ")];
}

export async function* scale() {
  for (const lanes of [4, 32]) yield await wholeRun(lanes, 1_000);
  for (const files of [10_000, 100_000]) yield await wholeRun(4, files);
  for (const runs of [100, 1_000]) yield await pastRuns(runs);
}
