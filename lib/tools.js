// The tools that opencode offers a model: their arguments, what each must ask the user, and a call to the addon.

import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { call as callAddon } from "./call.js";

/**
 * @typedef {import("../index.js").Options} Options
 * @typedef {Record<string, any>} Args
 * @typedef {[permission: string, patterns: string[]]} Consent What a call may do only with the user's say.
 *
 * @typedef {object} Context The part of opencode 1's tool context that is used. The plugin builds the same for 2.
 * @property {string} [directory]
 * @property {string} [sessionID]
 * @property {AbortSignal} [abort]
 * @property {(update: { title?: string, metadata?: Record<string, unknown> }) => unknown} metadata
 * @property {(request: { permission: string, patterns: string[], always: string[], metadata: object }) => Promise<void>} ask
 *
 * @typedef {object} Tool
 * @property {string} description
 * @property {Record<string, { type: string | string[], description: string, [more: string]: unknown }>} args
 *   A JSON Schema for each argument. Those that accept null are optional.
 * @property {(args: Args, context: Context) => Promise<string>} execute
 */

/** The permission behind `autoApprove`, and behind granting a lane one. The plugin makes opencode ask for it. */
export const UNATTENDED = "multi-model-auto-approve";
/** The permission behind a project's settings that spend more than the user's own. opencode asks for it too. */
export const SPENDING = "multi-model-spend";

const NO_MODELS = "Tell the user that /race TASK lets them choose from their models.";

/** @param {string} type @param {string} description */
const optional = (type, description, more = {}) => ({ type: [type, "null"], description, ...more });
const STRINGS = { items: { type: "string" } };

/**
 * Each action of the second tool, and the arguments that it takes. Models tend to fill in the others too.
 * @type {Record<string, string[]>}
 */
const ACTIONS = {
  list: [],
  status: ["run"],
  wait: ["run"],
  read: ["run", "lane"],
  diff: ["run", "lane", "paths"],
  send: ["run", "text", "lanes"],
  answer: ["run", "lane", "text", "allow"],
  revise: ["run", "lanes"],
  add: ["run", "models"],
  stop: ["run", "lanes"],
  resume: ["run", "lanes"],
  compare: ["run", "judge"],
  rule: ["run", "number", "right"],
  pick: ["run", "lane", "paths", "commit", "branch", "message", "instead", "conflicts"],
  undo: ["run", "conflicts"],
  clean: ["run"],
  restore: ["run"],
};

/**
 * Any failure is an answer that the model can act on.
 * @param {string} verb @param {Args} args @param {Context} context @param {Options} options @returns {Promise<Args>}
 */
async function call(verb, args, context, options) {
  /** @param {import("../index.js").Progress} progress */
  const onProgress = ({ message }) => context.metadata({ title: message, metadata: { progress: message } });
  try {
    return await callAddon(verb, args, {
      cwd: context.directory,
      signal: context.abort,
      forAgent: true,
      onProgress,
      ...options,
    });
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    const output =
      error instanceof TypeError
        ? `Error: invalid arguments. ${message}. Correct them and call again.`
        : `Error: opencode-multi-model could not be loaded. ${message}\nTell the user to run \`multi-model doctor\`.`;
    return { ok: false, output, commands: [] };
  }
}

/**
 * A refused prompt is thrown on, as opencode expects.
 * @param {string} verb @param {Args} args @param {Consent[]} consents @param {Context} context @param {Options} options
 * @returns {Promise<string>}
 */
async function perform(verb, args, consents, context, options) {
  await obtain(consents, context);
  let result = await call(verb, args, context, options);
  if (result.error?.code === "not-allowed") {
    await allowSettings(args.run, context, options);
    result = await call(verb, args, context, options);
  }
  const { output, ...metadata } = result;
  await context.metadata({ title: output.split("\n")[0], metadata });
  return metadata.error?.code === "no-models" ? `${output}\n${NO_MODELS}` : output;
}

