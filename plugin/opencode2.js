// The plugin as opencode 2 loads it: once for each folder, inside the shared service.

import { SPENDING, UNATTENDED } from "../lib/tools.js";
import { offerRace } from "./handover.js";
import { COMMAND, inputSchema, TOOLS, withModels } from "./tools.js";

/** @typedef {import("./opencode2-types.js").Host} Host */
/** @typedef {import("./opencode2-types.js").ToolCall} ToolCall */

/** @param {Host} host */
export async function setup(host) {
  await offerTools(host);
  await offerRace(host);
  await host.command.transform((commands) =>
    commands.add({
      name: COMMAND.name,
      description: COMMAND.description,
      /** @param {{ prompt: { text: string } }} input */
      async execute({ prompt, ...target }) {
        await host.session.prompt({ ...target, ...prompt, text: COMMAND.prompt(prompt.text) });
      },
    }),
  );
  // opencode allows what no rule names.
  await host.permission.hook("evaluate", (request) => {
    if ([UNATTENDED, SPENDING].includes(request.action) && request.effect === "allow") request.effect = "ask";
  });
}

/** @param {Host} host */
function offerTools(host) {
  const models = async () => (await host.model.list()).data.map((model) => `${model.providerID}/${model.id}`);
  return host.tool.transform((tools) => {
    for (const name of Object.keys(TOOLS)) {
      const tool = withModels(name, models);
      /** @param {object} args @param {ToolCall} call */
      const execute = async (args, call) => ({
        content: await tool.execute(args, contextOf(host, call)),
      });
      tools.add({
        name,
        description: tool.description,
        input: inputSchema(tool),
        options: { codemode: false },
        execute,
      });
    }
  });
}

/** @param {Host} host @param {ToolCall} call @returns {import("../lib/tools.js").Context} */
function contextOf(host, { id, sessionID, messageID, agent, signal, progress }) {
  return {
    sessionID,
    directory: host.location.directory,
    abort: signal,
    metadata: ({ title }) => progress({ title }).catch(() => {}),
    ask: ({ permission, patterns }) =>
      host.permission.assert({
        sessionID,
        agent,
        action: permission === "bash" ? "shell" : permission,
        resources: patterns,
        source: { type: "tool", messageID, id },
      }),
  };
}
