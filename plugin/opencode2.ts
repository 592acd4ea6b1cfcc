// The plugin as opencode 2 loads it: once for each folder, inside the shared service.

import { type Context, UNATTENDED } from "../.opencode/tools/multi-model.ts";
import { call } from "../lib/call.js";
import { COMMAND, inputSchema, TOOLS, withModels } from "./tools.ts";

type Transform<Editor> = (change: (editor: Editor) => void) => Promise<unknown>;
type Hook<Event> = (name: string, listener: (event: Event) => unknown) => Promise<unknown>;
type Target = { sessionID: string };

/** The part of opencode's plugin context that is used. */
interface Host {
  location: { directory: string };
  model: { list(): Promise<{ data: { providerID: string; id: string }[] }> };
  tool: { transform: Transform<{ add(tool: object): void }> };
  command: { transform: Transform<{ add(command: object): void }> };
  session: {
    get(target: Target): Promise<{ parentID?: string; model?: object }>;
    switchModel(input: Target & { model: object }): Promise<unknown>;
    prompt(input: object): Promise<unknown>;
    hook: Hook<Target>;
  };
  permission: { assert(request: object): Promise<void>; hook: Hook<{ action: string; effect: string }> };
  shell: { hook: Hook<{ env: Record<string, string | undefined> }> };
}

interface ToolCall {
  id: string;
  sessionID: string;
  messageID: string;
  agent: string;
  signal: AbortSignal;
  progress(metadata: object): Promise<void>;
}

export async function setup(host: Host) {
  await offerTools(host);
  await host.command.transform((commands) =>
    commands.add({
      name: COMMAND.name,
      description: COMMAND.description,
      async execute({ prompt, ...target }: { prompt: { text: string } }) {
        await host.session.prompt({ ...target, ...prompt, text: COMMAND.prompt(prompt.text) });
      },
    }),
  );
  // opencode allows what no rule names.
  await host.permission.hook("evaluate", (request) => {
    if (request.action === UNATTENDED && request.effect === "allow") request.effect = "ask";
  });
  await adoptSubagents(host);
}

function offerTools(host: Host) {
  const models = async () => (await host.model.list()).data.map((model) => `${model.providerID}/${model.id}`);
  return host.tool.transform((tools) => {
    for (const name of Object.keys(TOOLS)) {
      const tool = withModels(name, models);
      const execute = async (args: object, call: ToolCall) => ({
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

function contextOf(host: Host, { id, sessionID, messageID, agent, signal, progress }: ToolCall): Context {
  return {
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

/** In a lane's folder, subagents get the lane's model and environment, which opencode does not pass on. */
async function adoptSubagents(host: Host) {
  const laneEnvironment = () =>
    call("whereabouts", {}, { cwd: host.location.directory }).then(
      (result) => result.environment,
      () => undefined,
    );
  if (!(await laneEnvironment())) return;
  await host.session.hook("prompt", async ({ sessionID }) => {
    const { parentID } = await host.session.get({ sessionID });
    const model = parentID && (await host.session.get({ sessionID: parentID })).model;
    if (model) await host.session.switchModel({ sessionID, model });
  });
  await host.shell.hook("create.before", async ({ env }) => {
    const lane = await laneEnvironment();
    if (env.MULTI_MODEL_AGENT !== lane?.MULTI_MODEL_AGENT) Object.assign(env, lane);
  });
}
