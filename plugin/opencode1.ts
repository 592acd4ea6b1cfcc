// The plugin as opencode 1 loads it.

import type { Hooks, PluginInput } from "@opencode-ai/plugin";
import { UNATTENDED } from "../.opencode/tools/multi-model.ts";
import { COMMAND, inputSchema, TOOLS, withModels } from "./tools.ts";

export async function server({ client }: PluginInput): Promise<Hooks> {
  async function models() {
    const { data } = await client.provider.list({ throwOnError: true });
    const connected = data.all.filter((provider) => data.connected.includes(provider.id));
    return connected.flatMap((provider) => Object.keys(provider.models).map((model) => `${provider.id}/${model}`));
  }

  return {
    // opencode's types know only Zod arguments, though it takes JSON Schema too.
    tool: Object.fromEntries(Object.keys(TOOLS).map((name) => [name, withModels(name, models) as any])),

    // Left alone, opencode would mark every argument as required.
    async "tool.definition"({ toolID }, output) {
      if (Object.hasOwn(TOOLS, toolID)) Object.assign(output, { jsonSchema: inputSchema(TOOLS[toolID]()) });
    },

    async config(config) {
      const command = { description: COMMAND.description, template: COMMAND.prompt("$ARGUMENTS") };
      config.command = { [COMMAND.name]: command, ...config.command };
      // opencode allows what no rule names. The last matching rule wins, so the user's own still do.
      config.permission = { [UNATTENDED]: "ask", ...config.permission } as typeof config.permission;
    },
  };
}
