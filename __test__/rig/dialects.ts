// The scripted provider in the protocols of Claude Code (Anthropic's messages) and Codex (OpenAI's responses).

import type { Step, Turn } from "./provider.ts";

const TOKENS = { input_tokens: 1000, output_tokens: 100 };

const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const textOf = (content) =>
  blocksOf(content)
    .map((block) => block.text ?? "")
    .join("");

const stream = (events: { type: string }[]) =>
  new Response(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""), {
    headers: { "content-type": "text/event-stream" },
  });

/** `said` is each prompt and each tool's result, in order. */
function turnOf(body, said: { prompt?: string; result?: string }[]): Turn {
  const prompts = said.flatMap(({ prompt }) => prompt ?? []);
  const since = said.slice(said.findLastIndex(({ prompt }) => prompt !== undefined));
  const tools = (body.tools ?? []).map((tool) => tool.name);
  return {
    model: body.model,
    prompts,
    prompt: prompts.at(-1),
    results: since.flatMap(({ result }) => result ?? []),
    tools,
    body,
  };
}

const messages = {
  readTurn(body) {
    const blocks = body.messages.filter(({ role }) => role === "user").flatMap(({ content }) => blocksOf(content));
    const said = blocks.map(({ type, text, content }) => {
      if (type === "tool_result") return { result: textOf(content) };
      return type === "text" && !/^(<system-reminder>|\[Image)/.test(text) ? { prompt: text } : {};
    });
    return turnOf(body, said);
  },
  asksForTitle: (turn: Turn) => turn.tools.length === 0,
  answer(step: Step, { model }: Turn) {
    const call = step.shell ? ["Bash", { command: step.shell }] : step.call;
    const id = crypto.randomUUID();
    const [content_block, delta] = call
      ? [
          { type: "tool_use", id: `toolu_${id}`, name: call[0], input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call[1]) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: step.say },
        ];
    return stream([
      {
        type: "message_start",
        message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage: TOKENS },
      },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: TOKENS },
      { type: "message_stop" },
    ] as any);
  },
};

const responses = {
  readTurn(body) {
    const said = body.input.map(({ type, role, content, output }) => {
      if (type === "function_call_output") return { result: textOf(output) };
      const text = blocksOf(content).at(-1)?.text;
      return role === "user" && !/^(<environment_context>|<subagent_notification>|# AGENTS)/.test(text)
        ? { prompt: text }
        : {};
    });
    return turnOf(body, said);
  },
  asksForTitle: () => false,
  answer(step: Step) {
    const call = step.shell ? ["exec_command", { cmd: step.shell, login: false }] : step.call;
    const id = crypto.randomUUID();
    const [name, namespace] = call?.[0].split(".").reverse() ?? [];
    const item = call
      ? { type: "function_call", call_id: `call_${id}`, name, namespace, arguments: JSON.stringify(call[1]) }
      : { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text: step.say }] };
    return stream([
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage: { ...TOKENS, total_tokens: 1100 } } },
    ] as any);
  },
};

export const DIALECTS = { "/v1/messages": messages, "/v1/responses": responses };
