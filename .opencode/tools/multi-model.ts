// The tools that opencode offers a model: their arguments, and one call to the addon each.
//
// opencode 1 loads this file as it is, in every worktree too, and one import that fails would break
// all its prompts. So it imports only Node's own modules, and finds the addon when a tool is called.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Options, Progress, Result } from "../../index.js";

type Addon = typeof import("../../index.js");
type Args = Record<string, any>;

/** The part of opencode 1's tool context that is used. The plugin builds the same for opencode 2. */
export interface Context {
  directory?: string;
  abort?: AbortSignal;
  metadata(update: { title?: string; metadata?: Record<string, unknown> }): unknown;
  ask(request: { permission: string; patterns: string[]; always: string[]; metadata: object }): Promise<void>;
}

export interface Tool {
  description: string;
  /** A JSON Schema for each argument. Those that accept null are optional. */
  args: Record<string, { type: string | string[]; description: string; [more: string]: unknown }>;
  execute(args: Args, context: Context): Promise<string>;
}

/** What a call may do only with the user's say. */
type Consent = [permission: string, pattern: string];

const PACKAGE = "opencode-multi-model";
/** The permission behind `autoApprove`. The plugin makes opencode ask for it. */
export const UNATTENDED = "multi-model-auto-approve";

function addon(): Addon {
  const top = join(import.meta.dirname, "../..");
  const manifest = join(top, "package.json");
  // Two folders up is this package only until the file is copied; then it is somebody's project.
  const atHome = existsSync(manifest) && readFileSync(manifest, "utf8").includes(`"name": "${PACKAGE}"`);
  return createRequire(import.meta.url)(atHome ? join(top, "index.js") : PACKAGE);
}

const optional = (type: string, description: string, more = {}) => ({ type: [type, "null"], description, ...more });
const ACTIONS = ["list", "status", "send", "resume", "clean", "restore"];
const STRINGS = { items: { type: "string" } };

/** A refused prompt is thrown on, as opencode expects. Any other failure is an answer that the model can act on. */
async function perform(verb: string, args: Args, consents: Consent[], context: Context, options: Options) {
  for (const [permission, pattern] of consents) {
    await context.ask({ permission, patterns: [pattern], always: [pattern], metadata: {} });
  }
  try {
    const run = (addon() as any)[verb] as (args: Args, options: Options) => Promise<Result<object>>;
    const onProgress = ({ message }: Progress) => context.metadata({ title: message, metadata: { progress: message } });
    const where = { cwd: context.directory, signal: context.abort, forAgent: true };
    const { output, ...metadata } = await run(args, { ...where, onProgress, ...options });
    await context.metadata({ title: output.split("\n")[0], metadata });
    return output;
  } catch (error) {
    const { message } = error as Error;
    if (error instanceof TypeError) return `Error: invalid arguments. ${message}. Correct them and call again.`;
    return `Error: ${PACKAGE} could not be loaded. ${message}\nAdd "${PACKAGE}" to the plugin list in opencode.json.`;
  }
}

export function createTool(options: Options = {}): Tool {
  return {
    description:
      "Have several models try one task side by side. Each gets a lane: its own git worktree, tmux window and agent. Returns once they have started.",
    args: {
      sessionName: { type: "string", description: "Short name for the run" },
      models: optional("array", "provider/model ids. Omit to use the user's default preset", STRINGS),
      prompt: optional("string", "The whole task. Lanes see nothing of this conversation"),
      samples: optional("integer", "Lanes per model"),
      base: optional("string", "Revision to start from. Default HEAD"),
      includeChanges: optional("boolean", "Start from the user's uncommitted work"),
      preset: optional("string", "Named list of models from the settings"),
      agent: optional("string", "opencode agent for the lanes"),
      autoApprove: optional("boolean", "Lanes never ask permission. Only if the user said so"),
      dryRun: optional("boolean", "Only show the plan"),
    },
    execute(args, context) {
      // Such a lane can run any command, so whoever must be asked about commands is asked about this.
      const unattended: Consent[] = [
        [UNATTENDED, String(args?.sessionName)],
        ["bash", "opencode --auto"],
      ];
      return perform("execute", args, args?.autoApprove === true ? unattended : [], context, options);
    },
  };
}

export function createRunsTool(options: Options = {}): Tool {
  return {
    description: "Follow or finish a multi-model run. clean removes its lanes; restore brings them back.",
    args: {
      action: { type: "string", enum: ACTIONS, description: "What to do" },
      run: optional("string", "The run's name. Not for list"),
      text: optional("string", "send: the follow-up"),
      lanes: optional("array", "send: only these lanes", STRINGS),
    },
    async execute({ action, ...args }, context) {
      if (!ACTIONS.includes(action)) return `Error: action must be one of ${ACTIONS.join(", ")}.`;
      return perform(action, args, [], context, options);
    },
  };
}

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

const lazily = (name: string) => [name, (...args: unknown[]) => (addon() as any)[name](...args)];

export const __testing_helpers = {
  ...(Object.fromEntries(HELPERS.map(lazily)) as Pick<Addon, (typeof HELPERS)[number]>),
  createTool,
};
