import fs from "node:fs";
import { join } from "node:path";
import { Sandbox, type Setup } from "./sandbox.ts";

/** Everything about a worktree that its user would miss: files, modes, links, HEAD and the index. */
export function fingerprint(box: Sandbox, folder: string) {
  const files: Record<string, string> = {};
  for (const name of fs.readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const path = join(folder, name);
    const found = fs.lstatSync(path);
    if (name.split("/").includes(".git") || found.isDirectory()) continue;
    files[name] = found.isSymbolicLink()
      ? `-> ${fs.readlinkSync(path)}`
      : `${(found.mode & 0o777).toString(8)} ${fs.readFileSync(path, "latin1")}`;
  }
  const git = (...args: string[]) => box.git("--no-optional-locks", "-C", folder, ...args);
  return {
    files,
    head: git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
    index: git("ls-files", "-s"),
    status: git("status", "--porcelain"),
  };
}

/** Waits until the lanes are in the given states, and returns them. */
export async function reach(box: Sandbox, ...states: string[]) {
  let lanes: any[] = [];
  const matches = async () => {
    lanes = (await box.call("status", { run: "run" })).run.lanes;
    return lanes.map((lane) => lane.state).join() === states.join();
  };
  await box.until(matches).catch((error) => {
    throw new Error(`Expected ${states}, got ${JSON.stringify(lanes, null, 1)}\n${error.message}`);
  });
  return lanes;
}

function launchHeld(box: Sandbox, lanes: number, args: object) {
  box.settings({ setup: "sleep 600" });
  return box.launch(lanes, args);
}

/** A sandbox with a run whose lanes stay in set-up, for tests that edit them by hand. */
export async function heldRun(lanes: number, files?: Record<string, string>, args = {}) {
  const box = new Sandbox({ files });
  await launchHeld(box, lanes, args);
  return box;
}

/** A run with no agents, whose lanes hold these edits; null deletes a file. Lanes are named as in `MODELS`. */
export async function editedRun(
  base: Record<string, string>,
  edits: Record<string, string | null>[],
  setup: Setup = {},
  args = {},
) {
  const box = new Sandbox({ files: base, ...setup });
  const { run } = await launchHeld(box, edits.length, args);
  await box.call("stop", { run: "run" });
  box.settings({});
  for (const [index, files] of edits.entries()) {
    for (const [name, content] of Object.entries(files)) {
      const file = join(run.lanes[index].path, name);
      if (content === null) fs.rmSync(file);
      else box.write(file, content);
    }
  }
  return box;
}

/**
 * A scripted judge that puts first the candidate with this text, and otherwise keeps the order that it was given.
 * `more` is added to each of its rankings.
 */
export const favouring =
  (text: string, more = {}) =>
  ({ prompt }) => {
    const shown = prompt.split("<candidate number=").slice(1);
    if (shown.length === 0) return { say: '{"cause": "It is in the code.", "checklist": ["Is fine", "Is short"]}' };
    if (prompt.includes("Write a probe")) return { say: '{"probe": null}' };
    const best =
      1 +
      Math.max(
        0,
        shown.findIndex((candidate) => candidate.includes(text)),
      );
    const rest = shown.map((_, index) => index + 1).filter((number) => number !== best);
    const worse = { meets: [2], doesTask: false, note: `Worse than candidate ${best}.` };
    const candidates = {
      [best]: { meets: [1, 2], doesTask: true, note: "The best." },
      ...Object.fromEntries(rest.map((number) => [number, worse])),
    };
    const words = { reason: `Candidate ${best} is neater.`, agree: "On much.", disagree: "On the cause." };
    return { say: `Well. ${JSON.stringify({ ranking: [best, ...rest], candidates, ...words, ...more })}` };
  };
