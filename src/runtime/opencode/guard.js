// Runs inside the opencode of a run's lanes, and refuses what would reach the user's checkout, their
// stash or another lane by accident.

import fs from "node:fs";
import path from "node:path";
import { runBrief } from "../brief.js";

/** @typedef {{ action: string, resources: string[], effect: string, message?: string }} Request */

const COMMAND_START = String.raw`(?:^|[;&|(\n\x60]|\b(?:then|do|else|env|command|time)\s|sh\s+-\w*c\s+['"])\s*(?:\w+=\S*\s+)*`;
const GIT = String.raw`(?:\S*/)?git(?:\s+(?:-[Cc]\s+(?:"[^"]*"|'[^']*'|\S+)|--?[\w-]+(?:=\S+)?))*`;
const STASH = new RegExp(
  String.raw`${COMMAND_START}${GIT}\s+stash(?![\w-])(?!\s+(?:list|show|create|apply\s+[0-9a-f]{7}))`,
);
const PATCHED_FILE = /(?<=^\*\*\* (?:Add File|Update File|Delete File|Move to): ).*/gm;

/** With the links resolved in as much of it as exists. @param {string} file @returns {string} */
function real(file) {
  return fs.existsSync(file) ? fs.realpathSync(file) : path.join(real(path.dirname(file)), path.basename(file));
}

/** @param {string} folder @param {string} file */
function below(folder, file) {
  const parts = path.relative(folder, file).split(path.sep);
  return parts[0] === ".." ? undefined : parts;
}

class Guard {
  /** @param {string} folder Where the agent works. */
  constructor(folder) {
    this.rules = runBrief();
    this.folder = real(folder);
    this.lane = path.join(this.rules.run, below(this.rules.run, this.folder)?.[0] ?? "");
  }

  /** Why the file may not be written, if it may not. @param {string} name */
  ofEdit(name) {
    const file = real(path.resolve(this.folder, name));
    if (below(this.lane, file)) return;
    const inLane = below(path.dirname(this.rules.run), file)?.slice(2);
    const inside = inLane ?? below(this.rules.checkout, file);
    if (!inside) return;
    const whose = inLane ? "another attempt's folder" : "the user's checkout";
    return `${file} is in ${whose}, which you must leave as it is. Make this change to your own copy: ${path.join(this.lane, ...inside)}`;
  }

  /** @param {string} line */
  ofCommand(line) {
    if (!this.rules.sharesStash || !STASH.test(line)) return;
    return (
      "Do not use git stash here: the stash is shared with the user and with other worktrees. To set changes aside, " +
      "commit them, or save `git diff` to a file outside this folder and use `git apply -R` and `git apply`."
    );
  }
}

export default {
  id: "multi-model-guard",

  /** opencode 1. @param {{ directory: string }} input @returns {Promise<import("@opencode-ai/plugin").Hooks>} */
  async server({ directory }) {
    const guard = new Guard(directory);
    return {
      async "tool.execute.before"({ tool }, { args }) {
        const isEdit = ["edit", "write", "multiedit", "patch", "apply_patch"].includes(tool);
        /** @type {string[]} */
        const edited = isEdit ? (args.patchText?.match(PATCHED_FILE) ?? [args.filePath ?? ""]) : [];
        const refusal =
          tool === "bash"
            ? guard.ofCommand(args.command)
            : edited.map((name) => guard.ofEdit(name.trim())).find(Boolean);
        if (refusal) throw new Error(refusal);
      },
    };
  },

  /**
   * opencode 2.
   * @param {{ location: { directory: string }, permission: { hook(name: string, listener: (request: Request) => void): Promise<unknown> } }} host
   */
  async setup({ location, permission }) {
    const guard = new Guard(location.directory);
    await permission.hook("evaluate", (request) => {
      /** @param {string} resource */
      const judge = (resource) => (request.action === "edit" ? guard.ofEdit(resource) : guard.ofCommand(resource));
      const message = ["edit", "shell"].includes(request.action) && request.resources.map(judge).find(Boolean);
      if (message) Object.assign(request, { effect: "deny", message });
    });
  },
};
