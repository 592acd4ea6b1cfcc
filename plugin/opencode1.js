// The plugin as opencode 1 loads it.

import { SPENDING, UNATTENDED } from "../lib/tools.js";
import { COMMAND, inputSchema, TOOLS, withModels } from "./tools.js";

/** @param {import("@opencode-ai/plugin").PluginInput} input @returns {Promise<import("@opencode-ai/plugin").Hooks>} */
export async function server({ client }) {
  async function models() {
    const { data } = await client.provider.list({ throwOnError: true });
    const connected = data.all.filter((provider) => data.connected.includes(provider.id));
    return connected.flatMap((provider) => Object.keys(provider.models).map((model) => `${provider.id}/${model}`));
  }

  return {
    // opencode's types know only Zod arguments, though it takes JSON Schema too.
    tool: Object.fromEntries(Object.keys(TOOLS).map((name) => [name, /** @type {any} */ (withModels(name, models))])),

    // Left alone, opencode would mark every argument as required.
    async "tool.definition"({ toolID }, output) {
      if (Object.hasOwn(TOOLS, toolID)) Object.assign(output, { jsonSchema: inputSchema(TOOLS[toolID]()) });
    },

    async config(config) {
      const command = { description: COMMAND.description, template: COMMAND.prompt("$ARGUMENTS") };
      config.command = { [COMMAND.name]: command, ...config.command };
      // opencode allows what no rule names. The last matching rule wins, so the user's own still do.
      config.permission = /** @type {typeof config.permission} */ ({
        [UNATTENDED]: "ask",
        [SPENDING]: "ask",
        ...config.permission,
      });
    },
  };
}
