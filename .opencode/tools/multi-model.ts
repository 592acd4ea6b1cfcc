// The tools as opencode 1 loads them from a project, without the plugin.
//
// It loads this file in every worktree too, and one import that fails would break all its prompts. So this
// imports only Node's own modules, and where the package is missing, offers tools that say so.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Options } from "../../index.js";
import type { Tool } from "../../lib/tools.js";

type Addon = typeof import("../../index.js");
type Tools = typeof import("../../lib/tools.js");

const PACKAGE = "opencode-multi-model";

function load(file: string, exported: string) {
  const top = join(import.meta.dirname, "../..");
  const manifest = join(top, "package.json");
  // Two folders up is this package only until the file is copied; then it is somebody's project.
  const atHome = existsSync(manifest) && readFileSync(manifest, "utf8").includes(`"name": "${PACKAGE}"`);
  return createRequire(import.meta.url)(atHome ? join(top, file) : PACKAGE + exported);
}

function tool(name: "createTool" | "createRunsTool", options?: Options): Tool {
  try {
    return (load("lib/tools.js", "/tools") as Tools)[name](options);
  } catch (error) {
    const output = `Error: ${PACKAGE} could not be loaded. ${(error as Error).message}\nAdd "${PACKAGE}" to the plugin list in opencode.json.`;
    return {
      description: "Have several models try one task. Not installed here.",
      args: {},
      execute: async () => output,
    };
  }
}

export const createTool = (options?: Options) => tool("createTool", options);
export const createRunsTool = (options?: Options) => tool("createRunsTool", options);

export default createTool();
/** opencode calls this one multi-model_runs. */
export const runs = createRunsTool();

const HELPERS = [
  "shellQuote",
  "normalizeModels",
  "findDuplicates",
  "sanitizeName",
  "createWindowBaseName",
  "createWindowPlans",
  "levenshtein",
  "suggestModels",
  "formatInvalidModelError",
] as const;

const lazily = (name: string) => [name, (...args: unknown[]) => load("index.js", "")[name](...args)];

export const __testing_helpers = {
  ...(Object.fromEntries(HELPERS.map(lazily)) as Pick<Addon, (typeof HELPERS)[number]>),
  createTool,
};
