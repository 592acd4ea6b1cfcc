// What the plugin offers, in terms that both versions of opencode share.

import { createRunsTool, createTool } from "../lib/tools.js";

/** @typedef {import("../lib/tools.js").Tool} Tool */

/** @type {Record<string, (options?: import("../index.js").Options) => Tool>} */
export const TOOLS = {
  "multi-model": createTool,
  "multi-model_runs": createRunsTool,
};

export const COMMAND = {
  name: "multi-model",
  description: "Have several models try one task",
  /** @param {string} request */
  prompt: (request) =>
    "Use the multi-model tool to launch a run for the request below; do not do the task yourself. " +
    "Choose a short session name, pass the task whole as the prompt, and leave out models if none are named. " +
    `If there is no request, ask for one.\n\n${request}`,
};

/** @param {Tool} tool */
export function inputSchema({ args }) {
  const required = Object.keys(args).filter((name) => !args[name].type.includes("null"));
  return { type: "object", properties: args, required };
}

/**
 * The tool, with the host's own list of models. Should the host fail to give it, the launch asks opencode.
 * @param {string} name @param {() => Promise<string[]>} list @returns {Tool}
 */
export function withModels(name, list) {
  return {
    ...TOOLS[name](),
    async execute(args, context) {
      const knownModels = await list().catch(() => undefined);
      return TOOLS[name]({ knownModels }).execute(args, context);
    },
  };
}