/** @param {Consent[]} consents @param {Context} context */
async function obtain(consents, context) {
  for (const [permission, patterns] of consents) {
    await context.ask({ permission, patterns, always: patterns, metadata: { filepath: patterns.join(", ") } });
  }
}

/**
 * The model may have written the project's settings, so a command there is asked about as its own would be.
 * @param {string | undefined} run @param {Context} context @param {Options} options
 */
async function allowSettings(run, context, options) {
  /** @type {import("../index.js").ProjectSetting[]} */
  const wishes = (await call("allow", { run, dryRun: true }, context, options)).wishes ?? [];
  const only = wishes.map(({ key, value }) => `${key}: ${value}`);
  for (const [index, { isCommand, value }] of wishes.entries()) {
    await obtain(isCommand ? commandsOf(value) : [[SPENDING, [only[index]]]], context);
  }
  await call("allow", { run, only }, context, options);
}

/**
 * A rule that allows `npm *` matches all of `npm test; rm -r x`, so each command in a line is asked about too.
 * @param {string} line @returns {Consent[]}
 */
function commandsOf(line) {
  const parts = line.replace(/\d?>&\d/g, "").split(/[;&|\n()`]/);
  const commands = [line, ...parts].map((part) => part.trim()).filter(Boolean);
  return [["bash", [...new Set(commands)]]];
}

/**
 * A lane that is not asked can run any command, so whoever must be asked about commands is asked about this.
 * @param {string} what @returns {Consent[]}
 */
const unattended = (what) => [
  [UNATTENDED, [what]],
  ["bash", ["opencode --auto"]],
];

/**
 * What a pick or an undo must ask, from its dry run: the same as if the model made the change itself.
 * @param {Args} rehearsal @param {Context} context @returns {Consent[]}
 */
function consentsToChange({ checkout, files, branch, undone, commit, message }, context) {
  if (branch) return [["bash", undone ? [`git branch -D ${branch}`] : [`git branch ${branch}`, "git commit"]]];
  /** @type {Consent[]} */
  const ofCommit = commit || message ? [["bash", [undone ? "git reset HEAD^" : "git commit"]]] : [];
  if (files.length === 0) return ofCommit;
  const isHere = !relative(checkout, realpathSync(context.directory ?? ".")).startsWith("..");
  /** @type {Consent} */
  const edit = ["edit", files];
  return isHere ? [edit, ...ofCommit] : [["external_directory", [join(checkout, "*")]], edit, ...ofCommit];
}

/** @param {Options} [options] @returns {Tool} */
export function createTool(options = {}) {
  return {
    description:
      "Have several models try one task side by side. Each gets a lane: its own git worktree, tmux window and agent. Returns once they have started.",
    args: {
      sessionName: { type: "string", description: "Short name for the run" },
      models: optional(
        "array",
        "provider/model ids, or claude:MODEL or codex:MODEL. Omit to use the user's default preset",
        STRINGS,
      ),
      prompt: optional("string", "The whole task. Lanes see nothing else"),
      samples: optional("integer", "Lanes per model"),
      base: optional("string", "Revision to start from. Default HEAD"),
      includeChanges: optional("boolean", "Start from the user's uncommitted work"),
      preset: optional("string", "Named list of models from the settings"),
      agent: optional("string", "opencode agent for the lanes"),
      autoApprove: optional("boolean", "Lanes never ask permission. Only if the user said so"),
      maxCost: optional("number", "Dollars per lane"),
      maxMinutes: optional("number", "Minutes per lane"),
      sandbox: optional("boolean", "Refuse to start unconfined"),
      withConversation: optional("boolean", "Lanes start from this conversation"),
      noWindows: optional("boolean", "Without tmux"),
      dryRun: optional("boolean", "Only show the plan"),
    },
    execute(args, context) {
      const consents = args?.autoApprove === true ? unattended(String(args.sessionName)) : [];
      // Only the user can turn the sandbox off, and models fill in false for what they do not need.
      const sandbox = args?.sandbox === false ? null : args?.sandbox;
      // A model attaches no files, since that would read them past the user's permissions.
      return perform(
        "execute",
        { ...args, sandbox, file: null, files: null, conversation: context.sessionID },
        consents,
        context,
        options,
      );
    },
  };
}

/** @param {Options} [options] @returns {Tool} */
export function createRunsTool(options = {}) {
  /** @type {Tool} */
  const tool = {
    description:
      "Follow or finish a multi-model run. compare ranks its lanes on test evidence; rule settles a dispute that it lists; pick merges one into the user's checkout and undo reverts that; clean removes the lanes and restore brings them back.",
    args: {
      action: { type: "string", enum: Object.keys(ACTIONS), description: "What to do" },
      run: optional("string", "The run's name. Not for list"),
      text: optional("string", "send, answer, add, revise: the words"),
      allow: optional("boolean", "answer: grant or deny a permission"),
      models: optional("array", "add: provider/model ids", STRINGS),
      lanes: optional("array", "send, revise, stop, resume: only these", STRINGS),
      // Not `check`: opencode 1's permission prompt shows only an argument of this name.
      command: optional("string", "compare: the test command. Omit to use the user's"),
      judge: optional("string", "compare: provider/model, or auto, to weigh the results. Only if the user asks"),
      number: optional("integer", "rule: the dispute"),
      right: optional("boolean", "rule: whether the task asks for what its test demands"),
      lane: optional("string", "read, diff, answer, pick; add: start from it"),
      paths: optional("array", "diff, pick: only these paths", STRINGS),
      commit: optional("boolean", "pick: commit it too. Only if the user asks"),
      branch: optional("string", "pick: make this branch instead"),
      message: optional("string", "pick: the commit's message"),
      instead: optional("boolean", "pick: take the last pick back first"),
      conflicts: optional("boolean", "pick, undo: write conflict markers instead of refusing"),
    },
    async execute(given, context) {
      const { action } = given;
      if (!Object.hasOwn(ACTIONS, action)) return `Error: action must be one of ${Object.keys(ACTIONS).join(", ")}.`;
      const unknown = Object.keys(given).find((name) => !Object.hasOwn(tool.args, name));
      if (unknown) return `Error: there is no argument ${unknown}; use ${Object.keys(tool.args).join(", ")}.`;
      if (given.command && given.branch) return "Error: give command only to compare, and branch only to pick.";
      const args = Object.fromEntries(ACTIONS[action].map((name) => [name, given[name]]));
      if (action === "compare") args.check = given.command;
      // A model that names its one lane in the singular must not reach them all.
      if ("lanes" in args && given.lane && !args.lanes?.length) args.lanes = [given.lane];
      if (action === "add") Object.assign(args, { from: given.lane || null, prompt: given.text || null });
      if (action === "revise") args.prompt = given.text || null;
      if (action === "rule") args.wrong = args.right === false;
      if (action === "answer") args.deny = args.allow === false && !args.text;
      const consents = args.check ? commandsOf(String(args.check)) : [];
      if (action === "pick" || action === "undo") {
        const rehearsal = await call(action, { ...args, dryRun: true }, context, options);
        if (!rehearsal.ok) return rehearsal.output;
        consents.push(...consentsToChange(rehearsal, context));
      }
      if (action === "answer" && args.allow === true) {
        const { run } = await call("status", { run: args.run }, context, options);
        const asked = run?.lanes.find((/** @type {Args} */ lane) => lane.name === args.lane)?.asked;
        if (!asked) return "Error: that lane is not asking anything. Use the action status.";
        // What is granted is what the user was shown, whatever the lane asks next.
        args.request = asked.id;
        consents.push(...unattended(`${args.lane}: ${asked.text}`));
      }
      return perform(action, args, consents, context, options);
    },
  };
  return tool;
}
