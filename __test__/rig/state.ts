import fs from "node:fs";
import { basename, join } from "node:path";
import { MODELS, Sandbox, type Setup } from "./sandbox.ts";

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

/** It waits for each set-up to begin, which a test's next step might otherwise keep from starting. */
async function launchHeld(box: Sandbox, lanes: number, args: object) {
  box.settings({ setup: "sleep 600" });
  const result = await box.launch(lanes, args);
  await box.until(() => box.processes().filter(({ command }) => command === "sleep 600").length >= lanes);
  return result;
}

/** A sandbox with a run whose lanes stay in set-up, for tests that edit them by hand. */
export async function heldRun(lanes: number, files?: Record<string, string>, args = {}) {
  const box = new Sandbox({ files });
  await launchHeld(box, lanes, args);
  return box;
}

/** A file's new text, or null to delete it. */
type Edits = Record<string, string | null>;

function edit(box: Sandbox, folder: string, files: Edits) {
  for (const [name, content] of Object.entries(files)) {
    if (content === null) fs.rmSync(join(folder, name));
    else box.write(join(folder, name), content);
  }
}

/** A run of patches, which needs neither tmux nor opencode. Lanes are named as in `MODELS`. */
export async function patchRun(base: Record<string, string>, edits: Edits[], setup: Setup = {}, args = {}) {
  const box = new Sandbox({ files: base, ...setup });
  for (const [index, files] of edits.entries()) {
    const patch = `../${basename(MODELS[index])}.patch`;
    edit(box, box.repo, files);
    box.sh(`git add -A; git diff --cached --binary >${patch}; git reset -q --hard`);
    const { ok, output } = await box.call("add", { run: "run", patch, ...(index === 0 && args) });
    if (!ok) throw new Error(output);
  }
  return box;
}

/** For what a patch cannot be: a model's lane, with uncommitted edits or none, and an agent that can be resumed. */
export async function editedRun(base: Record<string, string>, edits: Edits[], setup: Setup = {}, args = {}) {
  const box = new Sandbox({ files: base, ...setup });
  const { run } = await launchHeld(box, edits.length, args);
  await box.call("stop", { run: "run" });
  box.settings({});
  for (const [index, files] of edits.entries()) edit(box, run.lanes[index].path, files);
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
