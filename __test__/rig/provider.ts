// A scripted provider on loopback: the one stand-in in the test suite. opencode speaks OpenAI's chat
// protocol to it, and the other agents their own.

import { DIALECTS } from "./dialects.ts";

export interface Step {
  say?: string;
  call?: [tool: string, args: object];
  /** A shell command, sent to whichever tool this opencode runs commands with. */
  shell?: string;
  /** An HTTP failure instead of an answer. */
  fail?: [status: number, message: string, headers?: Record<string, string>];
  /** Why the answer ended, where that is not the usual. */
  finish?: string;
  /** The tokens of the request, where they are not the usual. */
  tokens?: number;
}

export interface Turn {
  model: string;
  /** Every user message so far; `prompt` is the last. */
  prompts: string[];
  prompt: string;
  /** What the tools called since `prompt` returned. */
  results: string[];
  tools: string[];
  body: Record<string, unknown>;
}

export type Script = (turn: Turn) => Step | undefined | Promise<Step | undefined>;

/** Tokens that every answer reports. */
export const USAGE = { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 };

const textOf = (content) => (typeof content === "string" ? content : (content ?? []).map((p) => p.text ?? "").join(""));

function readTurn(body): Turn {
  const prompts = body.messages.filter((m) => m.role === "user").map((m) => textOf(m.content));
  const since = body.messages.slice(body.messages.findLastIndex((m) => m.role === "user"));
  return {
    model: body.model,
    prompts,
    prompt: prompts.at(-1),
    results: since.filter((m) => m.role === "tool").map((m) => textOf(m.content)),
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    body,
  };
}

function answer(step: Step, turn: Turn) {
  const shell = turn.tools.includes("bash") ? "bash" : "shell";
  const call = step.shell ? [shell, { command: step.shell, description: "Run a command" }] : step.call;
  const id = `call_${crypto.randomUUID()}`;
  const delta = call
    ? {
        tool_calls: [
          { index: 0, id, type: "function", function: { name: call[0], arguments: JSON.stringify(call[1]) } },
        ],
      }
    : { content: step.say };
  const chunks = [
    { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
    {
      choices: [{ index: 0, delta: {}, finish_reason: step.finish ?? (call ? "tool_calls" : "stop") }],
      usage: { ...USAGE, prompt_tokens: step.tokens ?? USAGE.prompt_tokens },
    },
  ];
  const events = chunks.map((chunk) => `data: ${JSON.stringify({ id, model: turn.model, ...chunk })}\n\n`);
  return new Response(`${events.join("")}data: [DONE]\n\n`, { headers: { "content-type": "text/event-stream" } });
}

const asksForTitle = (turn: Turn) => turn.tools.length === 0 && /title/i.test(textOf(turn.body.messages[0].content));

export function startProvider(script: Script = () => undefined) {
  const provider = {
    script,
    /** Requests for work, without those for a conversation's title. */
    turns: [] as Turn[],
    /** The model of every request, titles included. */
    billed: [] as string[],
    url: "",
    stop: () => server.stop(true),
  };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      if (request.method !== "POST") return new Response("", { status: 404 });
      const dialect = DIALECTS[new URL(request.url).pathname] ?? { readTurn, answer, asksForTitle };
      const body = await request.json();
      if (!body.model) return new Response("", { status: 404 });
      const turn = dialect.readTurn(body);
      provider.billed.push(turn.model);
      if (dialect.asksForTitle(turn)) return dialect.answer({ say: "A title" }, turn);
      provider.turns.push(turn);
      const step = (await provider.script(turn)) ?? { say: "Done." };
      if (!step.fail) return dialect.answer(step, turn);
      const [status, message, headers] = step.fail;
      return Response.json({ error: { message } }, { status, headers });
    },
  });
  provider.url = `http://127.0.0.1:${server.port}/v1`;
  return provider;
}
